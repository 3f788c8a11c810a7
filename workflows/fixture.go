package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// prepareLimit covers a large build that waits its turn behind a whole rack.
	prepareLimit = time.Hour
	// A tear-down has time of its own, and less of it once the task was cancelled or its time was up.
	teardownLimit      = 5 * time.Minute
	hastyTeardownLimit = 30 * time.Second
)

// A labour is a task's own work. It leaves turn at the last step and screen.
type labour = func(workflow.Context, *task.DecideInput) (task.Result, error)

// prepare does not count installing as the task's time, or the first case on each phone would time out for it.
func (t *taskRun) prepare(ctx workflow.Context, in task.PrepareInput) (task.Prepared, error) {
	in.Reset, in.Settings, in.InstallOnly = t.spec.Reset, t.spec.Settings, t.spec.InstallOnly
	if len(in.Install) > 0 {
		t.askedAt = workflow.Now(ctx)
		defer func() { t.timeLeft, t.askedAt = t.timeLeft+workflow.Now(ctx).Sub(t.askedAt), time.Time{} }()
	}
	return execute[task.Prepared](ctx, t.phoneQueue(), task.PrepareActivity, "Prepare "+t.call.Lease.Phone, in)
}

// afterSetup does the work only if the set-up succeeds. What the set-up checked is no evidence for the task.
func (t *taskRun) afterSetup(ctx workflow.Context, turn *task.DecideInput, work labour) (task.Result, error) {
	if t.begun = turn; t.spec.Setup == nil {
		return work(ctx, turn)
	}
	setup, err := t.runFlow(ctx, turn, task.FlowInput{Flow: t.spec.Setup.SHA256, Branch: task.SetupFlow, Strict: t.spec.Strict})
	if err != nil {
		return task.Result{}, err
	}
	t.warnAbout("set-up", setup.Warnings)
	if failure := setup.Failure; failure != nil {
		failure.Message = fmt.Sprintf("the set-up failed (%s), so the task itself did not run: %s", failure.Reason, failure.Message)
		if failure.Fault == task.AppFault && failure.Reason != task.PersonNeeded {
			failure.Reason = task.SetupFailed
		}
		return failed(failure), nil
	}
	screen, err := execute[task.Sight](ctx, t.phoneQueue(), task.ObserveActivity, "Read the screen after the set-up", t.call)
	if err != nil {
		return task.Result{}, err
	}
	*turn = task.DecideInput{Call: turn.Call, Screen: screen, Profile: turn.Profile, StepsBefore: turn.Step}
	return work(ctx, turn)
}

// tearDown follows an attempt that ended with cause, if that got as far as its set-up. It can only add warnings.
func (t *taskRun) tearDown(ctx workflow.Context, cause error) {
	turn, limit := t.begun, teardownLimit
	if t.begun = nil; t.spec.Teardown == nil || turn == nil {
		return
	}
	if lost, ok := errors.AsType[*task.Failure](cause); ok && lost.Reason == task.PhoneLost {
		t.warnAbout("tear-down", []string{"it did not run on " + t.call.Lease.Phone + ", which was lost"})
		return
	}
	if cause != nil || ctx.Err() != nil {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		limit = hastyTeardownLimit
	}
	ctx, stop := workflow.WithCancel(ctx)
	defer stop()
	attempt := t.call.Attempt
	workflow.Go(ctx, func(ctx workflow.Context) {
		_, _, _ = awaitSignal(ctx, task.LostSignal, limit, "Tear-down timeout", func(loss task.Loss) bool { return loss.Attempt == attempt })
		stop()
	})
	result, err := t.runFlow(ctx, turn, task.FlowInput{Flow: t.spec.Teardown.SHA256, Branch: task.TeardownFlow})
	switch {
	case err != nil && ctx.Err() != nil:
		result.Warnings = []string{fmt.Sprintf("it was cut short by a cancellation, the loss of the phone or its limit of %s", limit)}
	case err != nil || result.Failure != nil:
		result.Warnings = append(result.Warnings, "it failed: "+cmp.Or(result.Failure, failureOf(err)).Message)
	}
	t.warnAbout("tear-down", result.Warnings)
}

func (t *taskRun) warnAbout(part string, warnings []string) {
	for _, warning := range warnings {
		t.warnings = append(t.warnings, part+": "+warning)
	}
}

// installed is the result of a task that only installs.
func installed(prepared task.Prepared) task.Result {
	return task.Result{Status: task.Succeeded, Verified: !prepared.Unconfirmed, Answer: prepared.Installed, Warnings: prepared.Warnings}
}
