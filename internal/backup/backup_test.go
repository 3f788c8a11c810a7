package backup

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/trigger"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		ok(t, err)
		return value
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFleet(t testing.TB) (*store.Store, *nats.Conn) {
	conn := natstest.Start(t)()
	return must(store.Open(t.Context(), conn))(t), conn
}

func backUp(t testing.TB, stores *store.Store) []byte {
	var file bytes.Buffer
	ok(t, Write(t.Context(), stores.JetStream(), "key", &file))
	return file.Bytes()
}

func restored(t testing.TB, file []byte) (*store.Store, *nats.Conn) {
	conn := natstest.Start(t)()
	must(Restore(t.Context(), conn, bytes.NewReader(file)))(t)
	ok(t, CheckFinished(t.Context(), conn))
	return must(store.Open(t.Context(), conn))(t), conn
}

// addEnded stores a task as the fleet does: its record is final last.
func addEnded(ctx context.Context, stores *store.Store, id string, screen []byte) error {
	_, err := stores.CreateTask(ctx, store.Record{Task: task.Task{ID: id, Status: task.Running, Attempt: 1}})
	ref, putErr := stores.PutArtifact(ctx, task.Call{Task: id, Attempt: 1}, "screenshot", screen)
	eventErr := stores.AddEvent(ctx, id, task.Event{Type: task.TaskSucceeded, Attempt: 1})
	_, changeErr := stores.ChangeTask(ctx, id, func(record *store.Record) bool {
		record.Task.Status, record.Screenshot = task.Succeeded, ref
		return true
	})
	return errors.Join(err, putErr, eventErr, changeErr)
}

func TestABackupOfAWorkingFleetHasAllThatItsRecordsReferTo(t *testing.T) {
	stores, _ := newFleet(t)
	screen := bytes.Repeat([]byte("screen"), 30_000) // two chunks
	ok(t, addEnded(t.Context(), stores, "first", screen))
	var working sync.WaitGroup
	working.Go(func() {
		for i := range 30 {
			if err := errors.Join(addEnded(t.Context(), stores, fmt.Sprint("task-", i), screen), stores.Shelf().Put(t.Context(), "notes/a", screen)); err != nil {
				t.Error(err)
			}
		}
	})
	files := [][]byte{backUp(t, stores), backUp(t, stores), backUp(t, stores)}
	working.Wait()
	for _, file := range files {
		copied, _ := restored(t, file)
		must(copied.Task(t.Context(), "first"))(t)
		must(copied.Shelf().Get(t.Context(), "notes/a"))(t)
		ok(t, copied.EachTask(t.Context(), func(record store.Record) {
			if len(must(copied.Events(t.Context(), record.Task.ID))(t)) == 0 || !record.Task.Status.Final() ||
				record.Task.Status == task.Succeeded && !bytes.Equal(must(copied.Artifact(t.Context(), record.Screenshot))(t), screen) {
				t.Errorf("%+v is open, or lacks its events or screen", record)
			}
		}))
	}
}

