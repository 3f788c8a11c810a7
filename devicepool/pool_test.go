package devicepool

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/internal/natstest"
)

type rig struct {
	t       *testing.T
	connect func() *nats.Conn
	pool    *Pool
	host    *Host
	grants  chan Lease
}

func newRig(t *testing.T, phones ...string) *rig {
	t.Parallel()
	r := &rig{t: t, connect: natstest.Start(t), grants: make(chan Lease, 1000)}
	r.open()
	var err error
	r.host, err = r.join("rack")
	r.ok(err)
	r.announce(phones...)
	return r
}

func (r *rig) join(name string) (*Host, error) {
	conn := r.connect()
	return Join(r.t.Context(), conn, name, natstest.Buckets(conn))
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	pool, err := Open(r.t.Context(), r.connect(), Options{
		Grace:      time.Hour,
		Granted:    func(_ context.Context, lease Lease, _ Phone) error { r.grants <- lease; return nil },
		AwaitClose: func(ctx context.Context, _ Ticket) error { <-ctx.Done(); return ctx.Err() },
	})
	r.ok(err)
	r.pool = pool
	r.t.Cleanup(pool.Close)
}

func (r *rig) announce(ids ...string) {
	var phones []Phone
	for _, id := range ids {
		phones = append(phones, Phone{ID: id, State: Ready})
	}
	r.ok(r.host.Announce(r.t.Context(), phones, "", time.Hour))
}

func (r *rig) confirm(drain func(context.Context, Lease) error) {
	var confirming sync.WaitGroup
	confirming.Go(func() { r.host.ConfirmRevocations(r.t.Context(), drain) })
	r.t.Cleanup(confirming.Wait)
}

func (r *rig) enqueue(name string) {
	r.ok(r.pool.Enqueue(r.t.Context(), Ticket{Workflow: name, Run: name, Task: name, Attempt: 1, Since: time.Now()}))
}

func (r *rig) granted() Lease {
	r.t.Helper()
	select {
	case lease := <-r.grants:
		return lease
	case <-time.After(time.Minute):
		r.t.Fatal("no grant came")
		return Lease{}
	}
}

func TestPhoneIsGrantedAgainOnlyOnceItsHostConfirms(t *testing.T) {
	r := newRig(t, "p")
	r.enqueue("first")
	first := r.granted()
	r.ok(r.host.Admit(t.Context(), first, "tap-1"))
	r.enqueue("second")
	r.ok(r.pool.Release(t.Context(), "first", 1))

	if err := r.host.Admit(t.Context(), first, "tap-2"); !errors.Is(err, ErrStaleLease) {
		t.Errorf("Admit after the revocation = %v", err)
	}
	r.ok(r.pool.grantAll(t.Context()))
	if why := r.pool.Explain("second"); !strings.HasPrefix(why, "1 match: 1 preparing") {
		t.Fatalf("before the host confirmed, the waiter is told %q", why)
	}
	r.confirm(func(_ context.Context, lease Lease) error {
		if lease.Intent.Key != "tap-1" {
			t.Errorf("the host is to drain %q, want the last admitted action", lease.Intent.Key)
		}
		return nil
	})
	if second := r.granted(); second.Ticket.Task != "second" || second.Epoch <= first.Epoch {
		t.Errorf("after epoch %d came %+v", first.Epoch, second)
	}
}

func TestLeasesAndQueueOutliveTheServer(t *testing.T) {
	r := newRig(t, "p")
	r.enqueue("holder")
	held := r.granted()
	r.enqueue("waiter")
	r.pool.Close()

	r.open()
	if again := r.granted(); again.Epoch != held.Epoch || again.Ticket.Task != "holder" {
		t.Fatalf("the resent grant is %+v, want %+v", again, held)
	}
	if why := r.pool.Explain("waiter"); !strings.Contains(why, "has not reported since") {
		t.Errorf("the waiter is told %q", why)
	}
	r.announce("p")
	r.confirm(func(context.Context, Lease) error { return nil })
	r.ok(r.pool.Release(t.Context(), "holder", 1))
	if next := r.granted(); next.Ticket.Task != "waiter" || next.Epoch != held.Epoch+1 {
		t.Errorf("the next grant is %+v", next)
	}
}

