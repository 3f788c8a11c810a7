package running

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/workflowstart"
)

const (
	reconcileInterval = 2 * time.Second
	// callTimeout bounds a call to Temporal that the reconciler will repeat if it fails.
	callTimeout = 10 * time.Second
)

func (r *Runs) keepReconciling(ctx context.Context) {
	for more := true; more; more = clock.Pause(ctx, reconcileInterval) {
		for _, record := range r.openRecords() {
			if err := r.reconcile(ctx, record); err != nil && ctx.Err() == nil {
				slog.Warn("a run could not be checked, and will be again", "run", record.Run.ID, "error", err)
			}
		}
	}
}

// reconcile starts a run's workflow if that is missing, and ends the run if its workflow has closed.
func (r *Runs) reconcile(ctx context.Context, record store.RunRecord) error {
	if err := r.haltIfSuperseded(ctx, record); err != nil {
		return err
	}
	if !record.Started {
		return r.start(ctx, record)
	}
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	described, err := r.options.Temporal.DescribeWorkflowExecution(callCtx, record.Run.ID, "")
	if _, deleted := errors.AsType[*serviceerror.NotFound](err); err != nil && !deleted {
		return err
	}
	switch status := described.GetWorkflowExecutionInfo().GetStatus(); status {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_PAUSED, enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		return nil
	case enums.WORKFLOW_EXECUTION_STATUS_TERMINATED, enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_UNSPECIFIED:
		return r.windUp(ctx, record.Run.ID, "when its workflow was terminated or deleted in Temporal")
	default:
		return r.windUp(ctx, record.Run.ID, fmt.Sprintf("when its workflow closed as %s. This is a bug in Phonefleet; please report it with the workflow's history", status))
	}
}

// windUp cancels a run that has no workflow, and drives it in the workflow's place.
func (r *Runs) windUp(ctx context.Context, id, note string) error {
	if err := r.Cancel(ctx, id, note); err != nil {
		return err
	}
	if _, open := r.find(id); open == nil || len(open.turn) > 0 {
		return nil
	}
	r.background.Go(func() {
		// A panic may be what closed the workflow, and it must not take the server along.
		defer func() {
			if cause := recover(); cause != nil {
				slog.Error("a run cannot be ended; please report this", "run", id, "panic", cause)
			}
		}()
		if _, err := r.Drive(ctx, task.DriveInput{Run: id}); err != nil && ctx.Err() == nil {
			slog.Warn("a run could not be ended, and will be again", "run", id, "error", err)
		}
	})
	return nil
}

func (r *Runs) haltIfSuperseded(ctx context.Context, record store.RunRecord) error {
	r.mu.Lock()
	newest, grouped := r.newest[record.Run.Group]
	r.mu.Unlock()
	if !grouped || newest.ID == record.Run.ID || record.Halt != "" {
		return nil
	}
	return r.Cancel(ctx, record.Run.ID, fmt.Sprintf("by %s, which is newer in the group %q", newest.ID, newest.Group))
}

func (r *Runs) start(ctx context.Context, record store.RunRecord) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	id := record.Run.ID
	err := workflowstart.Once(ctx, r.options.Temporal, client.StartWorkflowOptions{
		ID:                    id,
		TaskQueue:             r.options.Queue,
		StaticSummary:         task.Summary(record.Run.Suite),
		TypedSearchAttributes: temporal.NewSearchAttributes(temporal.NewSearchAttributeKeyKeyword(task.RunAttribute).ValueSet(id)),
	}, record.Run.CreatedAt, task.RunWorkflowName, task.DriveInput{Run: id})
	if err != nil {
		return err
	}
	return r.change(ctx, id, func(record *store.RunRecord) bool {
		record.Started = true
		return true
	})
}
