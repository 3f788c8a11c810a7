package activities

import (
	"context"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/task"
)

// ServerOptions are what the server's activities work with.
type ServerOptions struct {
	Tasks     *lifecycle.Tasks
	Providers map[string]adapters.Decider
}

type server ServerOptions

// RegisterServer adds the activities that touch no phone to the server's worker.
func RegisterServer(registry worker.ActivityRegistry, options ServerOptions) {
	s := server(options)
	register(registry, task.LeaseActivity, s.lease)
	register(registry, task.DecideActivity, s.decide)
	register(registry, task.ReleaseActivity, s.release)
	register(registry, task.FinishActivity, s.finish)
}

func (s server) lease(ctx context.Context, in task.LeaseInput) (struct{}, error) {
	workflow := activity.GetInfo(ctx).WorkflowExecution
	return struct{}{}, s.Tasks.Enqueue(ctx, workflow.ID, workflow.RunID, in)
}

func (s server) release(ctx context.Context, in task.ReleaseInput) (task.Effects, error) {
	return s.Tasks.Release(ctx, activity.GetInfo(ctx).WorkflowExecution.ID, in)
}

func (s server) finish(ctx context.Context, in task.FinishInput) (struct{}, error) {
	return struct{}{}, s.Tasks.End(ctx, in.Task, activity.GetInfo(ctx).WorkflowExecution.ID, in.Result)
}
