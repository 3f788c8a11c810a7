package activities

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/roster"
	"github.com/phonefleet/phonefleet/internal/seeded"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A fate is what becomes of one call of Perform.
type fate string

const (
	answered   fate = "answered"
	notSent    fate = "not sent"
	replyLost  fate = "reply lost"
	diesBefore fate = "host dies before the tap"
	diesAfter  fate = "host dies after the tap"
)

// A till is a phone with a Pay button that counts its taps.
type till struct {
	adapters.Device
	fates  []fate
	taps   int
	price  string
	button string
	top    int
}

func (d *till) Observe(context.Context) (adapters.Screen, error) {
	return adapters.Screen{Revision: rand.Text(), Fingerprint: d.price + d.button, Elements: []adapters.Element{{Label: d.button, Bounds: adapters.Rect{Top: d.top, Bottom: d.top}}, {Label: d.price}}}, nil
}

func (d *till) Perform(context.Context, adapters.Action) error {
	next := answered
	if len(d.fates) > 0 {
		next, d.fates = d.fates[0], d.fates[1:]
	}
	if next != notSent && next != diesBefore {
		d.taps++
	}
	switch next {
	case notSent:
		return errors.Join(adapters.ErrNotPerformed, adapters.ErrUnreachable)
	case replyLost:
		return adapters.ErrUnreachable
	case diesBefore, diesAfter:
		runtime.Goexit()
	}
	return nil
}

type bench struct {
	t      *testing.T
	conn   *nats.Conn
	pool   *devicepool.Pool
	around *surroundings
	grants chan devicepool.Lease
	device *till
	worker *phone
	tasks  int
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	connect := natstest.Start(t)
	b := &bench{t: t, conn: connect(), grants: make(chan devicepool.Lease, 1), device: &till{button: "Pay"}}
	b.around = &surroundings{clocks: config.Defaults(), suspect: func(string) {}}
	var err error
	b.pool, err = devicepool.Open(t.Context(), connect(), devicepool.Options{
		Grace: time.Hour,
		Granted: func(_ context.Context, lease devicepool.Lease, _ devicepool.Phone) error {
			b.grants <- lease
			return nil
		},
		AwaitClose: func(ctx context.Context, _ devicepool.Ticket) error { <-ctx.Done(); return ctx.Err() },
	})
	b.ok(err)
	t.Cleanup(b.pool.Close)
	b.around.store, err = store.Open(t.Context(), b.conn)
	b.ok(err)
	b.around.leases, err = devicepool.Join(t.Context(), b.conn, "rack", natstest.Buckets(b.conn))
	b.ok(err)
	b.ok(b.around.leases.Announce(t.Context(), []devicepool.Phone{{ID: "p", State: devicepool.Ready}}, "", time.Hour))
	b.restartWorker()
	return b
}

