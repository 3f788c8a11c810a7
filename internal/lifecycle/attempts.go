package lifecycle

import (
	"context"
	"errors"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// AcceptAttempt stores and starts a task of a run. Repeating it changes nothing.
func (t *Tasks) AcceptAttempt(ctx context.Context, id string, spec task.Spec, member task.Membership) error {
	if _, err := t.accept(ctx, store.Record{Task: task.Task{ID: id, Spec: spec, Run: &member}}); !errors.Is(err, store.ErrExists) {
		return err
	}
	return nil
}

// CancelAttempt is Cancel for a run.
func (t *Tasks) CancelAttempt(ctx context.Context, id string) error {
	_, err := t.Cancel(ctx, id)
	return err
}

// Attempt returns a task as it is stored.
func (t *Tasks) Attempt(ctx context.Context, id string) (task.Task, error) {
	record, err := t.Store.Task(ctx, id)
	return record.Task, err
}

// OnAttempt names the function that is told whenever a run's task changes its status. It must not block.
func (t *Tasks) OnAttempt(changed func(runID, taskID string)) {
	t.index.mu.Lock()
	defer t.index.mu.Unlock()
	t.index.onAttempt = changed
}