func TestARestoreEndsAllOpenWork(t *testing.T) {
	ctx := t.Context()
	stores, _ := newFleet(t)
	must(stores.CreateTask(ctx, store.Record{Task: task.Task{ID: "paying", Status: task.Running, Attempt: 1}}))(t)
	ok(t, stores.PutEntry(ctx, "paying.1.main.3", store.Entry{Summary: "Tap Pay", Risk: task.Money}))
	runs := must(stores.OpenRuns(ctx))(t)
	must(runs.Create(ctx, store.RunRecord{Run: run.Run{ID: "run-1", Status: task.Queued}}, store.RunInput{}))(t)
	must(runs.Append(ctx, "run-1", 0, []store.RunFact{{Order: &planner.Order{ID: "unsent"}}}))(t)
	ok(t, stores.PutLane(ctx, store.Lane{Enabling: "e", Lane: trigger.Lane{Runs: []trigger.Run{{}}, Pending: &trigger.Event{}}}))
	ok(t, stores.PutFlow(ctx, store.Flow{Name: "deleted"}))
	ok(t, stores.DeleteFlow(ctx, "deleted"))
	ok(t, stores.AddAudit(ctx, wire.AuditEntry{Token: "admin", Outcome: wire.AuditDone}))
	audited := must(stores.Audit(ctx, wire.AuditFilter{Limit: 1}))(t)[0]

	once, _ := restored(t, backUp(t, stores))
	twice, _ := restored(t, backUp(t, once))
	for _, id := range []string{"paying", "unsent"} {
		ended := must(twice.Task(ctx, id))(t).Task
		if ended.Status != task.Failed || ended.Failure.Reason != "RESTORED" || ended.Failure.Recoverable || !ended.ChangedPhone || ended.OutsideEffects != (id == "paying") {
			t.Errorf("%s is %+v", id, ended)
		}
	}
	if halted := must(must(twice.OpenRuns(ctx))(t).Record(ctx, "run-1"))(t); halted.Halt != planner.Cancelled {
		t.Errorf("the run is %+v", halted)
	}
	if lane := must(twice.Lanes(ctx))(t)[0]; lane.Pending != nil || !lane.Runs[0].Aborted {
		t.Errorf("the lane is %+v", lane)
	}
	if flows := must(twice.Flows(ctx))(t); len(flows) > 0 {
		t.Errorf("deleted flows are back: %v", flows)
	}
	if entry := must(twice.Audit(ctx, wire.AuditFilter{Limit: 1}))(t)[0]; !entry.Time.Equal(audited.Time) {
		t.Errorf("an audit entry of %s is now of %s", audited.Time, entry.Time)
	}
}

// A rack is a pool and the host of one phone.
type rack struct {
	t      *testing.T
	pool   *devicepool.Pool
	host   *devicepool.Host
	grants chan devicepool.Lease
}

func openRack(t *testing.T, conn *nats.Conn) rack {
	r := rack{t: t, grants: make(chan devicepool.Lease, 10)}
	r.pool = must(devicepool.Open(t.Context(), conn, devicepool.Options{
		Grace: time.Hour,
		Granted: func(_ context.Context, lease devicepool.Lease, _ devicepool.Phone) error {
			r.grants <- lease
			return nil
		},
		AwaitClose: func(ctx context.Context, _ devicepool.Ticket) error { <-ctx.Done(); return ctx.Err() },
	}))(t)
	t.Cleanup(r.pool.Close)
	r.host = must(devicepool.Join(t.Context(), conn, "rack", natstest.Buckets(conn)))(t)
	ok(t, r.host.Announce(t.Context(), []devicepool.Phone{{ID: "phone", State: devicepool.Ready}}, "", time.Hour))
	return r
}

func (r rack) confirm() {
	var confirming sync.WaitGroup
	confirming.Go(func() {
		r.host.ConfirmRevocations(r.t.Context(), func(context.Context, devicepool.Lease) error { return nil })
	})
	r.t.Cleanup(confirming.Wait)
}

func (r rack) enqueue(name string) {
	ok(r.t, r.pool.Enqueue(r.t.Context(), devicepool.Ticket{Workflow: name, Run: name, Task: name, Attempt: 1}))
}

func TestARestoredEpochIsAboveEveryOneThatWasGranted(t *testing.T) {
	stores, conn := newFleet(t)
	old := openRack(t, conn)
	old.confirm()
	old.enqueue("holder")
	held := <-old.grants
	old.enqueue("waiter")
	file := backUp(t, stores)
	ok(t, old.pool.Release(t.Context(), "holder", 1))
	latest := <-old.grants

	for range 2 { // the same backup again, after more grants
		_, conn := restored(t, file)
		now := openRack(t, conn)
		if state := now.pool.Phones()[0].State; state != devicepool.Preparing || now.pool.Waiting() != 0 {
			t.Errorf("before its host confirms, the phone is %s, and %d wait", state, now.pool.Waiting())
		}
		now.confirm()
		now.enqueue("new")
		granted := <-now.grants
		if granted.Epoch <= latest.Epoch || granted.Ticket.Task != "new" {
			t.Errorf("after epoch %d comes %+v", latest.Epoch, granted)
		}
		for _, stale := range []devicepool.Lease{held, latest} {
			if err := now.host.Admit(t.Context(), stale, "tap"); !errors.Is(err, devicepool.ErrStaleLease) {
				t.Errorf("a tap under epoch %d gives %v", stale.Epoch, err)
			}
		}
		latest = granted
	}
}

