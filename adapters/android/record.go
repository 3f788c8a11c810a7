package android

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// recordLimit is the longest that every version of screenrecord films.
const recordLimit = 180 * time.Second

var pidLine = regexp.MustCompile(`(?m)^\d+(?: \d+)*$`)

// Record implements adapters.Recorder.
func (d *device) Record(ctx context.Context, stop <-chan struct{}, into io.Writer) error {
	select {
	case d.recording <- struct{}{}:
		defer func() { <-d.recording }()
	default:
		return errors.New("the screen is already being recorded: stop that recording first")
	}
	path := scratchPath(".mp4")
	defer d.discard(ctx, path)
	if err := d.film(ctx, stop, path); err != nil {
		return err
	}
	return d.transport.Pull(ctx, path, into, maxFile)
}

func (d *device) film(ctx context.Context, stop <-chan struct{}, path string) error {
	others, err := d.recorders(ctx)
	if err != nil {
		return err
	}
	var filming sync.WaitGroup
	defer filming.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	filming.Go(func() { ended <- d.runRecorder(ctx, path) })
	select {
	case err := <-ended:
		return err
	case <-stop:
	}
	// Only a recorder that is interrupted, and then left to exit, finishes its file.
	// It is sent one signal, because a second would kill it.
	overdue := time.After(d.timeout)
	for interrupted := false; ; {
		select {
		case err := <-ended:
			return err
		case <-overdue:
			return errors.New("screenrecord did not stop when asked, so there is no video: restart the phone if this lasts")
		case <-time.After(d.pace.settle):
		}
		if !interrupted {
			if interrupted, err = d.interruptRecorder(ctx, others, path); err != nil {
				return err
			}
		}
	}
}

func (d *device) runRecorder(ctx context.Context, path string) error {
	command := adb.Cmd("screenrecord", "--time-limit", fmt.Sprint(recordLimit.Seconds()), path)
	result, err := d.shell(ctx, command.Within(recordLimit+d.timeout))
	const exitInterrupted = 130
	switch {
	case errors.Is(err, adb.ErrRefused) || lacksProgram(command, result):
		return fmt.Errorf("%w: the phone does not run screenrecord", adapters.ErrUnsupported)
	case err == nil && result.ExitCode != exitInterrupted && failed(result):
		return commandFailure(command, result)
	}
	return err
}

func (d *device) recorders(ctx context.Context) (pids []string, err error) {
	answer, err := d.ask(ctx, adb.Cmd("pidof", "screenrecord"))
	return strings.Fields(pidLine.FindString(answer)), err
}

// interruptRecorder leaves alone the recorders that others started.
func (d *device) interruptRecorder(ctx context.Context, others []string, path string) (interrupted bool, err error) {
	pids, err := d.recorders(ctx)
	if err != nil {
		return false, err
	}
	command := adb.Cmd("pkill", "-INT", "-f", path)
	if pids = slices.DeleteFunc(pids, func(pid string) bool { return slices.Contains(others, pid) }); len(pids) == 1 {
		command = adb.Cmd("kill", "-INT", pids[0])
	}
	result, err := d.shell(ctx, command)
	return !failed(result), err
}
