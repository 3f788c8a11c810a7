package lifecycle

import (
	"context"
	"log/slog"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// The reconciler takes the open tasks in turn, at a rate that leaves Temporal its capacity.
const (
	reconcileInterval = 2 * time.Second
	reconcileBatch    = 50
)

func (t *Tasks) keepReconciling(ctx context.Context) {
	tick := time.NewTicker(reconcileInterval)
	defer tick.Stop()
	var waiting []string
	for {
		if len(waiting) == 0 {
			waiting = t.index.openIDs()
		}
		batch := min(len(waiting), reconcileBatch)
		for _, id := range waiting[:batch] {
			t.reconcile(ctx, id)
		}
		waiting = waiting[batch:]
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

// reconcile brings one task's workflow in line with its record, or the reverse if the workflow has closed.
func (t *Tasks) reconcile(ctx context.Context, id string) {
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	record, err := t.Store.Task(callCtx, id)
	if err == nil {
		t.index.note(record)
		err = t.align(callCtx, record)
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("a task could not be checked, and will be again", "task", id, "error", err)
	}
}

func (t *Tasks) align(ctx context.Context, record store.Record) error {
	id, workflowID := record.Task.ID, record.Task.WorkflowID
	if record.Task.Status.Final() {
		return nil
	}
	if !record.Started {
		if err := t.start(ctx, record); err != nil {
			return err
		}
	}
	status := enums.WORKFLOW_EXECUTION_STATUS_UNSPECIFIED
	if described, err := t.temporal.DescribeWorkflowExecution(ctx, workflowID, ""); err == nil {
		status = described.GetWorkflowExecutionInfo().GetStatus()
	} else if !isNotFound(err) {
		return err
	}
	switch status {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_PAUSED:
		if record.Task.CancelRequested {
			if err := t.temporal.CancelWorkflow(ctx, workflowID, ""); !isNotFound(err) {
				return err
			}
		} else if asked := record.Asked; asked != nil && asked.Reply != nil && !asked.Heard {
			return t.signal(ctx, devicepool.Ticket{Workflow: workflowID}, task.RepliedSignal, asked.Question.ID)
		}
		return nil
	case enums.WORKFLOW_EXECUTION_STATUS_TERMINATED, enums.WORKFLOW_EXECUTION_STATUS_CANCELED, enums.WORKFLOW_EXECUTION_STATUS_UNSPECIFIED:
		return t.End(ctx, id, workflowID, task.Result{Status: task.Cancelled, Warnings: []string{"its workflow was terminated or deleted in Temporal"}})
	default: // End leaves the task alone if the workflow stored its result, as it should have
		return t.End(ctx, id, workflowID, task.Result{Status: task.Failed, Failure: task.Fail(task.AgentBug, "WORKFLOW_CLOSED",
			"the workflow closed as %s without a result. This is a bug in Phonefleet; please report it with the workflow's history", status)})
	}
}
