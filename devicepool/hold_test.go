package devicepool

import (
	"errors"
	"testing"
)

func TestAHeldPhoneFinishesItsTaskAndTakesNoOther(t *testing.T) {
	r, ctx := newRig(t, "p"), t.Context()
	person, run, probe := Actor{ByPerson, "ana"}, Actor{ByRun, "run-1"}, Actor{ByProbe, "heat"}
	r.enqueue("first")
	lease := r.granted()
	r.ok(r.pool.Drain(ctx, "p", "new battery", person))
	r.ok(r.host.Admit(ctx, lease, "tap"))
	r.enqueue("second")
	r.finish("first")
	r.wantReason("second", "1 draining (p: drained by ana: new battery; `fleetctl device enable p`")

	r.ok(errors.Join(r.pool.Quarantine(ctx, "p", "fails alone", run), r.pool.Quarantine(ctx, "p", "hot", probe), r.pool.Enable(ctx, "p", probe)))
	r.restart("p")
	r.wantReason("second", "1 quarantined (p: quarantined by run-1")
	r.ok(errors.Join(r.pool.Quarantine(ctx, "p", "hot", probe), r.pool.Enable(ctx, "p", person), r.pool.grantAll(ctx)))
	r.wantReason("second", "quarantined by heat")
	r.wantHolders()
	r.ok(errors.Join(r.pool.Enable(ctx, "p", probe), r.pool.grantAll(ctx)))
	r.wantHolders("second")
}

func TestLabelsAreKeptAndSelectedOn(t *testing.T) {
	r, ctx := newRig(t, "a", "b"), t.Context()
	r.enqueueFor("task", 1, Selector{"pool": "nightly"}, nil)
	for _, bad := range []map[string]string{{"model": "x"}, {"a b": "x"}, {"k": "x,y"}, {"k": "x\ny"}} {
		if err := r.pool.Label(ctx, map[string]map[string]string{"a": {"pool": "nightly"}, "b": bad}); !errors.Is(err, ErrRefused) {
			t.Errorf("Label(%v) = %v", bad, err)
		}
	}
	r.ok(r.pool.Label(ctx, map[string]map[string]string{"b": {"Pool": "nightly", "sim": "yes"}}))
	r.ok(r.pool.Label(ctx, map[string]map[string]string{"b": {"sim": ""}}))
	r.restart("a", "b")
	if phones := r.pool.Phones(); len(phones[0].Labels) > 0 || Selector(phones[1].Labels).String() != "pool=nightly" {
		t.Errorf("the phones are %+v", phones)
	}
	if lease := r.granted(); lease.Phone != "b" {
		t.Errorf("the task got %s", lease.Phone)
	}
}
