package lifecycle

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Prune deletes the tasks that ended before a time, but for those that spare picks by their id and their run's.
// It tells dropped of each.
func (t *Tasks) Prune(ctx context.Context, before time.Time, spare func(id, runID string) bool, dropped func(task.Task)) error {
	var old []summary
	t.index.mu.Lock()
	for _, s := range t.index.all {
		if s.status.Final() && s.created.Before(before) {
			old = append(old, s)
		}
	}
	t.index.mu.Unlock()
	// Oldest first, which is the order of the disk's blocks.
	slices.SortFunc(old, func(a, b summary) int { return a.created.Compare(b.created) })
	old = slices.DeleteFunc(old, func(s summary) bool { return spare(s.id, s.run) })
	doomed := map[string]uint64{}
	for _, s := range old {
		if record, err := t.Store.Task(ctx, s.id); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		} else if err == nil && record.Task.Status.Final() && record.Task.FinishedAt.Before(before) {
			doomed[s.id] = record.Revision
		}
	}
	if err := t.Store.CondemnTasks(ctx, doomed, before); err != nil {
		return err
	}
	for _, s := range old {
		if err := t.drop(ctx, s.id, doomed[s.id], dropped); err != nil {
			return err
		}
	}
	return nil
}

// drop spares a task that is not at the condemned revision.
func (t *Tasks) drop(ctx context.Context, id string, condemned uint64, dropped func(task.Task)) error {
	defer t.lock(id)() // against a retry
	record, err := t.Store.Task(ctx, id)
	if ended := record.Task; err == nil {
		if record.Revision != condemned {
			return nil
		}
		dropped(ended) // while no new task can have the id
		err = t.Store.DropTask(ctx, id)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	t.index.mu.Lock()
	defer t.index.mu.Unlock()
	if t.index.all[id].revision <= record.Revision || err != nil {
		delete(t.index.all, id)
	}
	return nil
}

// RunsWithTasks returns the ids of the runs that have an attempt stored.
func (t *Tasks) RunsWithTasks() []string {
	runs := map[string]bool{}
	t.index.mu.Lock()
	defer t.index.mu.Unlock()
	for _, s := range t.index.all {
		runs[s.run] = true
	}
	return slices.Collect(maps.Keys(runs))
}
