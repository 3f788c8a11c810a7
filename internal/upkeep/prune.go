package upkeep

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// KeepPruning applies the retention until ctx ends.
func (k *Keeper) KeepPruning(ctx context.Context) {
	retention := k.options.Retention
	for wait := time.Duration(0); retention > 0 && clock.Pause(ctx, wait); wait = min(max(retention/10, time.Second), time.Hour) {
		if _, err := k.Prune(ctx, time.Now().Add(-retention)); err != nil && ctx.Err() == nil {
			slog.Warn("old data could not be pruned, and will be again", "error", err)
		}
	}
}

// Prune deletes the tasks and runs that ended before a time, and all that only they needed. It may be cut short at any point.
func (k *Keeper) Prune(ctx context.Context, before time.Time) (pruned wire.Pruned, _ error) {
	give, err := k.takeTurn(ctx)
	if err != nil {
		return pruned, err
	}
	defer give()
	tasks, runs := k.options.Tasks, k.options.Runs
	expired := map[string]uint64{} // revisions
	for _, record := range runs.Records() {
		if record.Run.Status.Final() && record.Run.FinishedAt.Before(before) && !record.Announce {
			expired[record.Run.ID] = record.Revision
		}
	}
	needed := k.options.Needed()
	if err := tasks.Prune(ctx, before, func(id, runID string) bool {
		_, ofRun := runs.Record(runID)
		return ofRun && expired[runID] == 0 || slices.Contains(needed, id)
	}, func(ended task.Task) {
		k.options.Erase(ctx, ended.WorkflowID)
		pruned.Tasks++
	}); err != nil {
		return pruned, err
	}
	for _, id := range tasks.RunsWithTasks() { // an attempt may have ended after its run
		delete(expired, id)
	}
	if err := tasks.Store.CondemnRuns(ctx, expired, before); err != nil {
		return pruned, err
	}
	for id := range expired {
		k.options.Erase(ctx, id)
		if err := runs.Drop(ctx, id); err != nil {
			return pruned, err
		}
		pruned.Runs++
	}
	swept, err := tasks.Store.Sweep(ctx, before)
	if pruned.Artifacts, pruned.Builds, pruned.Files, pruned.Bytes = swept.Artifacts, swept.Builds, swept.Files, swept.Bytes; pruned != (wire.Pruned{}) {
		slog.Info("pruned old data", "runs", pruned.Runs, "tasks", pruned.Tasks, "builds", pruned.Builds, "bytes", pruned.Bytes)
	}
	if err == nil {
		_, err = k.Storage(ctx)
	}
	return pruned, err
}
