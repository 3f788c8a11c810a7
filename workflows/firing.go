package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// missPatience is how long the webhook is tried for a missed run.
const missPatience = 24 * time.Hour

// RegisterSchedules adds the workflow that suites' schedules start to their worker.
func RegisterSchedules(registry worker.WorkflowRegistry) {
	registry.RegisterWorkflowWithOptions(runFiring, workflow.RegisterOptions{Name: task.FiringWorkflow})
}

// runFiring has no time limit, so that even a firing that is far too late is reported.
func runFiring(ctx workflow.Context, firing task.Firing) (fired task.Fired, err error) {
	if firing.Timer != "" {
		firing.Key = workflow.GetInfo(ctx).WorkflowExecution.ID // which holds the time, so a repeat is known as one
		firing.Due, _ = workflow.GetTypedSearchAttributes(ctx).GetTime(temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime"))
	}
	if firing.Due.IsZero() {
		firing.Due = workflow.GetInfo(ctx).WorkflowStartTime
	}
	options := workflow.ActivityOptions{StartToCloseTimeout: 10 * time.Minute, HeartbeatTimeout: task.HeartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: 5 * time.Second}}
	if err := workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), task.StartRunActivity, firing).Get(ctx, &fired); err != nil || fired.Missed == nil {
		return fired, err
	}
	options = workflow.ActivityOptions{StartToCloseTimeout: 15 * time.Second, ScheduleToCloseTimeout: missPatience,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: 5 * time.Minute}}
	return fired, workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), task.ReportMissActivity, *fired.Missed).Get(ctx, nil)
}
