package activities

import (
	"context"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/triggering"
)

// registerTimers is not wrapped as the others are, since a tick belongs to no task.
func registerTimers(registry worker.ActivityRegistry, keeper *triggering.Keeper) {
	registry.RegisterActivityWithOptions(func(ctx context.Context, tick task.Tick) error {
		// A schedule puts the tick's time in its workflow's id, so a repeat is known as one.
		return keeper.Tick(ctx, tick.Enabling, activity.GetInfo(ctx).WorkflowExecution.ID)
	}, activity.RegisterOptions{Name: task.FireActivity})
}

// watchForTriggers is the host's whole part in triggers.
func (h *host) watchForTriggers(ctx context.Context) {
	triggering.Watch(ctx, h.Backends.NATS, h.Config.HostName, func(id string) triggering.Phone {
		p := h.phone(id)
		return triggering.Phone{Device: p.device, Mask: p.mask}
	})
}

// mask hides in an event's fields the secrets that this worker knows.
func (p *phone) mask(ctx context.Context, fields map[string]string) error {
	if err := p.take(ctx); err != nil {
		return err
	}
	defer p.give()
	for name, text := range fields {
		fields[name] = p.secrets.redactor.Text(text)
	}
	return nil
}
