package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// runTimer reports one tick of a flow's timer. Its schedule limits how late that may be.
func runTimer(ctx workflow.Context, tick task.Tick) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 30 * time.Second,
		RetryPolicy:         &temporal.RetryPolicy{MaximumInterval: 10 * time.Second},
	})
	return workflow.ExecuteActivity(ctx, task.FireActivity, tick).Get(ctx, nil)
}
