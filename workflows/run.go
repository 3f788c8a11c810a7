package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// runHistory is the number of events after which a run continues as new.
const runHistory = 500

// runSuite orders stretches until the run has ended. It holds no state, so its history does not grow with the run's size.
func runSuite(ctx workflow.Context, in task.DriveInput) (task.Driven, error) {
	for {
		driven, err := drive(ctx, in)
		switch {
		case err == nil && driven.Status.Final():
			return closeRun(ctx, driven)
		case ctx.Err() != nil: // the attempts must still be cancelled, and the cases judged
			ctx, _ = workflow.NewDisconnectedContext(ctx)
			in.Cancel = true
		case err != nil:
			return driven, err
		case workflow.GetInfo(ctx).GetCurrentHistoryLength() > runHistory:
			return driven, workflow.NewContinueAsNewError(ctx, task.RunWorkflowName, in)
		}
	}
}

func drive(ctx workflow.Context, in task.DriveInput) (driven task.Driven, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		Summary:             "Start attempts as phones come free",
		StartToCloseTimeout: time.Hour,
		HeartbeatTimeout:    task.HeartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval:        200 * time.Millisecond,
			MaximumInterval:        2 * time.Second,
			NonRetryableErrorTypes: []string{"PanicError"},
		},
	})
	err = workflow.ExecuteActivity(ctx, task.DriveActivity, in).Get(ctx, &driven)
	return driven, err
}

// closeRun makes Temporal's own status the run's.
func closeRun(ctx workflow.Context, driven task.Driven) (task.Driven, error) {
	if err := workflow.UpsertTypedSearchAttributes(ctx, temporal.NewSearchAttributeKeyKeyword(task.StatusAttribute).ValueSet(string(driven.Status))); err != nil {
		return driven, err
	}
	switch driven.Status {
	case task.Cancelled:
		return driven, temporal.NewCanceledError(driven)
	case task.Failed:
		return driven, temporal.NewNonRetryableApplicationError(driven.Summary, "RUN_FAILED", nil)
	default:
		return driven, nil
	}
}
