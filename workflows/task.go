// Package workflows holds Phonefleet's Temporal workflows. They are
// deterministic and thin: they order activities and wait. A change to the
// commands that one issues must go behind workflow.GetVersion.
package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// maxPhones is how many phones a task may lose before it gives up.
	maxPhones = 3
	// restartableHistory leaves room, within Temporal's 51,200 events, for one more attempt of task.MaxSteps.
	restartableHistory = 30_000
)

// Register adds the workflows to the server's worker.
func Register(registry worker.WorkflowRegistry) {
	registry.RegisterWorkflowWithOptions(runTask, workflow.RegisterOptions{Name: task.WorkflowName})
	registry.RegisterWorkflowWithOptions(runSuite, workflow.RegisterOptions{Name: task.RunWorkflowName})
	registry.RegisterWorkflowWithOptions(runTimer, workflow.RegisterOptions{Name: task.TimerWorkflow})
}

// A taskRun is the state of one task workflow.
type taskRun struct {
	spec       task.Spec
	call       task.Call
	timeLeft   time.Duration
	askedAt    time.Time // zero unless the clock stands still, for a person or an install
	modelCalls int
	stretches  int
	pictures   map[string]string // this attempt's screenshots, by fingerprint
	replay     replaying
	losses     int
	lastLoss   string
	// spoilt are the lost phones that the task may have changed. Starting over on one would repeat actions there.
	spoilt []string
	// uncollected asks for this attempt's evidence, until that has been kept.
	uncollected *task.CollectInput
	salvaged    task.Collected
	// begun is this attempt's turn, once there may be something to tear down.
	begun    *task.DecideInput
	warnings []string // of set-up and tear-down
	// handedOver says that a person has the phone, whom no other phone would serve.
	handedOver bool
}

func runTask(ctx workflow.Context, in task.Input) (task.Result, error) {
	t := &taskRun{
		spec:     in.Spec,
		call:     task.Call{Task: in.Task, Attempt: in.Attempt, Trace: in.Trace, FirstRun: workflow.GetInfo(ctx).OriginalRunID},
		timeLeft: time.Duration(in.Spec.Timeout),
	}
	result, err := t.run(ctx)
	if temporal.IsCanceledError(err) {
		result = task.Result{Status: task.Cancelled}
	} else if err != nil {
		result = failed(failureOf(err))
	}
	result.ModelCalls = t.modelCalls
	result.Warnings = append(result.Warnings, t.warnings...)
	return t.finish(ctx, t.withSalvage(result))
}

// run leases phones until an attempt ends for a reason other than losing one.
func (t *taskRun) run(ctx workflow.Context) (task.Result, error) {
	for {
		if err := t.lease(ctx); err != nil {
			return task.Result{}, err
		}
		result, err := t.attempt(ctx)
		var lost *task.Failure
		if !errors.As(err, &lost) || lost.Reason != task.PhoneLost {
			return result, err
		}
		if t.handedOver {
			return result, task.Fail(task.DeviceUnavailable, "LEASE_LOST", "%s; look at `fleetctl devices`, then take a new lease", lost.Message)
		}
		if err := t.recoverFrom(ctx, lost); err != nil {
			return task.Result{}, err
		}
	}
}

// recoverFrom gives up a lost phone, and fails unless starting again is safe.
func (t *taskRun) recoverFrom(ctx workflow.Context, lost *task.Failure) error {
	// Only the journal knows whether an action went out, and only once the lease is revoked.
	effects, err := execute[task.Effects](ctx, task.ServerQueue, task.ReleaseActivity,
		"Give up "+t.call.Lease.Phone, task.ReleaseInput{Call: t.call, Reason: lost.Message})
	if err != nil {
		return err
	}
	if effects.OutsideEffects {
		return task.Fail(task.DeviceUnavailable, "LOST_AFTER_OUTSIDE_EFFECT",
			"%s. The task had already sent %s, so it was not restarted; check what that did before you submit it again",
			lost.Message, effects.OutsideAction)
	}
	if effects.ChangedPhone {
		t.spoilt = append(t.spoilt, t.call.Lease.Phone)
	}
	if t.losses, t.lastLoss = t.losses+1, lost.Message; t.losses == maxPhones || workflow.GetInfo(ctx).GetCurrentHistoryLength() > restartableHistory {
		return task.Fail(task.DeviceUnavailable, task.PhoneLost,
			"%s. The task has now lost a phone %d times; look at `fleetctl devices`, then submit it again", lost.Message, t.losses)
	}
	t.call.Attempt++
	t.call.Lease = task.Lease{}
	return t.show(ctx, task.Recovering)
}

// finish frees the phone, stores the result, and closes the workflow in the
// matching state, so that Temporal's own status is the task's.
func (t *taskRun) finish(ctx workflow.Context, result task.Result) (task.Result, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	t.holdOnFailure(ctx, result)
	if _, err := execute[struct{}](ctx, task.ServerQueue, task.FinishActivity,
		"Free the phone: "+string(result.Status), task.FinishInput{Call: t.call, Result: result}); err != nil {
		return result, err
	}
	if err := t.show(ctx, result.Status); err != nil {
		return result, err
	}
	switch result.Status {
	case task.Cancelled:
		return result, temporal.NewCanceledError()
	case task.Failed:
		return result, temporal.NewNonRetryableApplicationError(result.Failure.Message, string(result.Failure.Category), nil, result.Failure)
	default:
		return result, nil
	}
}

// show makes the task findable by phone and status in the Temporal UI.
func (t *taskRun) show(ctx workflow.Context, status task.Status) error {
	updates := []temporal.SearchAttributeUpdate{temporal.NewSearchAttributeKeyKeyword(task.StatusAttribute).ValueSet(string(status))}
	if phone := t.call.Lease.Phone; phone != "" {
		updates = append(updates, temporal.NewSearchAttributeKeyKeyword(task.PhoneAttribute).ValueSet(phone))
	}
	return workflow.UpsertTypedSearchAttributes(ctx, updates...)
}
