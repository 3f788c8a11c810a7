package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// execute runs one activity. Every activity is safe to repeat, so outages are
// retried until the task's own clocks end them. What a retry cannot cure comes
// back as a *task.Failure.
func execute[Out any](ctx workflow.Context, queue, name, summary string, in interface{ Caller() task.Call }) (Out, error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           queue,
		Summary:             task.Summary(summary),
		StartToCloseTimeout: 2 * task.MaxWithin,
		HeartbeatTimeout:    task.HeartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{
			InitialInterval:        200 * time.Millisecond,
			MaximumInterval:        2 * time.Second,
			NonRetryableErrorTypes: []string{"PanicError"},
		},
	})
	if queue == task.ServerQueue {
		ctx = workflow.WithHeartbeatTimeout(ctx, task.ServerPatience)
	}
	if name == task.PrepareActivity {
		ctx = workflow.WithScheduleToCloseTimeout(workflow.WithStartToCloseTimeout(ctx, prepareLimit), prepareLimit)
	}
	if name == task.InstrumentActivity { // the task's own clock ends it
		ctx = workflow.WithStartToCloseTimeout(ctx, task.MaxTimeout)
	}
	var out Out
	err := workflow.ExecuteActivity(ctx, name, in).Get(ctx, &out)
	if err == nil || temporal.IsCanceledError(err) {
		return out, err
	}
	if name == task.PrepareActivity && temporal.IsTimeoutError(err) {
		return out, task.Fail(task.DeviceUnavailable, "PREPARE_TIMEOUT", "the phone was not ready within %s (%v); look at its host's log", prepareLimit, err)
	}
	return out, failureOf(err)
}

// failureOf finds the Failure in an error. An error without one is our bug.
func failureOf(err error) *task.Failure {
	var failure *task.Failure
	var applicationErr *temporal.ApplicationError
	if errors.As(err, &failure) || errors.As(err, &applicationErr) && applicationErr.Details(&failure) == nil && failure != nil {
		return failure
	}
	return task.Fail(task.AgentBug, "UNEXPECTED_ERROR", "%v. This is a bug in Phonefleet; please report it with the task's events", err)
}
