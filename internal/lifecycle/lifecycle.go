// Package lifecycle moves tasks from accepted to final. It keeps a task's
// stored record, its workflow and its place in the device pool in step, through
// any crash: the record is written first, and a reconciler makes the rest follow.
package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/streams"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
	"github.com/phonefleet/phonefleet/internal/workflowstart"
)

// callTimeout bounds a call to Temporal that the reconciler will repeat if it fails.
const callTimeout = 10 * time.Second

// Tasks is the only writer of task records.
type Tasks struct {
	Store *store.Store
	Pool  *devicepool.Pool

	temporal client.Client
	index    index
	since    time.Time     // when this process opened the tasks
	opened   chan struct{} // closed once Pool is set
	// changing keeps one task's events and record in the same order.
	changing [64]sync.Mutex
	seed     maphash.Seed

	stop       context.CancelFunc
	reconciler sync.WaitGroup
}

// Open loads the stored tasks, opens the device pool and starts reconciling.
func Open(ctx context.Context, conn *nats.Conn, temporalClient client.Client, grace time.Duration) (*Tasks, error) {
	stored, err := store.Open(ctx, conn)
	if err == nil {
		err = stored.Rebury(ctx)
	}
	if err != nil {
		return nil, err
	}
	t := &Tasks{Store: stored, temporal: temporalClient, opened: make(chan struct{}), seed: maphash.MakeSeed(), since: time.Now()}
	if err := stored.EachTask(ctx, t.index.note); err != nil {
		return nil, err
	}
	js, err := streams.Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	t.Pool, err = devicepool.Open(ctx, conn, devicepool.Options{JetStream: js, Grace: grace, Granted: t.granted, Lost: t.lost, AwaitClose: t.awaitClose})
	if err != nil {
		return nil, err
	}
	close(t.opened)
	ctx, t.stop = context.WithCancel(context.WithoutCancel(ctx))
	t.reconciler.Go(func() { t.keepReconciling(ctx) })
	return t, nil
}

// Close stops the background work. Open tasks go on at the next Open.
func (t *Tasks) Close() {
	t.stop()
	t.reconciler.Wait()
	t.Pool.Close()
}

func (t *Tasks) lock(id string) (unlock func()) {
	mutex := &t.changing[maphash.String(t.seed, id)%uint64(len(t.changing))]
	mutex.Lock()
	return mutex.Unlock
}

func (t *Tasks) change(ctx context.Context, id string, change func(*store.Record) bool) (store.Record, error) {
	record, err := t.Store.ChangeTask(ctx, id, change)
	if err == nil {
		t.index.note(record)
	}
	return record, err
}

// Accept stores a new task and starts it. If the id is taken it returns that task and store.ErrExists.
func (t *Tasks) Accept(ctx context.Context, id string, spec task.Spec, requestHash string) (store.Record, error) {
	return t.accept(ctx, store.Record{Task: task.Task{ID: id, Spec: spec}, RequestHash: requestHash})
}

func (t *Tasks) accept(ctx context.Context, record store.Record) (store.Record, error) {
	// A client that hangs up must not leave a stored task that the reconciler does not know.
	ctx = context.WithoutCancel(ctx)
	id, now := record.Task.ID, &record.Task
	record.SubmitSpan, record.FirstAttempt = telemetry.Traceparent(ctx), 1
	record.TaskSpan = telemetry.Reserve(record.SubmitSpan, id)
	now.Status, now.Attempt, now.WorkflowID = task.Queued, 1, id
	now.TraceID, now.CreatedAt, now.SubmittedBy = telemetry.TraceID(record.SubmitSpan), time.Now().UTC(), access.From(ctx).Name
	record, err := t.Store.CreateTask(ctx, record)
	if err != nil {
		// Either the id is taken, or the write landed and its acknowledgement did not.
		existing, readErr := t.Store.Task(ctx, id)
		if readErr != nil {
			return store.Record{}, err
		}
		t.index.note(existing)
		return existing, store.ErrExists
	}
	t.index.note(record)
	telemetry.TasksSubmitted.Inc()
	return t.startSoon(ctx, record), nil
}

// startSoon starts a stored task, or leaves that to the reconciler.
func (t *Tasks) startSoon(ctx context.Context, record store.Record) store.Record {
	if err := t.start(ctx, record); err != nil {
		slog.Warn("a task's start is put off", "task", record.Task.ID, "error", err)
	}
	return record
}

