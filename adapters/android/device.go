package android

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// A device is one link to a phone.
type device struct {
	serial string
	// dialled says that the driver connects to the phone whenever the server does not list it.
	dialled   bool
	transport *adb.Transport
	timeout   time.Duration
	pace      pace
	backends  backendChoice
	keeper    *keeper
	facts     facts

	// automation holds a token during a dump and while a backend starts,
	// because Android kills a second UiAutomation client.
	automation chan struct{}
	// dumpsToFile is set once only that route has worked. automation guards it.
	dumpsToFile bool
	// recording holds a token while the screen is filmed.
	recording chan struct{}
}

func (d *driver) newDevice(entry adb.Entry) *device {
	return &device{
		serial: entry.Serial, dialled: slices.Contains(d.dial, entry.Serial), transport: d.client.Transport(entry), timeout: d.client.Timeout,
		pace: d.pace, backends: d.backends, keeper: newKeeper(d.pace),
		automation: make(chan struct{}, 1), recording: make(chan struct{}, 1),
	}
}

// shell runs a command, and remembers whether the phone has it.
func (d *device) shell(ctx context.Context, command adb.Command) (adb.Result, error) {
	result, err := d.transport.Shell(ctx, command)
	if err == nil {
		d.facts.note(command, result)
	}
	return result, err
}

// ask runs a command that is no part of an action and that a phone may lack. A
// refusal is no error: the caller finds nothing that it knows in the text.
func (d *device) ask(ctx context.Context, command adb.Command) (string, error) {
	result, err := d.shell(ctx, command)
	if errors.Is(err, adb.ErrRefused) {
		return "", nil
	}
	return result.Text(), err
}

const optionalTimeout = 5 * time.Second

// optionally gives a short time to questions that the driver can do without.
// Running out of it is no error as long as the phone answers something else.
func (d *device) optionally(ctx context.Context, inquire func(context.Context) error) error {
	brief, cancel := context.WithTimeout(ctx, min(d.timeout, optionalTimeout))
	defer cancel()
	err := inquire(brief)
	if err != nil && brief.Err() != nil && ctx.Err() == nil {
		_, err = d.ask(ctx, adb.Cmd("echo"))
	}
	return err
}

// tidyTimeout is short, because tidying delays a caller that may have given up.
const tidyTimeout = 5 * time.Second

// tidy undoes something even if ctx has ended. Its failure is no reason to fail.
func (d *device) tidy(ctx context.Context, command adb.Command) {
	_, _ = d.ask(context.WithoutCancel(ctx), command.Within(min(d.timeout, tidyTimeout)))
}

// poll looks until it finds what it wants, an error, or the end of the command timeout.
func (d *device) poll(ctx context.Context, look func() (found bool, err error)) (found bool, err error) {
	for deadline := time.Now().Add(d.timeout); ; {
		if found, err := look(); found || err != nil || time.Now().After(deadline) {
			return found, err
		}
		if err := pause(ctx, d.pace.settle); err != nil {
			return false, err
		}
	}
}

func programOf(command adb.Command) string {
	program, _, _ := strings.Cut(command.Name(), " ")
	return program
}

const exitNotFound = 127

var notFound = regexp.MustCompile(`(\S+): (?:inaccessible or |command )?not found`)

// lacksProgram reports whether the shell found nothing to run for command.
func lacksProgram(command adb.Command, result adb.Result) bool {
	const longestComplaint = 4096
	if len(result.Stdout)+len(result.Stderr) > longestComplaint || confirmed(command, result) {
		return false
	}
	missing := notFound.FindStringSubmatch(result.Text())
	return result.ExitCode == exitNotFound || (missing != nil && missing[1] == programOf(command))
}

var complaint = regexp.MustCompile(`(?im)^.*(?:error|exception|denied|not found).*$`)

// excerpt quotes the line of a command's output that most likely says what went wrong.
func excerpt(output string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
	if complaints := complaint.FindAllString(output, -1); complaints != nil {
		line = complaints[len(complaints)-1]
	}
	if line == "" {
		return "nothing"
	}
	return fmt.Sprintf("%.200q", strings.TrimSpace(line))
}
