package activities

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/roster"
)

const (
	// maxBlindLeases is how many tasks in a row may fail to read a screen. One alone may be its app's fault.
	maxBlindLeases = 2
	idlePoll       = 200 * time.Millisecond
)

func (h *host) startCare(ctx context.Context, attached *roster.Roster) error {
	line := health.Line{Conn: h.conn, Host: h.Config.HostName}
	h.carer = health.NewCarer(health.CarerOptions{
		Config: h.Config, Phones: func() []roster.Entry { return attached.List().Phones }, Changed: attached.Suspect, Permit: line.Permit,
		Alone: func(ctx context.Context, id string, work func()) error { return h.phone(id).betweenLeases(ctx, work) },
	})
	return line.Serve(ctx, h.carer)
}

// betweenLeases runs work only if the phone has no lease. One that is granted meanwhile waits for its turn.
func (p *phone) betweenLeases(ctx context.Context, work func()) error {
	if err := p.take(ctx); err != nil {
		return err
	}
	defer p.give()
	if idle, err := p.leases.Idle(ctx, p.id); err != nil {
		return err
	} else if !idle {
		return health.ErrInUse
	}
	work()
	return nil
}

// perform sends one admitted action.
func (p *phone) perform(ctx context.Context, v visit, action adapters.Action) error {
	if action.Kind == adapters.Wake {
		return health.Line{Conn: p.conn, Host: v.lease.Host}.Wake(ctx, p.id, v.device)
	}
	return v.device.Perform(ctx, action)
}

// blindness counts the leases that have given up on a phone's screen since it was last read.
type blindness struct {
	epoch  uint64
	leases int
}

func (p *phone) noteBlind(v visit, why error) {
	if p.blind.epoch != v.lease.Epoch {
		p.blind = blindness{epoch: v.lease.Epoch, leases: p.blind.leases + 1}
	}
	if p.blind.leases >= maxBlindLeases && p.carer != nil {
		p.carer.DoubtScreen(p.id, why)
	}
}

// finishLeases takes no new work, and returns once no phone has a lease, or after the drain timeout.
func (h *host) finishLeases(ctx context.Context, attached *roster.Roster) {
	if h.Config.DrainTimeout == 0 {
		return
	}
	slog.Info("letting tasks finish before stopping; a second signal stops at once", "timeout", h.Config.DrainTimeout)
	ctx, cancel := context.WithTimeout(ctx, h.Config.DrainTimeout)
	defer cancel()
	h.carer.Leave()
	attached.Nudge()
	// The first look waits for a heartbeat, so that a grant which crossed the announcement is seen.
	for wait, answered := h.Config.Heartbeat, time.Now(); clock.Pause(ctx, wait); wait = idlePoll {
		idle, err := h.allIdle(ctx)
		if err == nil {
			answered = time.Now()
		}
		if idle || time.Since(answered) > h.Config.Grace { // without fleetd, no task can finish
			return
		}
	}
	slog.Warn("stopping with tasks unfinished; they resume if this host returns within the grace period")
}

func (h *host) allIdle(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, h.Config.CommandTimeout)
	defer cancel()
	h.mu.Lock()
	ids := slices.Collect(maps.Keys(h.phones))
	h.mu.Unlock()
	for _, id := range ids {
		if idle, err := h.leases.Idle(ctx, id); !idle {
			return false, err
		}
	}
	return true, nil
}
