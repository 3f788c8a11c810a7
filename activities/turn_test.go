package activities

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/remote"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

func (b *bench) flowInput(source string) task.FlowInput {
	call := b.begin("").Call
	digest, err := b.around.store.PutBundle(b.t.Context(), flow.Bundle{Name: "flow", Source: source})
	b.ok(err)
	return task.FlowInput{Call: call, Flow: digest, Branch: task.MainFlow, For: task.Duration(time.Minute)}
}

func (b *bench) awaitOccupant() {
	for b.worker.occupant.Load() == nil {
		time.Sleep(time.Millisecond)
	}
}

func TestALongFlowMakesWayForAPersonsLook(t *testing.T) {
	b := newBench(t)
	in := b.flowInput(flowtest.Graph(`wait ACTION_DELAY {"millis": 20} -> wait`))
	in.For = task.Duration(time.Second)
	stretches := make(chan task.Stretch, 1)
	go func() {
		stretch, _ := leased(b.worker, b.worker.runFlow)(t.Context(), in)
		stretches <- stretch
	}()
	b.awaitOccupant()
	_, err := b.worker.peek(t.Context(), remote.Look{})
	b.ok(err)
	if stretch := <-stretches; stretch.Steps == 0 || stretch.Result != nil {
		t.Errorf("the stretch gave %+v, want it to pause with the flow under way", stretch)
	}
}

func TestARevocationStopsOnlyItsOwnLeasesActivity(t *testing.T) {
	b := newBench(t)
	call := b.begin("").Call
	ended := make(chan error, 1)
	go func() {
		_, err := leased(b.worker, func(ctx context.Context, _ visit, _ task.Call) (struct{}, error) {
			<-ctx.Done()
			return struct{}{}, ctx.Err()
		})(t.Context(), call)
		ended <- err
	}()
	b.awaitOccupant()
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := b.worker.drain(brief, devicepool.Lease{Epoch: call.Lease.Epoch - 1}); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("draining an earlier lease = %v, want it to wait for its turn", err)
	}
	b.ok(b.worker.drain(t.Context(), devicepool.Lease{Epoch: call.Lease.Epoch}))
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the activity ended with %v", err)
	}
}

func TestAJournalledMoveIsNotSentAgainEvenIfItsCallerThinksItNew(t *testing.T) {
	b := newBench(t)
	call := b.begin("").Call
	tap := change{key: store.JournalKey(call, store.MainBranch), action: adapters.Action{Kind: adapters.Tap}, unjournalled: true}
	for range 2 {
		entry, err := leased(b.worker, func(ctx context.Context, v visit, _ task.Call) (store.Entry, error) {
			return b.worker.pass(ctx, v, tap)
		})(t.Context(), call)
		if err != nil || entry.Outcome != task.Performed || b.device.taps != 1 {
			t.Errorf("got %q, %v, with %d taps", entry.Outcome, err, b.device.taps)
		}
	}
}