func (t *Tasks) start(ctx context.Context, record store.Record) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	queued := task.Event{Type: task.TaskQueued, Attempt: record.FirstAttempt, Message: "Queued: " + record.Task.Spec.Title()}
	if record.Retries > 0 {
		queued.Type, queued.Message = task.TaskRetryQueued, fmt.Sprintf("Queued again (retry %d)", record.Retries)
	}
	if err := t.Store.AddEvent(ctx, record.Task.ID, queued); err != nil {
		return err
	}
	attributes := []temporal.SearchAttributeUpdate{temporal.NewSearchAttributeKeyKeyword(task.StatusAttribute).ValueSet(string(task.Queued))}
	if member := record.Task.Run; member != nil {
		attributes = append(attributes, temporal.NewSearchAttributeKeyKeyword(task.RunAttribute).ValueSet(member.Run))
	}
	err := workflowstart.Once(ctx, t.temporal, client.StartWorkflowOptions{
		ID:                    record.Task.WorkflowID,
		TaskQueue:             task.ServerQueue,
		WorkflowTaskTimeout:   task.ServerPatience,
		StaticSummary:         task.Summary(record.Task.Spec.Title()),
		TypedSearchAttributes: temporal.NewSearchAttributes(attributes...),
	}, record.Task.CreatedAt, task.WorkflowName, task.Input{Task: record.Task.ID, Attempt: record.FirstAttempt, Spec: record.Task.Spec, Trace: record.TaskSpan})
	if err != nil {
		return err
	}
	_, err = t.change(ctx, record.Task.ID, func(now *store.Record) bool {
		now.Started = now.Started || now.Task.WorkflowID == record.Task.WorkflowID
		return true
	})
	return err
}

// Cancel asks a task to stop, and returns it. A task that has ended is left as it is.
func (t *Tasks) Cancel(ctx context.Context, id string) (store.Record, error) {
	unlock := t.lock(id)
	record, err := t.change(ctx, id, func(record *store.Record) bool {
		if record.Task.Status.Final() {
			return false
		}
		record.Task.CancelRequested = true
		return true
	})
	if err == nil && !record.Task.Status.Final() {
		err = t.Store.AddEvent(ctx, id, task.Event{Type: task.CancellationRequested, Attempt: record.FirstAttempt, Message: "Cancellation requested"})
	}
	unlock()
	if err == nil {
		t.reconcile(ctx, id)
	}
	return record, err
}

// Retry runs an ended task again under a new workflow, unless refuse gives a reason not to.
func (t *Tasks) Retry(ctx context.Context, id string, refuse func(task.Task) error) (store.Record, error) {
	ctx = context.WithoutCancel(ctx)
	var refusal error
	unlock := t.lock(id)
	record, err := t.change(ctx, id, func(record *store.Record) bool {
		before := record.Task
		if refusal = refuse(before); refusal != nil {
			return false
		}
		record.Retries++
		record.Task = task.Task{
			ID: id, Status: task.Queued, Attempt: before.Attempt + 1, Spec: before.Spec,
			WorkflowID: fmt.Sprintf("%s-retry-%d", id, record.Retries), TraceID: before.TraceID, CreatedAt: before.CreatedAt, Replies: before.Replies,
			SubmittedBy: before.SubmittedBy,
		}
		record.TaskSpan = telemetry.Reserve(record.SubmitSpan, record.Task.WorkflowID)
		record.FirstAttempt, record.Started, record.Screenshot, record.Transcript, record.Asked = record.Task.Attempt, false, "", "", nil
		return true
	})
	unlock()
	if err := errors.Join(err, refusal); err != nil {
		return store.Record{}, err
	}
	return t.startSoon(ctx, record), nil
}

// Progress notes how far an attempt has come.
func (t *Tasks) Progress(ctx context.Context, call task.Call, steps, modelCalls int, goal task.Progress, last store.Entry) error {
	_, err := t.change(ctx, call.Task, func(record *store.Record) bool {
		now := &record.Task
		if now.Status.Final() || now.Attempt != call.Attempt || now.Steps > steps {
			return false
		}
		now.Steps, now.ModelCalls, now.Progress = steps, modelCalls, goal
		if last.Summary != "" {
			now.Effects = last.AddTo(now.Effects)
		}
		return true
	})
	return err
}

// SetRiskWords tells a task's host what the operator counts as risky.
func (t *Tasks) SetRiskWords(ctx context.Context, id string, words map[task.Risk][]string) error {
	_, err := t.change(ctx, id, func(record *store.Record) bool {
		record.RiskWords = words
		return true
	})
	return err
}
