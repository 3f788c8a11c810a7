// Package running moves regression runs from accepted to final. The planner decides; this package stores
// what it decides before acting on it, so that a run can be rebuilt from the store at any moment.
package running

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
	"github.com/phonefleet/phonefleet/internal/webhook"
)

// Attempts carries out a run's tasks, as lifecycle.Tasks does.
type Attempts interface {
	// AcceptAttempt and CancelAttempt are safe to repeat.
	AcceptAttempt(ctx context.Context, id string, spec task.Spec, member task.Membership) error
	CancelAttempt(ctx context.Context, id string) error
	// Attempt returns store.ErrNotFound for one that was never accepted.
	Attempt(ctx context.Context, id string) (task.Task, error)
	OnAttempt(changed func(runID, taskID string))
}

// Options are what runs work with.
type Options struct {
	Store    *store.Store
	Attempts Attempts
	Pool     Pool
	Temporal client.Client
	// Queue is that of the worker which has the run's workflow and activity.
	Queue string
	// Stretch is how long one activity drives a run.
	Stretch time.Duration
	Webhook *webhook.Hook // may be nil
	// TemporalUI and TraceUI are those of a run.Run.
	TemporalUI, TraceUI string
}

// Runs is the only writer of runs. It is safe for concurrent use.
type Runs struct {
	options Options
	store   *store.Runs

	accepting sync.Mutex
	histories sync.Mutex

	mu      sync.Mutex
	records map[string]store.RunRecord
	open    map[string]*openRun
	newest  map[string]run.Run // of each concurrency group
	// unannounced holds the ended runs that the webhook has yet to hear of.
	unannounced map[string]*delivery

	ended      chan struct{} // wakes the announcer
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open loads the records of the stored runs, and starts reconciling.
func Open(ctx context.Context, options Options) (_ *Runs, err error) {
	r := &Runs{
		options: options, records: map[string]store.RunRecord{}, open: map[string]*openRun{},
		newest: map[string]run.Run{}, unannounced: map[string]*delivery{}, ended: make(chan struct{}, 1),
	}
	if r.store, err = options.Store.OpenRuns(ctx); err != nil {
		return nil, err
	}
	if err := r.store.Each(ctx, r.note); err != nil {
		return nil, err
	}
	options.Attempts.OnAttempt(func(runID, taskID string) {
		if _, open := r.find(runID); open != nil {
			open.hear(taskID)
		}
	})
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.background.Go(func() { r.keepReconciling(ctx) })
	r.background.Go(func() { r.keepAnnouncing(ctx) })
	return r, nil
}

// Close stops the background work. Open runs go on at the next Open.
func (r *Runs) Close() {
	r.stop()
	r.background.Wait()
}

// note takes in a record that has been read or written.
func (r *Runs) note(record store.RunRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id, group := record.Run.ID, record.Run.Group
	if record.Revision <= r.records[id].Revision {
		return
	}
	r.records[id] = record
	if group != "" && record.Run.CreatedAt.After(r.newest[group].CreatedAt) {
		r.newest[group] = record.Run
	}
	if !record.Announce {
		delete(r.unannounced, id)
	} else if r.unannounced[id] == nil {
		r.unannounced[id] = &delivery{}
		nudge(r.ended)
	}
	switch open := r.open[id]; {
	case open == nil && !record.Run.Status.Final():
		r.open[id] = newOpenRun(id)
	case open != nil && record.Run.Status.Final():
		delete(r.open, id)
	case open != nil:
		nudge(open.wake)
	}
}

func nudge(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// find returns a run's record, which is zero for an unknown id, and the run itself unless it has ended.
func (r *Runs) find(id string) (store.RunRecord, *openRun) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.records[id], r.open[id]
}

func (r *Runs) change(ctx context.Context, id string, change func(*store.RunRecord) bool) error {
	record, err := r.store.Change(ctx, id, change)
	if err == nil {
		r.note(record)
	}
	return err
}

// A Submission is a run that has passed every check.
type Submission struct {
	ID, RequestHash string
	Schedule        string
	Input           store.RunInput
}

// Accept stores a new run and starts it, and stops the earlier runs of its group. If the id is taken it returns store.ErrExists.
func (r *Runs) Accept(ctx context.Context, submitted Submission) error {
	// A client that hangs up must not leave a stored run that the reconciler does not know.
	ctx = context.WithoutCancel(ctx)
	record, err := r.create(ctx, submitted)
	if err != nil {
		return err
	}
	for _, other := range r.openRecords() {
		if other.Run.Group == record.Run.Group {
			err = errors.Join(err, r.haltIfSuperseded(ctx, other))
		}
	}
	if err := errors.Join(err, r.start(ctx, record)); err != nil {
		slog.Warn("a run's start is put off", "run", submitted.ID, "error", err)
	}
	return nil
}

func (r *Runs) create(ctx context.Context, submitted Submission) (store.RunRecord, error) {
	r.accepting.Lock()
	defer r.accepting.Unlock()
	spec := submitted.Input.Spec
	record, err := r.store.Create(ctx, store.RunRecord{
		Run: run.Run{
			ID: submitted.ID, Suite: spec.Name, Status: task.Queued, Builds: planner.Builds(spec), Group: spec.Group, Partial: spec.Partial,
			Schedule: submitted.Schedule, SubmittedBy: access.From(ctx).Name, CreatedAt: time.Now().UTC(),
		},
		RequestHash: submitted.RequestHash, SubmitSpan: telemetry.Traceparent(ctx),
	}, submitted.Input)
	if err != nil {
		// Either the id is taken, or the write landed and its acknowledgement did not.
		existing, readErr := r.store.Record(ctx, submitted.ID)
		if readErr != nil {
			return record, err
		}
		record, err = existing, store.ErrExists
	}
	r.note(record)
	return record, err
}

// Drop deletes a run that has ended. Its attempts must be gone, or a new run with its id would take their verdicts for its own.
func (r *Runs) Drop(ctx context.Context, id string) error {
	r.accepting.Lock()
	defer r.accepting.Unlock()
	if err := r.store.Drop(ctx, id); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if group := r.records[id].Run.Group; r.newest[group].ID == id {
		delete(r.newest, group)
	}
	delete(r.records, id)
	return nil
}

// Cancel asks a run to stop. note completes "the run was cancelled". A run that has ended is left as it is.
func (r *Runs) Cancel(ctx context.Context, id, note string) error {
	return r.halt(ctx, id, planner.Cancelled, note)
}

func (r *Runs) halt(ctx context.Context, id string, why planner.Halt, note string) error {
	return r.change(ctx, id, func(record *store.RunRecord) bool {
		if record.Run.Status.Final() || record.Halt != "" {
			return false
		}
		record.Halt, record.HaltNote = why, note
		return true
	})
}

func (r *Runs) openRecords() (records []store.RunRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range r.open {
		records = append(records, r.records[id])
	}
	return records
}

// Unfinished returns the ids of the runs that have not ended, sorted.
func (r *Runs) Unfinished() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.open))
}