func TestLateReleaseOfAnEarlierAttemptKeepsTheLease(t *testing.T) {
	r := newRig(t, "p")
	r.ok(r.pool.Enqueue(t.Context(), Ticket{Workflow: "w", Run: "r", Attempt: 2}))
	lease := r.granted()
	r.ok(r.pool.Release(t.Context(), "w", 1))
	r.ok(r.host.Admit(t.Context(), lease, "tap"))
}

func TestOnlyTheOwningProcessOfTheOwningHostIsAdmitted(t *testing.T) {
	r := newRig(t, "p")
	r.enqueue("task")
	lease := r.granted()
	r.ok(r.host.Admit(t.Context(), lease, "pay"))

	other, err := r.join("other rack")
	r.ok(err)
	if err := other.Admit(t.Context(), lease, "tap"); !errors.Is(err, ErrStaleLease) {
		t.Errorf("Admit on another host = %v", err)
	}
	if _, err := r.join("rack"); !errors.Is(err, ErrNameTaken) {
		t.Errorf("Join under a taken name = %v", err)
	}
	r.host.conn.Close()
	if err := r.host.Admit(t.Context(), lease, "tap"); err == nil {
		t.Error("a host that is cut off was admitted")
	}

	var successor *Host
	for successor == nil { // until NATS has noticed the close
		successor, _ = r.join("rack")
	}
	if err := successor.Admit(t.Context(), lease, "pay"); !errors.Is(err, ErrAlreadyAdmitted) {
		t.Errorf("Admit of the same action by another process = %v", err)
	}
	returned := successor
	returned.instance = r.host.instance
	for _, err := range []error{returned.Admit(t.Context(), lease, "tap"), returned.Announce(t.Context(), nil, "", time.Hour)} {
		if !errors.Is(err, ErrNameTaken) {
			t.Errorf("a replaced host that returns gets %v", err)
		}
	}
}

func TestWhatAHostLastSawOfALeaseDecidesNothing(t *testing.T) {
	r := newRig(t, "p")
	r.enqueue("first")
	first := r.granted()
	r.ok(r.host.Admit(t.Context(), first, "tap"))
	r.ok(r.pool.Release(t.Context(), "first", 1))
	if err := r.host.Admit(t.Context(), first, "pay"); !errors.Is(err, ErrStaleLease) {
		t.Errorf("Admit after a revocation = %v", err)
	}
	r.ok(r.pool.Force(t.Context(), "p"))
	r.enqueue("second")
	r.ok(r.host.Admit(t.Context(), r.granted(), "pay"))
}

// Holders keep acting while they are released. A phone's mutex stands for its worker.
func TestAdmittedActionsNeverGoBackInEpoch(t *testing.T) {
	const tasks = 60
	type phone struct {
		sync.Mutex
		epochs []uint64
	}
	phones := map[string]*phone{"a": {}, "b": {}, "c": {}}
	r := newRig(t, "a", "b", "c")
	r.confirm(func(_ context.Context, lease Lease) error {
		phones[lease.Phone].Lock()
		defer phones[lease.Phone].Unlock()
		return nil
	})
	for i := range tasks {
		r.enqueue(fmt.Sprint("task-", i))
	}
	random, served := rand.New(rand.NewPCG(2, 7)), map[string]bool{}
	var holders sync.WaitGroup
	for range tasks {
		lease, releaseAt := r.granted(), random.IntN(4)
		served[lease.Ticket.Task] = true
		holders.Go(func() {
			var releasing sync.WaitGroup
			defer releasing.Wait()
			for step, refusals, p := 0, 0, phones[lease.Phone]; refusals < 10; step++ {
				if step == releaseAt {
					releasing.Go(func() { _ = r.pool.Release(t.Context(), lease.Ticket.Workflow, 1) })
				}
				p.Lock()
				if r.host.Admit(t.Context(), lease, fmt.Sprint(lease.Epoch, step)) == nil {
					p.epochs = append(p.epochs, lease.Epoch)
				} else {
					refusals++
				}
				p.Unlock()
			}
		})
	}
	holders.Wait()
	for id, p := range phones {
		if !slices.IsSorted(p.epochs) || len(p.epochs) == 0 {
			t.Errorf("phone %s was acted on in epochs %v", id, p.epochs)
		}
	}
	if len(served) != tasks {
		t.Errorf("%d of %d tasks were served", len(served), tasks)
	}
}
