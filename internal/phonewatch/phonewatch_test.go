package phonewatch

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// A rig watches a simulated phone, and counts the commands that it has answered.
type rig struct {
	*sim.Phone
	t        *testing.T
	shell    adapters.Shell
	answered atomic.Int64
	events   chan Event
	troubles chan error
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	b := flowtest.On(t, adapters.Android, "")
	return &rig{Phone: b.Phone, t: t, shell: b.Device.(adapters.Shell), events: make(chan Event, 100), troubles: make(chan error, 100)}
}

func (r *rig) Shell(ctx context.Context, line string, limit time.Duration) (adapters.ShellResult, error) {
	defer r.answered.Add(1)
	return r.shell.Shell(ctx, line, limit)
}

func (r *rig) start(kind string) {
	w := watcher{
		shell: r, report: func(e Event) { r.events <- e }, trouble: func(err error) { r.troubles <- err },
		pace: pace{poll: 5 * time.Millisecond, step: 100 * time.Millisecond, slice: 250 * time.Millisecond},
	}
	var group sync.WaitGroup
	group.Go(func() { w.watch(r.t.Context(), kind) })
	r.t.Cleanup(group.Wait)
	r.settle()
}

func (r *rig) until(what string, met func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !met(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// settle lets several whole reads pass.
func (r *rig) settle() {
	from := r.answered.Load()
	r.until("reads", func() bool { return r.answered.Load() > from+5 })
}

func (r *rig) want(all ...map[string]string) (ids []string) {
	r.t.Helper()
	r.until("events", func() bool { return len(r.events) >= len(all) })
	if r.settle(); len(r.events) != len(all) {
		r.t.Fatalf("%d events, want %d; the first is %v", len(r.events), len(all), <-r.events)
	}
	for _, fields := range all {
		event := <-r.events
		if ids = append(ids, event.ID); !maps.Equal(event.Fields, fields) {
			r.t.Errorf("event %q, want %q", event.Fields, fields)
		}
	}
	return ids
}

func TestOnlyNewNotificationsFireAndEachOnce(t *testing.T) {
	r := newRig(t)
	r.Handset().PostNotification(handset.Notification{Package: "com.chat", Tag: "old", Title: "Old"})
	r.start(Notification)
	r.Handset().PostNotification(handset.Notification{Package: "com.chat", Title: "Ann", Text: "a, b\nc", At: time.UnixMilli(1000)})
	r.Handset().PostNotification(handset.Notification{Package: shellPackage, Title: "Ours", Ongoing: true, At: time.UnixMilli(2000)})
	first := r.want(
		map[string]string{"package": "com.chat", "title": "Ann", "text": "a, b\nc", "timestamp": "1000", "ongoing": "false", "self": "false"},
		map[string]string{"package": shellPackage, "title": "Ours", "text": "", "timestamp": "2000", "ongoing": "true", "self": "true"})
	r.Handset().PostNotification(handset.Notification{Package: "com.chat", Title: "Ann", Text: "a, b\nc", At: time.UnixMilli(3000)})
	again := r.want(map[string]string{"package": "com.chat", "title": "Ann", "text": "a, b\nc", "timestamp": "3000", "ongoing": "false", "self": "false"})
	if again[0] == first[0] || len(r.Record()) > 0 {
		t.Errorf("ids %q then %q, and the phone received %v; want new ids and no input", first, again, r.Record())
	}
}

func TestAFailedReadIsNotAnEmptyPhone(t *testing.T) {
	for kind, fault := range map[string]string{SMS: "messages-denied", Notification: "empty-reply"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t)
			deliver := func(text string) map[string]string {
				at := time.UnixMilli(5000)
				r.Handset().DeliverSMS(handset.SMS{Sender: "Bank", Body: text, At: at})
				r.Handset().PostNotification(handset.Notification{Package: "com.bank", Tag: text, Text: text, At: at})
				if kind == SMS {
					return map[string]string{"sender": "Bank", "body": text}
				}
				return map[string]string{"package": "com.bank", "title": "", "text": text, "timestamp": "5000", "ongoing": "false", "self": "false"}
			}
			fail := func() {
				if err := r.Stage(fault, 0); err != nil {
					t.Fatal(err)
				}
			}
			deliver("old")
			fail()
			r.start(kind)
			r.Handset().Clear(fault)
			r.want()
			r.want(deliver("first"))
			fail()
			r.settle()
			missed := deliver("during the fault")
			r.settle()
			r.Handset().Clear(fault)
			if r.want(missed); len(r.troubles) != 2 {
				t.Errorf("%d troubles, want one for each of the two outages", len(r.troubles))
			}
		})
	}
}

func TestAPressSeenByTwoSlicesFiresOnce(t *testing.T) {
	r := newRig(t)
	r.start(Key)
	for _, press := range [][2]string{{"VOLUME_UP", "24"}, {"VOLUME_UP", "24"}, {"POWER", "26"}} {
		r.until("slices to overlap", func() bool { return r.Handset().ButtonWatchers() > 1 })
		r.Handset().PressButton(handset.Key(press[0]))
		r.want(map[string]string{"keycode": press[1], "action": "0"})
	}
	if len(r.troubles) > 0 {
		t.Error(<-r.troubles)
	}
}

func TestAPhoneWithoutGeteventIsTrouble(t *testing.T) {
	r := newRig(t)
	if err := r.Stage("minimal", 0); err != nil {
		t.Fatal(err)
	}
	r.start(Key)
	if err := <-r.troubles; !strings.Contains(err.Error(), "not found") {
		t.Errorf("trouble %q does not quote the phone", err)
	}
}

type printing string

func (p printing) Shell(context.Context, string, time.Duration) (adapters.ShellResult, error) {
	return adapters.ShellResult{Stdout: string(p)}, nil
}

func TestTouchesRepeatsAndReleasesAreNoPresses(t *testing.T) {
	w := watcher{shell: printing("[   71.000001] /dev/input/event2: 0001 014a 00000001\r\n[   71.000002] /dev/input/event2: 0003 0072 00000001\r\n" +
		"[   72.000001] /dev/input/event0: 0001 0072 00000002\r\n[   72.100001] /dev/input/event0: 0001 0072 00000000\r\n[   73.000001] /dev/input/event5: 0001 002c 00000001\r\n")}
	if events, err := w.presses(t.Context()); err != nil || len(events) != 1 || events[0].Fields["keycode"] != "54" {
		t.Errorf("presses = %v, %v; want only Z, which is 54", events, err)
	}
}

func TestWhatCannotBeWatchedIsRefused(t *testing.T) {
	for _, c := range []struct {
		platform   adapters.Platform
		kind, want string
	}{{adapters.Android, "clipboard", "clipboard"}, {adapters.Android, "shake", "shake"}, {adapters.HarmonyOS, SMS, "HarmonyOS"}, {adapters.Android, SMS, "no shell"}} {
		heard := errors.New("nothing")
		Watch(t.Context(), nil, c.platform, c.kind, nil, func(err error) { heard = err })
		if !strings.Contains(heard.Error(), c.want) {
			t.Errorf("%s on %s: heard %q, want a word of %s", c.kind, c.platform, heard, c.want)
		}
	}
}
