package harmony

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
)

// A rig is a driver that watches a simulated rack, and the first phone of that rack.
type rig struct {
	*device
	t      testing.TB
	rack   *sim.Rack
	phone  *sim.Phone
	latest guarded[listing]
}

type listing struct {
	links []adapters.Link
	err   error
}

func startRack(t testing.TB, options sim.Options) *sim.Rack {
	t.Helper()
	rack, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rack.Close() })
	return rack
}

func watch(t testing.TB, rack *sim.Rack, options Options) *rig {
	t.Helper()
	r := &rig{t: t, rack: rack, phone: rack.Phones()[0]}
	if options.Server == "" {
		options.Server = rack.HDCServer()
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		New(options).Watch(t.Context(), func(links []adapters.Link, err error) { r.latest.set(listing{links, err}) })
	})
	t.Cleanup(watching.Wait)
	return r
}

// newRig returns a rig whose one phone has been described.
func newRig(t testing.TB, options Options) *rig {
	t.Helper()
	r := watch(t, startRack(t, sim.Options{Harmony: 1}), options)
	r.device = r.described(r.phone.Serial())
	return r
}

func (r *rig) described(serial string) *device {
	r.t.Helper()
	phone := r.await(serial, adapters.Online).Device.(*device)
	if _, err := phone.Describe(r.t.Context()); err != nil {
		r.t.Fatal(err)
	}
	return phone
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *rig) await(serial string, state adapters.LinkState) (link adapters.Link) {
	r.t.Helper()
	eventually(r.t, serial+" is "+string(state), func() bool {
		return slices.ContainsFunc(r.latest.get().links, func(l adapters.Link) bool {
			link = l
			return l.Serial == serial && l.State == state
		})
	})
	return link
}

func (r *rig) stage(fault string, times int) {
	r.t.Helper()
	if err := r.phone.Stage(fault, times); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) try(action adapters.Action) error { return r.Perform(r.t.Context(), action) }

func (r *rig) tapOn(label string) adapters.Action {
	r.t.Helper()
	return adapters.Action{Kind: adapters.Tap, At: labelled(r.t, observe(r.t, r), label).Bounds.Center()}
}

func (r *rig) tap(labels ...string) {
	r.t.Helper()
	for _, label := range labels {
		do(r.t, r, r.tapOn(label))
	}
}

func on(kind adapters.ActionKind, id string) adapters.Action {
	return adapters.Action{Kind: kind, App: adapters.App{ID: id}}
}

func press(key adapters.Key) adapters.Action {
	return adapters.Action{Kind: adapters.PressKey, Key: key}
}

func (r *rig) editNote() {
	r.t.Helper()
	do(r.t, r, on(adapters.Launch, apps.NotesID))
	r.tap("New note", "Text")
}

func (r *rig) signIn() {
	r.t.Helper()
	do(r.t, r, on(adapters.Launch, apps.HarmonyShopID))
	r.tap("User name")
	do(r.t, r, typing("qa"))
	r.tap("Password")
	do(r.t, r, typing(apps.ShopPassword), press(adapters.KeyEnter))
}

// received returns the targets of the phone's inputs of one kind.
func (r *rig) received(kind string) (targets []string) {
	for _, input := range r.phone.Record() {
		if input.Kind == kind {
			targets = append(targets, input.Target)
		}
	}
	return targets
}

// transcribed returns a context, and a count of the commands sent under it that hold words.
func transcribed(ctx context.Context) (_ context.Context, count func(words string) int) {
	var commands guarded[[]string]
	ctx = adapters.WithTranscript(ctx, func(e adapters.Exchange) {
		commands.update(func(all []string) []string { return append(all, e.Command) })
	})
	return ctx, func(words string) (n int) {
		for _, command := range commands.get() {
			if strings.Contains(command, words) {
				n++
			}
		}
		return n
	}
}

// watchless returns a phone with a timeout too short to list it by.
func watchless(rack *sim.Rack, serial string, timeout time.Duration) *device {
	return New(Options{Server: rack.HDCServer(), CommandTimeout: timeout}).(*driver).attach(serial).device
}
