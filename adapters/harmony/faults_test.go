package harmony

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func TestDarkScreenIsNeitherTappedNorWokenUnasked(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	tap := r.tapOn("Notes")
	do(t, r, press(adapters.KeyPower))
	for _, action := range []adapters.Action{tap, typing("a"), press(adapters.KeyHome), {Kind: adapters.ClearText}, on(adapters.Launch, apps.NotesID)} {
		wantError(t, r.try(action), adapters.ErrAsleep, adapters.ErrNotPerformed)
	}
	_, err := r.Observe(t.Context())
	wantError(t, err, adapters.ErrAsleep)
	_, err = r.Screenshot(t.Context())
	wantError(t, err, adapters.ErrAsleep)
	if r.described(r.phone.Serial()); !r.phone.State().Asleep || len(r.phone.Record()) != 1 {
		t.Fatalf("the sleeping phone got %v", r.phone.Record())
	}
	do(t, r, wake, tap)
	before := len(r.phone.Record())
	if do(t, r, wake); len(r.phone.Record()) != before || len(r.received(handset.KindSwipe)) > 0 || r.phone.State().Package != apps.NotesID {
		t.Errorf("a phone with no lock screen got %v", r.phone.Record())
	}
}

func TestLaunchRefusedByTheLockScreenWorksAfterWake(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.stage("screen-locks", 1)
	wantError(t, r.try(on(adapters.Launch, apps.NotesID)), adapters.ErrAsleep, adapters.ErrNotPerformed)
	_, err := r.Observe(t.Context())
	wantError(t, err, adapters.ErrAsleep)
	if do(t, r, wake, on(adapters.Launch, apps.NotesID)); r.phone.State().Locked || r.phone.State().Package != apps.NotesID {
		t.Errorf("the phone is at %+v", r.phone.State())
	}
}

func TestLockThatStaysNeedsAPerson(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"foldable", "minimal-phone"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Options{})
			r.stage(fault, 0)
			r.phone.Handset().SetLock(handset.SwipeLock, "")
			if do(t, r, wake); r.phone.State().Locked {
				t.Error("the phone is still locked")
			}
			r.phone.Handset().SetLock(handset.PINLock, "1234")
			wantError(t, r.try(wake), adapters.ErrOutOfService)
		})
	}
}

func TestConnectedIsNotReadyUntilADumpWorks(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.stage("ui-not-ready", 0)
	_, err := r.Describe(t.Context())
	wantError(t, err, errNoWindow)
	_, err = r.Observe(t.Context())
	wantError(t, err, errNoWindow)
	r.stage("ui-not-ready", 2)
	labelled(t, observe(t, r), "Notes")
}

func TestAbilitySpeltDifferentlyIsResolved(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	do(t, r, on(adapters.Launch, apps.HarmonyShopID))
	app := adapters.App{ID: apps.HarmonyShopID, Entry: "HomeAbility"}
	r.stage("ability-renamed", 0)
	for _, entry := range []string{"", app.Entry} {
		do(t, r, press(adapters.KeyHome), adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: app.ID, Entry: entry}})
		if r.phone.State().Package != app.ID {
			t.Errorf("with the ability %q, %s is in front", entry, r.phone.State().Package)
		}
	}
	err := r.try(adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: app.ID, Entry: "Wrong"}})
	wantError(t, err, adapters.ErrUnsupported, adapters.ErrNotPerformed)
	wantMention(t, err, app.Entry)
}

func TestLostOrGarbledTextIsReportedAndNotTypedAgain(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{"text-not-entered": "", "text-garbled": "a??"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Options{})
			r.editNote()
			r.stage(fault, 1)
			err := r.try(typing("a你好"))
			wantError(t, err)
			wantMention(t, err, "does not show the text")
			if got := r.phone.State().Fields["note_body"]; got != want {
				t.Errorf("the field holds %q, want %q", got, want)
			}
		})
	}
}

func TestListThatIgnoresSwipesScrolls(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.signIn()
	r.stage("list-ignores-swipe", 0)
	before := observe(t, r)
	do(t, r, adapters.Action{Kind: adapters.Swipe, At: before.Bounds.Center(), To: adapters.Point{X: before.Bounds.Center().X}})
	if observe(t, r).Fingerprint == before.Fingerprint {
		t.Errorf("the list did not move: %q", labels(before))
	}
}

