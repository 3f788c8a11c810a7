package harmony

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

// A device is one link to a phone, driven by stock shell commands.
type device struct {
	target  *hdc.Target
	timeout time.Duration
	turns   *turns

	turn    guarded[turn]
	route   guarded[route]
	display guarded[adapters.Rect] // as last seen
	lastTap guarded[adapters.Point]
	extras  guarded[extras]
	reports guarded[map[string]string] // of the crashes last listed, by ID
	// litter holds our files that a failed command may have left on the phone.
	litter guarded[[]string]
	// lockSuspected is set by a sign of a lock screen that no probe may confirm.
	lockSuspected atomic.Bool
	recording     atomic.Bool
	catalog       catalog
}

func newDevice(target *hdc.Target, timeout time.Duration, turns *turns) *device {
	d := &device{target: target, timeout: timeout, turns: turns}
	d.turn.set(make(turn, 1))
	return d
}

// A guarded value is safe for concurrent use.
type guarded[T any] struct {
	mu    sync.Mutex
	value T
}

func (g *guarded[T]) get() T {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.value
}

func (g *guarded[T]) set(value T) { g.update(func(T) T { return value }) }

func (g *guarded[T]) update(change func(T) T) (old T) {
	g.mu.Lock()
	defer g.mu.Unlock()
	old, g.value = g.value, change(g.value)
	return old
}

// settlePause is the wait before looking again at a phone that was in transition.
const settlePause = 300 * time.Millisecond

// shell is the only way that a shell command is sent. It may take extra time beyond the timeout.
func (d *device) shell(ctx context.Context, extra time.Duration, commands ...hdc.Command) (hdc.Result, error) {
	if slices.ContainsFunc(commands, func(c hdc.Command) bool { return strings.HasPrefix(c.Name(), "uitest") }) {
		turn := d.turn.get()
		if err := turn.take(ctx, 2*d.timeout); err != nil {
			return hdc.Result{}, err
		}
		defer turn.release()
	}
	return d.target.Shell(ctx, extra, commands...)
}

// ask runs commands that change nothing and that a phone may lack. A refusal
// is no error: the caller finds nothing that it knows in the text.
func (d *device) ask(ctx context.Context, commands ...hdc.Command) (string, error) {
	result, err := d.shell(ctx, 0, commands...)
	if errors.Is(err, hdc.ErrRefused) {
		err = nil
	}
	return result.Text(), err
}

// isFatal reports whether err leaves no point in trying another way.
func isFatal(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, adapters.ErrUnreachable) || errors.Is(err, adapters.ErrOutOfService))
}

const maxLitter = 16

// scratchPath is new each time, so that an old file is never taken for a new one.
func scratchPath(extension string) string {
	return "/data/local/tmp/phonefleet-" + strings.ToLower(rand.Text()) + extension
}

// removal returns the command that deletes path and any litter, and what to call with its error.
func (d *device) removal(path string) (_ hdc.Command, done func(error)) {
	paths := append([]string{path}, d.litter.update(func([]string) []string { return nil })...)
	command := hdc.Cmd("rm -f", paths...)
	// Our folders are the paths without an extension.
	if slices.ContainsFunc(paths, func(path string) bool { return !strings.Contains(path, ".") }) {
		command = hdc.Cmd("rm -rf", paths...)
	}
	return command, func(err error) {
		if err != nil {
			d.litter.update(func(litter []string) []string {
				litter = append(litter, paths...)
				return litter[:min(len(litter), maxLitter)]
			})
		}
	}
}

// discard deletes a file of ours, unless failure shows that this must wait. It is no reason to fail.
func (d *device) discard(ctx context.Context, path string, failure error) {
	command, done := d.removal(path)
	if !isFatal(ctx, failure) {
		_, failure = d.ask(ctx, command)
	}
	done(failure)
}

var notFound = regexp.MustCompile(`(\S+): (?:inaccessible or |command )?not found`)

// lacksProgram reports whether the shell found nothing to run for command.
func lacksProgram(command hdc.Command, output string) bool {
	program, _, _ := strings.Cut(command.Name(), " ")
	return slices.ContainsFunc(notFound.FindAllStringSubmatch(head(output), -1), func(m []string) bool { return m[1] == program })
}

// head is as much of an output as is searched for messages, so that a babbling phone costs little.
func head(output string) string { return output[:min(len(output), 64<<10)] }

func submatch(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

var complaint = regexp.MustCompile(`(?im)^.*(?:error|fail|denied|not found).*$`)

// excerpt quotes the lines of a command's output that most likely say what went wrong.
func excerpt(output string) string {
	output = strings.TrimSpace(head(output))
	line, _, _ := strings.Cut(output, "\n")
	if complaints := complaint.FindAllString(output, 3); complaints != nil {
		line = strings.Join(complaints, " ")
	}
	if line == "" {
		return "nothing"
	}
	return fmt.Sprintf("%.400q", strings.Join(strings.Fields(line), " "))
}
