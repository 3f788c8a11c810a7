package android

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

const (
	dumpAttempts = 3
	maxDumpFile  = 32 << 20
	exitKilled   = 137
)

// A dumpFault is a failed dump that may well work a moment later.
type dumpFault string

func (f dumpFault) Error() string { return "no screen dump: " + string(f) }

const (
	errNotIdle  dumpFault = "the screen never went idle: stop the video or animation that is playing, turn animations off, or use the UiAutomator2 server"
	errNoWindow dumpFault = "no window is active (null root node): check that the screen is on"
	errKilled   dumpFault = "uiautomator was killed, as happens while another UiAutomation client is connected: stop Appium or the instrumentation on the phone"
	errCutShort dumpFault = "it was cut short or malformed: check the phone's cable or network"
)

// errNoDump is a failure that says nothing of the screen, so the route may be to blame.
var errNoDump = errors.New("no screen dump")

// Observe implements adapters.Device.
func (d *device) Observe(ctx context.Context) (adapters.Screen, error) {
	// A screen that never idles costs over ten seconds a try.
	lastStart := time.Now().Add(d.timeout)
	for attempt := 1; ; attempt++ {
		windows, err := d.dump(ctx)
		if err == nil {
			return d.present(ctx, windows)
		}
		if _, passing := errors.AsType[dumpFault](err); !passing && !errors.Is(err, errNoDump) {
			return adapters.Screen{}, err
		}
		if asleep, _ := d.isAsleep(ctx); asleep {
			return adapters.Screen{}, fmt.Errorf("%w: no screen dump while the screen is off: wake the phone", adapters.ErrAsleep)
		}
		if attempt == dumpAttempts || time.Now().After(lastStart) {
			return adapters.Screen{}, err
		}
		if err := pause(ctx, d.pace.settle); err != nil {
			return adapters.Screen{}, err
		}
	}
}

// present makes a screen of a dump. An ordinary one costs no further command.
func (d *device) present(ctx context.Context, windows []*uitree.Node) (adapters.Screen, error) {
	screen := screenOf(windows)
	if mayBeKeyguard(screen, windows) {
		if err := d.optionally(ctx, d.checkAwake); err != nil {
			return adapters.Screen{}, err
		}
	}
	if areaOf(screen.Bounds) == 0 {
		if err := d.optionally(ctx, func(ctx context.Context) error { return d.measure(ctx, &screen) }); err != nil {
			return adapters.Screen{}, err
		}
	}
	return screen, nil
}

// dump reads the screen through the backend, or else with stock commands.
func (d *device) dump(ctx context.Context) ([]*uitree.Node, error) {
	if _, err := d.backend(ctx); err != nil {
		return nil, err
	}
	release, err := d.claimAutomation(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	// The backend may have come up, or gone, during the wait.
	fast, err := d.keeper.running()
	if err != nil {
		return nil, err
	}
	if fast != nil {
		windows, err := fast.dump(ctx)
		if err == nil || errors.Is(err, errNoWindow) || ctx.Err() != nil {
			return windows, err
		}
		if err := d.keeper.abandon(ctx, fast, err); err != nil {
			return nil, err
		}
	}
	return d.dumpStock(ctx)
}

// claimAutomation takes the place of the phone's one UiAutomation client.
func (d *device) claimAutomation(ctx context.Context) (release func(), err error) {
	select {
	case d.automation <- struct{}{}:
		return func() { <-d.automation }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// dumpStock tries the route that last worked, and then the other.
func (d *device) dumpStock(ctx context.Context) ([]*uitree.Node, error) {
	first, second := d.dumpToStream, d.dumpToFile
	if d.dumpsToFile {
		first, second = second, first
	}
	windows, err := first(ctx)
	if errors.Is(err, errNoDump) || errors.Is(err, errCutShort) {
		if windows, err = second(ctx); err == nil {
			d.dumpsToFile = !d.dumpsToFile
		}
	}
	return windows, err
}

// dumpToStream takes one command and leaves no file that could go stale.
func (d *device) dumpToStream(ctx context.Context) ([]*uitree.Node, error) {
	command := adb.Cmd("uiautomator dump", "/dev/tty").EndingWith("</hierarchy>")
	result, err := d.transport.Exec(ctx, command)
	if err != nil && !errors.Is(err, adb.ErrRefused) {
		return nil, err
	}
	if output := string(result.Stdout); holdsHierarchy(output) {
		return parseHierarchy(output)
	}
	return nil, diagnoseDump(command, result)
}

// dumpToFile uses a new name each time, since a failed dump leaves its file untouched.
func (d *device) dumpToFile(ctx context.Context) ([]*uitree.Node, error) {
	path := scratchPath(".xml")
	command := adb.Cmd("uiautomator dump", path)
	result, err := d.transport.Shell(ctx, command)
	if err != nil && !errors.Is(err, adb.ErrRefused) {
		return nil, err
	}
	failure := diagnoseDump(command, result)
	content, err := d.readDump(ctx, path, errors.Is(failure, errNoDump))
	if err != nil {
		return nil, err
	}
	d.discard(ctx, path)
	if !holdsHierarchy(content) {
		return nil, failure
	}
	return parseHierarchy(content)
}

func (d *device) readDump(ctx context.Context, path string, expected bool) (string, error) {
	content, err := d.ask(ctx, adb.Cmd("cat", path))
	if err != nil || holdsHierarchy(content) || !expected {
		return content, err
	}
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	var pulled strings.Builder
	err = d.transport.Pull(ctx, path, &pulled, maxDumpFile)
	if errors.Is(err, adapters.ErrUnreachable) || ctx.Err() != nil {
		return "", err
	}
	return pulled.String(), nil
}

// diagnoseDump says why command gave no hierarchy. The tool exits 0 on most failures.
func diagnoseDump(command adb.Command, result adb.Result) error {
	output := result.Text()
	says := func(phrase string) bool { return strings.Contains(strings.ToLower(output), phrase) }
	switch {
	case says("idle state"):
		return errNotIdle
	case says("null root"):
		return errNoWindow
	case says("illegal character"):
		return fmt.Errorf("%w: this Android version cannot dump a character on the screen, probably an emoji: use the UiAutomator2 server or a newer phone for this screen", adapters.ErrUnsupported)
	case result.ExitCode == exitKilled || says("killed") || says("already registered"):
		return errKilled
	case lacksProgram(command, result):
		return fmt.Errorf("%w: the phone has no uiautomator command: use a phone with Android 4.3 or later", adapters.ErrUnsupported)
	}
	return fmt.Errorf("%w: uiautomator printed %s: restart the phone if this lasts", errNoDump, excerpt(output))
}
