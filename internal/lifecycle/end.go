package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
)

// End frees a workflow's phone and makes its result the task's. Repeating it changes nothing.
func (t *Tasks) End(ctx context.Context, id, workflowID string, result task.Result) error {
	defer t.lock(id)()
	waitedFor := t.Pool.Explain(workflowID)
	if err := t.Pool.Release(ctx, workflowID, math.MaxInt); err != nil {
		return err
	}
	record, err := t.Store.Task(ctx, id)
	if err != nil || record.Task.Status.Final() || record.Task.WorkflowID != workflowID {
		return err
	}
	// Now that the lease is revoked, the journal holds every action that could reach the phone.
	effects, doubts, err := t.effects(ctx, id)
	if err != nil {
		return err
	}
	result.Warnings = append(result.Warnings, doubts...)
	if result.Failure != nil {
		failure := t.blame(*result.Failure, record.Task, waitedFor)
		failure.Recoverable = failure.Recoverable && (!effects.OutsideEffects || effects.OnlySignedIn)
		result.Failure = &failure
	}
	if err := t.Store.AddEvent(ctx, id, finalEvent(record.Task, result)); err != nil {
		return err
	}
	record, err = t.change(ctx, id, func(record *store.Record) bool {
		now := &record.Task
		now.Status, now.Verified, now.Answer, now.Failure = result.Status, result.Verified, result.Answer, result.Failure
		now.Evidence, now.Warnings, now.Effects = result.Evidence, result.Warnings, effects
		now.Screenshot, record.Screenshot = result.Screenshot != "", result.Screenshot
		now.Trials, now.Tests, record.Transcript = result.Trials, result.Tests, result.Transcript
		now.Replayed, now.Recordings, now.Repair = result.Replayed, result.Recordings, result.Repair
		now.Subtasks, now.Question, record.Asked = result.Subtasks, nil, nil
		now.Steps, now.ModelCalls = max(now.Steps, result.Steps), max(now.ModelCalls, result.ModelCalls)
		now.FinishedAt = time.Now().UTC()
		return true
	})
	if err == nil {
		t.report(ctx, record)
	}
	return err
}

// Abandon cancels a task and ends it at once, so that it cannot act again.
func (t *Tasks) Abandon(ctx context.Context, id string) error {
	record, err := t.Cancel(ctx, id)
	if err != nil {
		return err
	}
	return t.End(ctx, id, record.Task.WorkflowID, task.Result{Status: task.Cancelled})
}

// blame keeps an outage of the fleet from reading as a slow app. waitedFor is what the pool last said of the task.
func (t *Tasks) blame(failure task.Failure, ended task.Task, waitedFor string) task.Failure {
	switch {
	case failure.Reason == task.QueueTimeout && waitedFor != "":
		failure.Message += " (" + waitedFor + ")"
	case failure.Category != task.Timeout:
	case ended.StartedAt.Before(t.since):
		return *task.Fail(task.BackendUnavailable, "TIMEOUT_IN_OUTAGE", "the task's %s ran out, and fleetd was down for a part of them; submit it again", ended.Spec.Timeout)
	case waitedFor != "":
		return *task.Fail(task.DeviceUnavailable, "TIMEOUT_IN_OUTAGE", "the task's %s ran out while %s", ended.Spec.Timeout, waitedFor)
	}
	return failure
}

// effects reads the journal. doubts name the risky actions whose outcome nobody knows.
func (t *Tasks) effects(ctx context.Context, id string) (effects task.Effects, doubts []string, err error) {
	entries, err := t.Store.Journal(ctx, id)
	for _, entry := range entries {
		effects = entry.AddTo(effects)
		if entry.HasOutsideEffects() && entry.Unsettled() {
			doubts = append(doubts, fmt.Sprintf("%s was sent without an answer and may have happened; check its effect", entry))
		}
	}
	return effects, doubts, err
}

func finalEvent(before task.Task, result task.Result) task.Event {
	event := task.Event{Type: task.TaskCancelled, Attempt: before.Attempt, Device: before.Device, Message: "Cancelled"}
	switch {
	case result.Failure != nil:
		event.Type, event.Message = task.TaskFailed, "Failed: "+result.Failure.Error()
	case result.Status == task.Succeeded:
		event.Type, event.Message = task.TaskSucceeded, "Succeeded"
	}
	return event
}

func (t *Tasks) report(ctx context.Context, record store.Record) {
	ended := record.Task
	category := cmp.Or(ended.Failure, &task.Failure{}).Category
	slog.Info("task ended", "task", ended.ID, "status", ended.Status, "category", category, "phone", ended.Device, "trace_id", ended.TraceID)
	telemetry.TasksFinished.WithLabelValues(string(ended.Status), string(category)).Inc()
	if !ended.StartedAt.IsZero() {
		telemetry.TaskSeconds.Observe(ended.FinishedAt.Sub(ended.StartedAt).Seconds())
	}
	events, err := t.Store.Events(ctx, ended.ID)
	if err != nil {
		slog.Warn("a task's trace lacks its steps", "task", ended.ID, "error", err)
	}
	writeSpans(record, events)
}
