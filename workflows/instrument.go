package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/internal/task"
)

// runTests is the labour of an instrumentation, which is one step.
func (t *taskRun) runTests(ctx workflow.Context, turn *task.DecideInput) (task.Result, error) {
	turn.Step++
	return execute[task.Result](ctx, t.phoneQueue(), task.InstrumentActivity, t.spec.Title(), turn.Call)
}
