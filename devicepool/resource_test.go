package devicepool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/seeded"
)

var account = map[string]string{"account": "users"}

func (r *rig) enqueueFor(name string, attempt int, on Selector, resources map[string]string) {
	r.ok(r.pool.Enqueue(r.t.Context(), Ticket{Workflow: name, Run: name, Task: name, Attempt: attempt, Since: time.Now(), On: on, Resources: resources}))
	r.ok(r.pool.grantAll(r.t.Context()))
}

func (r *rig) leaseOf(name string) (Lease, bool) {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	return r.pool.heldByLocked(name)
}

// finish ends a task's lease, and confirms that as its host would.
func (r *rig) finish(name string) {
	lease, _ := r.leaseOf(name)
	r.ok(r.pool.Release(r.t.Context(), name, lease.Ticket.Attempt))
	r.ok(r.pool.Force(r.t.Context(), lease.Phone))
	r.ok(r.pool.grantAll(r.t.Context()))
}

func (r *rig) wantHolders(want ...string) {
	r.t.Helper()
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	if got := slices.Sorted(maps.Keys(r.pool.holders)); !slices.Equal(got, want) {
		r.t.Fatalf("the holders are %v, want %v", got, want)
	}
}

func (r *rig) wantReason(name, words string) {
	r.t.Helper()
	if why := r.pool.Explain(name); !strings.Contains(why, words) {
		r.t.Errorf("%s is told %q, want %q in it", name, why, words)
	}
}

func TestAWaiterForAnItemBlocksNobodyAndIsNotStarved(t *testing.T) {
	r := newRig(t, "a", "b")
	a, b := Selector{"id": "a"}, Selector{"id": "b"}
	r.ok(r.pool.PutItems(t.Context(), []Item{{Pool: "users", ID: "qa1"}}))
	r.enqueueFor("a1", 1, a, nil)
	r.enqueueFor("both", 1, a, account)
	r.enqueueFor("b1", 1, b, account)
	r.wantHolders("a1", "b1") // "both" keeps no item while it waits for its phone
	r.enqueueFor("a2", 1, a, nil)
	r.enqueueFor("b2", 1, b, account)
	r.finish("a1")
	r.wantHolders("a2", "b1") // nor a phone while it waits for its item
	r.wantReason("both", "resource pool users (1 of 1 in use, such as by b1)")

	r.finish("b1")
	r.wantHolders("a2") // it has let a phone go by, so the item waits for it
	r.wantReason("b2", "earlier tasks")
	r.finish("a2")
	r.wantHolders("both")
	r.finish("both")
	r.wantHolders("b2")
}

func TestOnlyItsOwnTaskGetsTheItemOfAnUnconfirmedLease(t *testing.T) {
	r := newRig(t, "a", "b")
	r.ok(r.pool.PutItems(t.Context(), []Item{{Pool: "users", ID: "qa1"}}))
	r.enqueueFor("mover", 1, nil, account)
	r.enqueueFor("other", 1, nil, account)
	r.ok(r.pool.Release(t.Context(), "mover", 1))
	r.ok(r.pool.grantAll(t.Context()))
	r.wantHolders()
	r.enqueueFor("mover", 2, nil, account)
	r.wantHolders("mover")
	r.finish("mover")
	r.wantHolders()
	r.ok(errors.Join(r.pool.Force(t.Context(), "a"), r.pool.Force(t.Context(), "b"), r.pool.grantAll(t.Context())))
	r.wantHolders("other")
}

// The stored lease records are the judge, through releases, confirmations, changes of the pools and restarts.
func TestAnItemNeverHasTwoHolders(t *testing.T) {
	phones, pools := []string{"a", "b", "c", "d"}, rapid.SampledFrom([]string{"users", "cards"})
	r, ctx := newRig(t, phones...), t.Context()
	go func() {
		for {
			select {
			case <-r.grants:
			case <-ctx.Done():
				return
			}
		}
	}()
	serial, granted := 0, 0
	seeded.Check(t, func(t *rapid.T) {
		attempts := map[string]int{}
		defer func() {
			for name, attempt := range attempts {
				r.ok(r.pool.Release(ctx, name, attempt))
			}
			for _, phone := range phones {
				r.ok(r.pool.Force(ctx, phone))
			}
		}()
		serial++
		for range 25 {
			name := fmt.Sprint(serial, "-", rapid.IntRange(0, 5).Draw(t, "task"))
			item := Item{Pool: pools.Draw(t, "pool"), ID: fmt.Sprint(rapid.IntRange(0, 1).Draw(t, "item"))}
			switch rapid.SampledFrom([]string{"queue", "queue", "queue", "release", "confirm", "add", "add", "remove", "restart"}).Draw(t, "step") {
			case "queue":
				attempts[name]++
				r.enqueueFor(name, attempts[name], nil, rapid.MapOfN(rapid.SampledFrom([]string{"x", "y"}), pools, 0, 2).Draw(t, "needs"))
			case "release":
				r.ok(r.pool.Release(ctx, name, attempts[name]))
			case "confirm":
				r.ok(r.pool.Force(ctx, rapid.SampledFrom(phones).Draw(t, "phone")))
			case "add":
				r.ok(r.pool.PutItems(ctx, []Item{item}))
			case "remove":
				r.ok(r.pool.RemoveItem(ctx, item.Pool, item.ID))
			case "restart":
				if serial%10 == 0 {
					r.restart(phones...)
				}
			}
			r.ok(r.pool.grantAll(ctx))
			granted += r.checkItems(t, phones)
		}
	})
	if granted == 0 {
		t.Error("no item was ever granted")
	}
}

func (r *rig) restart(phones ...string) {
	r.pool.Close()
	r.open()
	r.announce(phones...)
}

// checkItems returns how many items are held.
func (r *rig) checkItems(t *rapid.T, phones []string) int {
	r.pool.writing.Lock()
	defer r.pool.writing.Unlock()
	users, inUse := map[itemKey]string{}, map[itemKey]bool{}
	for _, phone := range phones {
		record, err := readLease(context.Background(), r.pool.leases, phone)
		r.ok(err)
		if record.State == free {
			continue
		}
		for name, pool := range record.Ticket.Resources {
			key := record.Items[name].key()
			if user, used := users[key]; key.pool != pool || used && user != record.Ticket.Task || inUse[key] && record.State == held {
				t.Fatalf("%s asked for one of %s and has %q, which %q has too", record.Ticket.Task, pool, key, user)
			}
			if users[key] = record.Ticket.Task; record.State == held {
				inUse[key] = true
			}
		}
	}
	return len(inUse)
}
