package activities

import (
	"context"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/webhook"
)

// RegisterSchedules adds the activities of suites' schedules to their worker. The hook may be nil.
func RegisterSchedules(registry worker.ActivityRegistry, fire func(context.Context, task.Firing) (task.Fired, error), hook *webhook.Hook) {
	registry.RegisterActivityWithOptions(func(ctx context.Context, firing task.Firing) (task.Fired, error) {
		defer keepBeating(ctx)()
		fired, err := fire(ctx, firing)
		if err == nil && fired.Queued { // waiting by retries adds nothing to the history
			err = temporal.NewApplicationErrorWithOptions("the schedule's earlier run has not ended", "QUEUED",
				temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
		}
		return fired, err
	}, activity.RegisterOptions{Name: task.StartRunActivity})
	registry.RegisterActivityWithOptions(func(ctx context.Context, missed task.Miss) error {
		if hook == nil {
			return nil
		}
		return hook.SendMiss(ctx, missed)
	}, activity.RegisterOptions{Name: task.ReportMissActivity})
}
