package activities

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/task"
)

// take waits for the phone's turn.
func (p *phone) take(ctx context.Context) error {
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	select {
	case p.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *phone) give() { <-p.turn }

// An occupant is the activity that holds a phone's turn.
type occupant struct {
	call task.Call
	stop context.CancelFunc
}

// occupy lets dismiss end an activity, until leave is called.
func (p *phone) occupy(ctx context.Context, call task.Call) (_ context.Context, leave func()) {
	ctx, stop := context.WithCancel(ctx)
	p.occupant.Store(&occupant{call, stop})
	return ctx, func() {
		p.occupant.Store(nil)
		stop()
	}
}

// dismiss ends the activity that has the turn if it is unwanted. Otherwise it would hear of that only by a heartbeat.
func (p *phone) dismiss(unwanted func(running task.Call) bool) {
	if running := p.occupant.Load(); running != nil && unwanted(running.call) {
		running.stop()
	}
}
