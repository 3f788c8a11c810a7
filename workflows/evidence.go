package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// The time on the phone for the evidence of a task that was cut short. Whoever cancels wants the phone back.
	salvageTime      = 10 * time.Second
	hastySalvageTime = 900 * time.Millisecond
	// salvageSlack is for reaching the host and storing what it found.
	salvageSlack = 500 * time.Millisecond
	// hostPatience keeps a dead host from using up all of salvageTime.
	hostPatience = 2 * time.Second
)

// collect keeps the evidence of work that reached its verdict, and looks for crashes.
func (t *taskRun) collect(ctx workflow.Context, result task.Result) (task.Collected, error) {
	in := *t.uncollected
	in.Failed = result.Status != task.Succeeded
	collected, err := execute[task.Collected](ctx, t.phoneQueue(), task.CollectActivity, "Keep the last screen and look for crashes", in)
	if err == nil {
		t.uncollected = nil
	}
	if t.spec.Instrumentation != nil && result.Failure != nil && result.Failure.Category == task.AppCrashed {
		collected.Crash = nil // the runner's account names the test
	}
	return collected, err
}

// salvage keeps what evidence it quickly can of an attempt that ended with cause before its own was
// collected. It returns the crash of the app if there was one, and otherwise cause.
func (t *taskRun) salvage(ctx workflow.Context, cause error) error {
	in := t.uncollected
	t.uncollected = nil
	failure, hasFailed := errors.AsType[*task.Failure](cause)
	if in == nil || hasFailed && failure.Reason == task.PhoneLost {
		return cause
	}
	in.Failed, in.Within = true, task.Duration(salvageTime)
	if ctx.Err() != nil {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		in.Within = task.Duration(hastySalvageTime)
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:              t.phoneQueue(),
		Summary:                "Keep what evidence is left",
		ScheduleToStartTimeout: hostPatience,
		ScheduleToCloseTimeout: time.Duration(in.Within) + salvageSlack,
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	if err := workflow.ExecuteActivity(ctx, task.CollectActivity, *in).Get(ctx, &t.salvaged); err != nil {
		t.salvaged.Warnings = []string{"evidence may be missing, because the phone gave none in time as the task ended"}
	}
	crash := t.salvaged.Crash
	switch {
	case crash == nil:
		return cause
	case hasFailed:
		crash.Message += ". The task then ended with " + failure.Error()
	case cause != nil:
		crash.Message += ". The task was then cancelled"
	}
	return crash
}

// withSalvage adds what salvage found to the task's result.
func (t *taskRun) withSalvage(result task.Result) task.Result {
	if t.salvaged.Screenshot != "" {
		result.Screenshot = t.salvaged.Screenshot
	}
	if result.Tests == nil {
		result.Tests = t.salvaged.Tests
	}
	result.Warnings = append(result.Warnings, t.salvaged.Warnings...)
	return result
}
