// Package phonewatch notices the events on a phone that trigger flows. It changes nothing on the phone, and takes no dump.
package phonewatch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

// The kinds of event.
const (
	Notification = "notification" // package, title, text, timestamp, ongoing, self
	SMS          = "sms"          // sender, body
	Key          = "key"          // keycode, action
)

// An Event is one thing that happened on a phone.
type Event struct {
	// ID is the same whenever this event is seen again, also by another Watch. It is made of letters, digits and dashes.
	ID     string
	Fields map[string]string
}

// Supports says why a kind of event cannot be watched on a platform, or gives nil.
func Supports(platform adapters.Platform, kind string) error {
	switch {
	case kind == "clipboard":
		return errors.New("the clipboard trigger needs an app on the phone: use a notification, sms, key or timer trigger")
	case kind != Notification && kind != SMS && kind != Key:
		return fmt.Errorf("a phone cannot be watched for %.40q: use notification, sms or key", kind)
	case platform != adapters.Android:
		return fmt.Errorf("the %s trigger needs an Android phone, because HarmonyOS does not show these events to hdc: select Android phones, or use a timer", kind)
	}
	return nil
}

// Watch reports each event of a kind once, oldest first, and returns when ctx ends. What the first
// successful read finds is never reported. trouble hears of the first of each series of failed reads,
// and watching goes on; if the phone cannot be watched at all, trouble hears why and Watch returns.
// Both functions are called on the caller's goroutine.
func Watch(ctx context.Context, device adapters.Device, platform adapters.Platform, kind string, report func(Event), trouble func(error)) {
	shell, hasShell := device.(adapters.Shell)
	err := Supports(platform, kind)
	if err == nil && !hasShell {
		err = fmt.Errorf("%w: this phone has no shell to watch it with: use a timer trigger", adapters.ErrUnsupported)
	}
	if err != nil {
		trouble(err)
		return
	}
	w := watcher{shell: shell, report: report, trouble: trouble, pace: standardPace}
	w.watch(ctx, kind)
}

type pace struct {
	poll time.Duration
	// A slice of key events starts each step, and lasts longer, so that no press falls between two.
	step, slice time.Duration
}

var standardPace = pace{poll: 2 * time.Second, step: 1500 * time.Millisecond, slice: 2 * time.Second}

type watcher struct {
	shell   adapters.Shell
	report  func(Event)
	trouble func(error)
	pace    pace

	failing bool
	// reads counts those that succeeded, and seen holds the last one in which each event was there.
	reads int
	seen  map[string]int
}

func (w *watcher) watch(ctx context.Context, kind string) {
	w.seen = map[string]int{}
	switch kind {
	case Notification:
		w.poll(ctx, w.notifications)
	case SMS:
		w.poll(ctx, w.messages)
	case Key:
		w.listen(ctx)
	}
}

func (w *watcher) query(ctx context.Context, line string) (adapters.ShellResult, error) {
	return w.shell.Shell(ctx, line, 0)
}

func (w *watcher) poll(ctx context.Context, read func(context.Context) ([]Event, error)) {
	for {
		events, err := read(ctx)
		w.take(ctx, events, err, w.reads > 0)
		select {
		case <-ctx.Done():
			return
		case <-time.After(w.pace.poll):
		}
	}
}

func (w *watcher) take(ctx context.Context, events []Event, err error, fire bool) {
	if ctx.Err() != nil {
		return
	}
	if err != nil && !w.failing {
		w.trouble(err)
	}
	if w.failing = err != nil; w.failing {
		return
	}
	w.reads++
	for _, event := range events {
		if _, old := w.seen[event.ID]; fire && !old {
			w.report(event)
		}
		w.seen[event.ID] = w.reads
	}
	// What has gone is remembered for long, as a snoozed notification comes back.
	const rememberedReads = 50_000
	if w.reads%1000 == 0 {
		maps.DeleteFunc(w.seen, func(_ string, last int) bool { return w.reads-last > rememberedReads })
	}
}

func identify(kind string, facts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", facts))
	return fmt.Sprintf("%s-%x", kind, sum[:12])
}