func TestOddPhonesAreDrivenAllTheSame(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"noise", "newlines-mangled", "long-handshake", "render-resolution", "foldable", "dump-as-array", "old-tools", "minimal-phone"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			r := watch(t, startRack(t, sim.Options{Harmony: 1}), Options{})
			r.stage(fault, 0)
			r.device = r.described(r.phone.Serial())
			r.tap("Notes", "New note", "Title")
			do(t, r, typing("x"), adapters.Action{Kind: adapters.ClearText}, typing("好 y"), press(adapters.KeyBack))
			if r.tap("Save"); !slices.Equal(r.phone.State().Notes, []handset.Note{{Title: "好 y"}}) {
				t.Errorf("the notes are %v", r.phone.State().Notes)
			}
			if fault == "minimal-phone" {
				return
			}
			info, _ := r.Describe(t.Context())
			vitals, _ := r.Vitals(t.Context())
			listed, err := r.Apps(t.Context())
			if err != nil || len(listed) < 4 || info.Model != r.phone.Handset().Spec().Model || info.API == 0 || info.HardwareID == "" || vitals.Battery == nil {
				t.Errorf("%+v with %+v has the apps %v, %v", info, vitals, listed, err)
			}
			do(t, r, on(adapters.Launch, apps.HarmonyShopID), adapters.Action{Kind: adapters.Remove, Text: "/data/local/tmp/none"})
		})
	}
}

func TestTapIsSentAtMostOnceAndItsErrorIsTruthful(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		fault string
		taps  int
		want  []error
	}{
		{"link-lost-after-action", 1, []error{adapters.ErrUnreachable}},
		{"injection-fails", 0, nil},
		{"empty-reply", 0, []error{adapters.ErrUnreachable}},
		{"usb-abnormal", 0, []error{adapters.ErrUnreachable, adapters.ErrNotPerformed}},
		{"hdc-too-old", 0, []error{adapters.ErrOutOfService, adapters.ErrNotPerformed}},
	} {
		t.Run(c.fault, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, Options{})
			tap := r.tapOn("Notes")
			r.stage(c.fault, 0)
			wantError(t, r.try(tap), c.want...)
			if got := r.received(handset.KindTap); len(got) != c.taps {
				t.Errorf("the phone got the taps %q, want %d", got, c.taps)
			}
		})
	}
}

func TestChannelThatIsBeingEstablishedIsWaitedFor(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	tap := r.tapOn("Notes")
	r.stage("channel-being-established", 2)
	do(t, r, tap)
	wantLines(t, r.received(handset.KindTap), "Notes")
}

func TestCancelledTapMayHaveHappened(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	reached, release := r.phone.HoldReply(handset.KindTap, "")
	defer release()
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-reached; cancel() }()
	wantError(t, r.Perform(ctx, r.tapOn("Notes")), context.Canceled)
	wantError(t, r.Perform(ctx, tapAt(5, 5)), context.Canceled, adapters.ErrNotPerformed)
}

func TestFileOfAnInterruptedDumpIsRemovedByTheNext(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	r.stage("session-dead", 1)
	_, err := r.Observe(t.Context())
	wantError(t, err, adapters.ErrUnreachable)
	left := r.litter.get()
	ctx, sent := transcribed(t.Context())
	if _, err := r.Observe(ctx); err != nil || len(left) != 1 || sent(left[0]) != 1 || len(r.litter.get()) > 0 {
		t.Errorf("Observe = %v, with %q to remove", err, left)
	}
}

func driverGoroutines() int {
	stacks := make([]byte, 4<<20)
	return len(slices.DeleteFunc(strings.Split(string(stacks[:runtime.Stack(stacks, true)]), "\n\n"), func(stack string) bool {
		return !strings.Contains(stack, "adapters/internal/hdc") && !strings.Contains(stack, "internal/sim/hdc.(*Server).serve")
	}))
}

// It is not parallel, as it counts goroutines. The simulated server has one for each open socket.
func TestHangingOrBabblingPhoneHarmsNoOtherAndLeaksNothing(t *testing.T) {
	faults := []string{"shell-hangs", "uitest-stalls", "babble"}
	r := watch(t, startRack(t, sim.Options{Harmony: 1 + len(faults)}), Options{})
	r.device = r.described(r.phone.Serial())
	before := driverGoroutines()
	var calls sync.WaitGroup
	for i, fault := range faults {
		phone := r.rack.Phones()[1+i]
		if err := phone.Stage(fault, 0); err != nil {
			t.Fatal(err)
		}
		sick := watchless(r.rack, phone.Serial(), 300*time.Millisecond)
		for range 3 {
			calls.Go(func() {
				if _, err := sick.Observe(t.Context()); err == nil {
					t.Errorf("%s: Observe worked", fault)
				}
			})
		}
	}
	r.tap("Notes", "New note")
	calls.Wait()
	_, err := watchless(r.rack, r.rack.Phones()[1].Serial(), 50*time.Millisecond).Vitals(t.Context())
	wantError(t, err, adapters.ErrUnreachable)
	eventually(t, "the goroutines and sockets are gone", func() bool { return driverGoroutines() <= before })
}
