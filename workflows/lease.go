package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// lease joins the queue and waits for the allocator's grant.
func (t *taskRun) lease(ctx workflow.Context) error {
	if _, err := execute[struct{}](ctx, task.ServerQueue, task.LeaseActivity,
		"Queue for a phone", task.LeaseInput{Call: t.call, Avoid: t.spoilt, Loss: t.lastLoss}); err != nil {
		return err
	}
	lease, ok, err := awaitSignal(ctx, task.GrantedSignal, time.Duration(t.spec.QueueTimeout), "Queue timeout",
		func(lease task.Lease) bool { return lease.Attempt == t.call.Attempt })
	if err != nil {
		return err
	}
	if !ok {
		return task.Fail(task.DeviceUnavailable, task.QueueTimeout,
			"no matching phone came free within %s; attach one, widen --on or raise --queue-timeout", t.spec.QueueTimeout)
	}
	t.call.Lease = lease
	return t.show(ctx, task.Running)
}

// attempt pursues the goal on the leased phone, until that ends, the phone is
// lost or the task's time is up.
func (t *taskRun) attempt(ctx workflow.Context) (task.Result, error) {
	began := workflow.Now(ctx)
	defer func() { t.timeLeft -= workflow.Now(ctx).Sub(began) }()

	attemptCtx, interrupt := workflow.WithCancel(ctx)
	defer interrupt()
	var interruption *task.Failure
	workflow.Go(attemptCtx, func(ctx workflow.Context) {
		if interruption = t.awaitInterruption(ctx, began); interruption != nil {
			interrupt()
		}
	})

	result, err := t.pursue(attemptCtx)
	if err != nil && interruption != nil && ctx.Err() == nil {
		result, err = task.Result{}, interruption
	}
	interrupt()
	err = t.salvage(ctx, err)
	t.tearDown(ctx, err)
	return result, err
}

// awaitInterruption returns why an attempt must stop, or nil once ctx ends.
func (t *taskRun) awaitInterruption(ctx workflow.Context, began time.Time) *task.Failure {
	// whileAsking bounds the timers that a wait for a person adds to the history.
	const whileAsking = 10 * time.Second
	attempt, phone := t.call.Attempt, t.call.Lease.Phone
	for {
		left := t.timeLeft - workflow.Now(ctx).Sub(began)
		if !t.askedAt.IsZero() { // the clock stands still
			left = max(t.timeLeft-t.askedAt.Sub(began), whileAsking)
		}
		if left <= 0 {
			return task.Fail(task.Timeout, "TASK_TIMEOUT",
				"the task did not finish within %s on a phone; see `fleetctl events %s`, or raise --timeout", t.spec.Timeout, t.call.Task)
		}
		loss, lost, err := awaitSignal(ctx, task.LostSignal, left, "Task timeout", func(loss task.Loss) bool { return loss.Attempt == attempt })
		if err != nil {
			return nil
		}
		if lost {
			return task.Fail(task.DeviceUnavailable, task.PhoneLost, "%s was lost: %s", phone, loss.Reason)
		}
	}
}

// awaitSignal waits for a signal that is wanted. The allocator resends
// signals, so those of an earlier attempt are dropped.
func awaitSignal[T any](ctx workflow.Context, name string, timeout time.Duration, timerSummary string, wanted func(T) bool) (value T, ok bool, err error) {
	signals := workflow.GetSignalChannel(ctx, name)
	received := func() bool {
		for !ok && signals.ReceiveAsync(&value) {
			ok = wanted(value)
		}
		return ok
	}
	if received() {
		return value, true, nil
	}
	ctx, stopTimer := workflow.WithCancel(ctx)
	defer stopTimer()
	timer := workflow.NewTimerWithOptions(ctx, timeout, workflow.TimerOptions{Summary: timerSummary})
	for !received() && !timer.IsReady() {
		if err := workflow.Await(ctx, func() bool { return signals.Len() > 0 || timer.IsReady() }); err != nil {
			return value, false, err
		}
	}
	return value, ok, ctx.Err()
}