func zipped(text string) []byte {
	var file bytes.Buffer
	writer := gzip.NewWriter(&file)
	_, _ = io.WriteString(writer, text)
	_ = writer.Close()
	return file.Bytes()
}

func TestOnlyAWholeBackupPasses(t *testing.T) {
	stores, _ := newFleet(t)
	ok(t, addEnded(t.Context(), stores, "task-1", []byte(rand.Text())))
	file := backUp(t, stores)
	text := string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(file)))(t)))(t))
	lines := strings.SplitAfter(text, "\n")
	for words, bad := range map[string][]byte{
		"not a Phonefleet":  nil,
		"`fleetd backup`":   zipped("some other file\n"),
		"give a file":       []byte(text),
		"upgrade fleetd":    zipped(strings.Replace(text, `"format":1`, `"format":2`, 1)),
		"cut short":         zipped(strings.Join(lines[:len(lines)-2], "")),
		"more follows":      zipped(text + text),
		"could not finish ": zipped(lines[0] + string(must(json.Marshal(line{End: &end{Error: "no space"}}))(t))),
	} {
		if _, err := Check(bytes.NewReader(bad)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a refusal with %q", err, words)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		const gzipHeader = 10 // its time and system are not checked, and mean nothing
		at, bad := rapid.IntRange(gzipHeader, len(file)-1).Draw(t, "at"), bytes.Clone(file)
		if bad[at] ^= 0xff; rapid.Bool().Draw(t, "cut") {
			bad = bad[:at]
		}
		if _, err := Check(bytes.NewReader(bad)); err == nil {
			if same, _ := gzip.NewReader(bytes.NewReader(bad)); string(firstOf(io.ReadAll(same))) != text {
				t.Fatal("a damaged backup passed")
			}
		}
	})
}

func firstOf[T any](value T, _ error) T { return value }

func TestARestoreThatWasCutShortIsRefusedAndCanBeRepeated(t *testing.T) {
	stores, live := newFleet(t)
	ok(t, addEnded(t.Context(), stores, "task-1", nil))
	file, conn := backUp(t, stores), natstest.Start(t)()
	if _, err := Restore(t.Context(), live, bytes.NewReader(file)); !errors.Is(err, ErrNotEmpty) {
		t.Errorf("a restore over a fleet gives %v", err)
	}
	must(stores.Task(t.Context(), "task-1"))(t)
	if _, err := Restore(t.Context(), conn, bytes.NewReader(file[:len(file)-20])); err == nil || CheckFinished(t.Context(), conn) == nil {
		t.Fatalf("half a restore gives %v, or could be started on", err)
	}
	must(Restore(t.Context(), conn, bytes.NewReader(file)))(t)
	ok(t, CheckFinished(t.Context(), conn))
}

// BenchmarkBackup copies tasks that each have a screen of 200 kB that does not compress.
func BenchmarkBackup(b *testing.B) {
	const tasks, size = 200, 200 << 10
	stores, _ := newFleet(b)
	screen := make([]byte, size)
	for i := range tasks {
		_, _ = rand.Read(screen)
		ok(b, addEnded(b.Context(), stores, fmt.Sprint("task-", i), screen))
	}
	file := backUp(b, stores)
	for name, work := range map[string]func(*testing.B){"write": func(b *testing.B) { backUp(b, stores) }, "restore": func(b *testing.B) { restored(b, file) }} {
		b.Run(name, func(b *testing.B) {
			for b.SetBytes(tasks * size); b.Loop(); {
				work(b)
			}
		})
	}
}
