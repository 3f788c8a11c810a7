// Package workflowstart starts the one workflow of a task or a run, and erases it when that is pruned.
package workflowstart

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
)

// Once starts a workflow unless that has been done since its owner was accepted. One that had
// closed by then is of an earlier owner with the same idempotency key, which has been pruned.
func Once[In any](ctx context.Context, temporal client.Client, options client.StartWorkflowOptions, accepted time.Time, workflow string, in In) error {
	options.WorkflowExecutionErrorWhenAlreadyStarted = true
	start := func(reuse enums.WorkflowIdReusePolicy) (taken bool, err error) {
		options.WorkflowIDReusePolicy = reuse
		_, err = temporal.ExecuteWorkflow(ctx, options, workflow, in)
		if _, taken = errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); taken {
			err = nil
		}
		return taken, err
	}
	if taken, err := start(enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE); !taken {
		return err
	}
	described, err := temporal.DescribeWorkflowExecution(ctx, options.ID, "")
	if closed := described.GetWorkflowExecutionInfo().GetCloseTime(); closed != nil && closed.AsTime().Before(accepted) {
		_, err = start(enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE)
	}
	return err
}

// Erase deletes a closed workflow's history. If that fails, Temporal's own retention does it later.
func Erase(ctx context.Context, temporal client.Client, namespace, id string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if _, err := temporal.WorkflowService().DeleteWorkflowExecution(ctx, &workflowservice.DeleteWorkflowExecutionRequest{
		Namespace: namespace, WorkflowExecution: &common.WorkflowExecution{WorkflowId: id},
	}); err != nil {
		slog.Debug("a workflow's history was not deleted", "workflow", id, "error", err)
	}
}
