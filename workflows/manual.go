package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// handOver keeps a prepared phone for a person. What they do with it goes
// straight to its host, so a day of taps adds nothing to this history.
func (t *taskRun) handOver(ctx workflow.Context, prepared task.Prepared) (task.Result, error) {
	t.handedOver, t.askedAt = true, workflow.Now(ctx) // the lease has a clock of its own
	until, err := execute[time.Time](ctx, task.ServerQueue, task.HandOverActivity, "Hand over "+t.call.Lease.Phone, t.call)
	for err == nil && !until.IsZero() {
		wait := max(until.Sub(workflow.Now(ctx)), time.Second)
		if _, _, err = awaitSignal(ctx, task.ReleasedSignal, wait, "The lease expires", func(struct{}) bool { return true }); err == nil {
			until, err = execute[time.Time](ctx, task.ServerQueue, task.ExpireActivity, "End the lease, unless it was extended", t.call)
		}
	}
	return task.Result{Status: task.Succeeded, Answer: "The lease expired", Warnings: prepared.Warnings}, err
}

// holdOnFailure queues a manual lease that gets the phone next. The task's own lease
// still ends, so its verdict comes at once and nothing that it had begun can act later.
func (t *taskRun) holdOnFailure(ctx workflow.Context, result task.Result) {
	if t.spec.HoldOnFailure == 0 || result.Status != task.Failed || t.call.Lease.Phone == "" || result.Failure.Category == task.DeviceUnavailable {
		return
	}
	_, _ = execute[struct{}](ctx, task.ServerQueue, task.HoldActivity, "Keep "+t.call.Lease.Phone+" for a person", t.call) // the verdict stands without it
}
