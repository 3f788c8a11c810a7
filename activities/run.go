package activities

import (
	"context"
	"log/slog"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/internal/running"
	"github.com/phonefleet/phonefleet/internal/task"
)

// RegisterRuns adds the activity that drives regression runs to the server's worker.
func RegisterRuns(registry worker.ActivityRegistry, runs *running.Runs) {
	registry.RegisterActivityWithOptions(func(ctx context.Context, in task.DriveInput) (task.Driven, error) {
		defer keepBeating(ctx)()
		driven, err := runs.Drive(ctx, in)
		if err != nil && ctx.Err() == nil {
			slog.Warn("a run was interrupted, and will go on", "run", in.Run, "error", err)
		}
		return driven, err
	}, activity.RegisterOptions{Name: task.DriveActivity})
}