func (b *bench) ok(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// restartWorker forgets all that a host holds in memory.
func (b *bench) restartWorker() {
	b.worker = newPhone("p", b.around)
	b.worker.link(roster.Entry{Device: b.device})
}

// begin ends the last task's lease, and returns the first tap of a new task that has seen the screen.
func (b *bench) begin(risk task.Risk, allow ...task.Risk) task.ActInput {
	ctx := b.t.Context()
	b.ok(b.pool.Release(ctx, fmt.Sprint("task-", b.tasks), math.MaxInt))
	b.ok(b.pool.Force(ctx, "p"))
	b.tasks++
	id := fmt.Sprint("task-", b.tasks)
	_, err := b.around.store.CreateTask(ctx, store.Record{Task: task.Task{ID: id, Spec: task.Spec{Allow: allow}}})
	b.ok(err)
	b.ok(b.pool.Enqueue(ctx, devicepool.Ticket{Workflow: id, Run: id, Task: id, Attempt: 1}))
	call := task.Call{Task: id, Attempt: 1, Step: 1, FirstRun: id, Lease: task.Lease{Phone: "p", Epoch: (<-b.grants).Epoch}}
	sight, err := leased(b.worker, b.worker.observe)(ctx, call)
	b.ok(err)
	return task.ActInput{Call: call, Screen: sight, Move: task.Move{
		Summary: "Tap Pay", Risk: risk, Action: []byte(`{"kind":"tap"}`), Target: []byte(`{"label":"Pay"}`),
	}}
}

var errDied = errors.New("the host died")

func (b *bench) act(in task.ActInput) (acted task.Acted, err error) {
	done := make(chan struct{})
	err = errDied
	go func() {
		defer close(done)
		acted, err = leased(b.worker, b.worker.act)(b.t.Context(), in)
	}()
	<-done
	if errors.Is(err, errDied) {
		b.restartWorker()
	}
	return acted, err
}

func TestNoRepeatOrCrashTapsPayTwice(t *testing.T) {
	b := newBench(t)
	seeded.Check(t, func(t *rapid.T) {
		in := b.begin(rapid.SampledFrom([]task.Risk{task.Money, task.Money, task.Money, ""}).Draw(t, "risk"), task.Money)
		b.device.taps = 0
		b.device.fates = rapid.SliceOfN(rapid.SampledFrom([]fate{answered, replyLost, diesBefore, diesAfter, notSent}), 1, 3).Draw(t, "fates")
		var first task.Outcome
		for range 4 {
			if rapid.Bool().Draw(t, "restart") {
				b.restartWorker()
			}
			acted, err := b.act(in)
			if errors.Is(err, errDied) {
				continue
			}
			if first == "" {
				first = acted.Outcome
			}
			if err != nil || acted.Outcome != first {
				t.Fatalf("a repeat gave %q, %v after %q", acted.Outcome, err, first)
			}
		}
		if taps := b.device.taps; taps > 1 || first == task.Performed && taps != 1 || first == task.Refused && taps != 0 {
			t.Fatalf("%d taps, reported as %q", taps, first)
		}
	})
}

func TestHolderWithAnOldEpochCannotTap(t *testing.T) {
	b := newBench(t)
	old := b.begin("")
	current := b.begin("")
	borrowed := old
	borrowed.Lease = current.Lease
	for _, in := range []task.ActInput{old, borrowed} {
		_, err := b.act(in)
		if failure, ok := errors.AsType[*task.Failure](err); !ok || failure.Reason != task.PhoneLost || b.device.taps != 0 {
			t.Errorf("Act of %+v = %v, with %d taps", in.Call, err, b.device.taps)
		}
	}
	if _, err := b.act(current); err != nil || b.device.taps != 1 {
		t.Errorf("the current holder's Act = %v, with %d taps", err, b.device.taps)
	}
}

func TestRevocationJustBeforeTheTapStopsIt(t *testing.T) {
	b := newBench(t)
	in := b.begin("")
	_, err := leased(b.worker, func(ctx context.Context, v visit, in task.ActInput) (task.Acted, error) {
		b.ok(b.pool.Release(ctx, in.Task, 1)) // after the first check of the lease
		return b.worker.act(ctx, v, in)
	})(t.Context(), in)
	if err == nil || b.device.taps != 0 {
		t.Errorf("Act = %v, with %d taps", err, b.device.taps)
	}
}

func TestHostCutOffFromNATSDoesNotTap(t *testing.T) {
	b := newBench(t)
	in := b.begin("")
	b.conn.Close()
	if _, err := b.act(in); err == nil || b.device.taps != 0 {
		t.Errorf("Act = %v, with %d taps", err, b.device.taps)
	}
}

func TestGateRefusesARiskThatTheTaskDoesNotAllow(t *testing.T) {
	b := newBench(t)
	_, err := b.act(b.begin(task.Money, task.Send))
	if failure, ok := errors.AsType[*task.Failure](err); !ok || failure.Category != task.SafetyBlocked || b.device.taps != 0 {
		t.Errorf("Act = %v, with %d taps", err, b.device.taps)
	}
}

func TestMoveOnAScreenThatHasChanged(t *testing.T) {
	b := newBench(t)
	b.around.clocks.SnapshotAge = 0
	for _, tc := range []struct {
		risk          task.Risk
		price, button string
		top           int
		want          task.Outcome
		taps          int
	}{
		{task.Money, "€9", "Pay", 0, task.Performed, 1},
		{task.Money, "€900", "Pay", 0, task.Stale, 0},
		{"", "€900", "Pay", 0, task.Performed, 1},
		{"", "€9", "Delete", 0, task.Stale, 0},
		{task.Money, "€9", "Pay", 300, task.Stale, 0},
		{"", "€9", "Pay", 300, task.Stale, 0},
		{task.Money, "€9", "Pay", 3, task.Performed, 1},
	} {
		*b.device = till{price: "€9", button: "Pay"}
		in := b.begin(tc.risk, task.Money)
		b.device.price, b.device.button, b.device.top = tc.price, tc.button, tc.top
		if acted, err := b.act(in); err != nil || acted.Outcome != tc.want || b.device.taps != tc.taps {
			t.Errorf("%+v: got %q, %v, with %d taps", tc, acted.Outcome, err, b.device.taps)
		}
	}
}

func TestApprovalCoversOneActionOnOneScreenInOneStep(t *testing.T) {
	b := newBench(t)
	for name, tc := range map[string]struct {
		alter func(*store.Asked)
		taps  int
	}{
		"as given":       {func(*store.Asked) {}, 1},
		"unanswered":     {func(a *store.Asked) { a.Reply = nil }, 0},
		"denied":         {func(a *store.Asked) { a.Reply.Granted = false }, 0},
		"another step":   {func(a *store.Asked) { a.Step-- }, 0},
		"another action": {func(a *store.Asked) { a.Move.Action = []byte(`{"kind":"key"}`) }, 0},
		"another screen": {func(a *store.Asked) { a.Screen.Fingerprint = "earlier" }, 0},
		"a text answer":  {func(a *store.Asked) { a.Question.Type = task.TextQuestion }, 0},
	} {
		b.device.taps = 0
		in := b.begin(task.Money)
		_, err := b.around.store.ChangeTask(t.Context(), in.Task, func(record *store.Record) bool {
			record.Asked = &store.Asked{
				AskInput: task.AskInput{Call: in.Call, Question: task.Question{Type: task.Approval}, Move: in.Move, Screen: in.Screen},
				Reply:    &task.Reply{Granted: true},
			}
			tc.alter(record.Asked)
			return true
		})
		b.ok(err)
		if _, err := b.act(in); b.device.taps != tc.taps {
			t.Errorf("%s: %d taps, %v", name, b.device.taps, err)
		}
	}
}

func TestCountdownStopsAnApprovedTapButNotAnAllowedOne(t *testing.T) {
	b := newBench(t)
	*b.device = till{price: "€9 until 10:30, 59 s left", button: "Pay"}
	allowed := b.begin(task.Money, task.Money)
	b.device.price = "€9 until 10:31, 58 s left"
	if acted, err := b.act(allowed); err != nil || acted.Outcome != task.Performed {
		t.Errorf("the allowed tap is %q, %v", acted.Outcome, err)
	}
	approved := b.begin(task.Money)
	b.device.price = "€9 until 23:45, 58 s left"
	why, err := leased(b.worker, func(ctx context.Context, v visit, in task.ActInput) (string, error) {
		return b.worker.lookAgain(ctx, v, in, nil)
	})(t.Context(), approved)
	if err != nil || why == "" {
		t.Errorf("an approval carries over to another time: %v", err)
	}
}

func TestAMoveThatTheStoresStoppedIsChosenAgainAndNotRefused(t *testing.T) {
	b := newBench(t)
	in := b.begin("")
	b.worker.unsaved[store.JournalKey(in.Call, store.MainBranch)] = unsent(store.Entry{Summary: in.Move.Summary}, context.Canceled)
	if acted, err := b.act(in); err != nil || acted.Outcome != task.Stale || !acted.Unadmitted || b.device.taps != 0 {
		t.Errorf("got %+v, %v and %d taps, want a stale move and no tap", acted, err, b.device.taps)
	}
}

// A laggingCluster answers as replicated NATS does while a write to a key is proposed and not yet applied.
type laggingCluster struct{ jetstream.JetStream }

type laggingJournal struct{ jetstream.KeyValue }

func (c laggingCluster) CreateKeyValue(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	bucket, err := c.JetStream.CreateKeyValue(ctx, config)
	if config.Bucket == "journal" {
		bucket = laggingJournal{bucket}
	}
	return bucket, err
}

func (laggingJournal) Create(context.Context, string, []byte, ...jetstream.KVCreateOpt) (uint64, error) {
	return 0, jetstream.ErrKeyExists
}

func TestAnEntryThatExistsButCannotBeReadYetIsNoOutcome(t *testing.T) {
	b := newBench(t)
	in := b.begin("")
	js, err := jetstream.New(b.conn)
	b.ok(err)
	b.around.store, err = store.OpenThrough(t.Context(), laggingCluster{js})
	b.ok(err)
	if acted, err := b.act(in); !errors.Is(err, store.ErrExists) || b.device.taps != 0 {
		t.Errorf("got %+v, %v and %d taps, want an error to try again on, and no tap", acted, err, b.device.taps)
	}
}
