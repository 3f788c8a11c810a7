package harmony

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

const dumpAttempts = 3

// A route is a way to get a layout from a phone.
type route int

const (
	untried  route = iota
	compound       // probes, dump, reading and removal in one line
	doubted        // compound failed once where plain worked, which may have been chance
	plain          // one command at a time
)

// A dumpFault is a failed dump that may well work a moment later.
type dumpFault string

func (f dumpFault) Error() string { return "no screen dump: " + string(f) }

const (
	errNoWindow dumpFault = "no window is up, as happens while the phone starts: restart it if this lasts"
	errCutShort dumpFault = "it was cut short or malformed: check the phone's cable or network"
)

// errNoDump is a failure that says nothing of the screen, so the route may be to blame.
var errNoDump = errors.New("no screen dump")

// A capture is what one dump showed. Its state may be known even if the dump failed.
type capture struct {
	wakefulness
	layout layout
}

// Observe implements adapters.Device.
func (d *device) Observe(ctx context.Context) (adapters.Screen, error) {
	seen, err := d.look(ctx)
	if err != nil {
		return adapters.Screen{}, err
	}
	if front := seen.front(); front.Package == "" {
		app, err := d.Foreground(ctx)
		if isFatal(ctx, err) {
			return adapters.Screen{}, err
		}
		front.handDown(app.ID)
	}
	return seen.screen(), nil
}

// look returns the layout of a lit and unlocked screen, which has a front window.
func (d *device) look(ctx context.Context) (layout, error) {
	for attempt := 1; ; attempt++ {
		seen, err := d.capture(ctx)
		if asleep := seen.err(); asleep != nil && !isFatal(ctx, err) {
			return layout{}, asleep
		}
		_, passing := errors.AsType[dumpFault](err)
		if (!passing && !errors.Is(err, errNoDump)) || attempt == dumpAttempts {
			return seen.layout, err
		}
		if err := hdc.Pause(ctx, settlePause); err != nil {
			return layout{}, err
		}
	}
}

func (d *device) capture(ctx context.Context) (capture, error) {
	seen, err := d.dump(ctx)
	if err != nil {
		return seen, err
	}
	if size := seen.layout.size(); !area(size).Empty() {
		d.display.set(size)
	}
	if seen.locked == unknown && seen.layout.showsLock() {
		seen.locked = yes
	}
	if seen.layout.front() == nil {
		return seen, errNoWindow
	}
	return seen, nil
}

// dump takes the compound route, and the plain one where that fails.
func (d *device) dump(ctx context.Context) (capture, error) {
	known := d.route.get()
	if known == plain {
		return d.capturePlain(ctx)
	}
	seen, err := d.captureCompound(ctx)
	if err == nil {
		d.route.set(compound)
		return seen, nil
	}
	_, passing := errors.AsType[dumpFault](err)
	mayBeRoute := errors.Is(err, errNoDump) || errors.Is(err, errCutShort) || (passing && known != compound)
	if !mayBeRoute || seen.err() != nil {
		return seen, err
	}
	switch seen, err = d.capturePlain(ctx); {
	case err == nil && known == untried:
		d.route.set(doubted)
	case err == nil && known == doubted:
		d.route.set(plain)
	}
	return seen, err
}

func dumpTo(path string) hdc.Command { return hdc.Cmd("uitest dumpLayout", "-p", path) }

func (d *device) captureCompound(ctx context.Context) (seen capture, err error) {
	path := scratchPath(".json")
	remove, removed := d.removal(path)
	output, err := d.ask(ctx, askPower, askLock, dumpTo(path), hdc.Cmd("cat", path), remove)
	if removed(err); err != nil {
		return seen, err
	}
	// Only what precedes the layout is read for messages, as a screen can show any words.
	messages, text := cutLayout(output)
	if seen.wakefulness, err = d.completeWakefulness(ctx, messages); err != nil {
		return seen, err
	}
	if text == "" {
		return seen, diagnoseDump(messages, compound)
	}
	seen.layout, err = parseLayout(text)
	return seen, err
}

// savedPath matches only a path that is safe to read and delete.
var savedPath = regexp.MustCompile(`saved to: ?(/data/local/tmp/[\w-]+\.json)\b`)

func (d *device) capturePlain(ctx context.Context) (seen capture, err error) {
	if seen.wakefulness, err = d.wakefulness(ctx); err != nil {
		return seen, err
	}
	if seen.dark == yes {
		return seen, errDark
	}
	path := scratchPath(".json")
	defer func() { d.discard(ctx, path, err) }()
	output, err := d.ask(ctx, dumpTo(path))
	if err != nil {
		return seen, err
	}
	if m := savedPath.FindStringSubmatch(head(output)); m != nil {
		path = m[1]
	}
	failure := diagnoseDump(output, plain)
	if !errors.Is(failure, errNoDump) {
		return seen, failure
	}
	err = d.fetch(ctx, path, func(content []byte) (err error) {
		_, text := cutLayout(string(content))
		if text == "" {
			return failure
		}
		seen.layout, err = parseLayout(text)
		return err
	})
	return seen, err
}

// fetch hands a file to read. If cat gives nothing that read accepts, the hdc program is tried.
func (d *device) fetch(ctx context.Context, path string, read func([]byte) error) error {
	content, err := d.ask(ctx, hdc.Cmd("cat", path))
	if err != nil {
		return err
	}
	unread := read([]byte(content))
	if unread == nil || !d.target.HasProgram() {
		return unread
	}
	var copied bytes.Buffer
	switch err := d.target.Receive(ctx, path, &copied, hdc.MaxOutput); {
	case isFatal(ctx, err):
		return err
	case err != nil:
		return unread
	}
	return read(copied.Bytes())
}

// diagnoseDump says why a dump that printed output gave no layout.
func diagnoseDump(output string, taken route) error {
	_, reason, failed := strings.Cut(head(output), "DumpLayout failed:")
	reason, _, _ = strings.Cut(reason, "\n")
	switch {
	case failed && strings.Contains(strings.ToLower(reason), "window"):
		return errNoWindow
	case failed:
		return dumpFault(fmt.Sprintf("uitest says %s: stop other test tools on the phone, or restart it", excerpt(reason)))
	case taken == plain && lacksProgram(dumpTo(""), output):
		return fmt.Errorf("%w: the phone has no uitest command: turn on its developer mode", adapters.ErrUnsupported)
	}
	return fmt.Errorf("%w: uitest printed %s: restart the phone if this lasts", errNoDump, excerpt(output))
}
