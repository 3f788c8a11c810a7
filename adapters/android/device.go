package android

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// A device is one phone, driven by stock shell commands.
type device struct {
	transport *adb.Transport
	timeout   time.Duration

	// dumping holds a token during a dump, because a second one would be killed.
	dumping chan struct{}
	// dumpsToFile is set once only that route has worked. dumping guards it.
	dumpsToFile bool
}

func newDevice(transport *adb.Transport, timeout time.Duration) *device {
	return &device{transport: transport, timeout: timeout, dumping: make(chan struct{}, 1)}
}

// settlePause is the wait before looking again at a phone that was in transition.
const settlePause = 300 * time.Millisecond

// ask runs a command that changes nothing and that a phone may lack. A refusal
// is no error: the caller finds nothing that it knows in the text.
func (d *device) ask(ctx context.Context, command adb.Command) (string, error) {
	result, err := d.transport.Shell(ctx, command)
	if errors.Is(err, adb.ErrRefused) {
		return "", nil
	}
	return result.Text(), err
}

const exitNotFound = 127

var notFound = regexp.MustCompile(`(\S+): (?:inaccessible or |command )?not found`)

// lacksProgram reports whether the shell found nothing to run for command.
func lacksProgram(command adb.Command, result adb.Result) bool {
	program, _, _ := strings.Cut(command.Name(), " ")
	missing := notFound.FindStringSubmatch(result.Text())
	return result.ExitCode == exitNotFound || (missing != nil && missing[1] == program)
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
