package devicepool

import (
	"context"
	"log/slog"
	"time"
)

// watchLocked looks after a held lease until it is revoked.
func (p *Pool) watchLocked(lease Lease) {
	ctx, stop := context.WithCancel(p.ctx)
	p.watchers[lease.Phone] = stop
	phone := p.inventory.on(lease.Host, lease.Phone)

	p.background.Go(func() {
		if persist(ctx, lease, func() error { return p.options.Granted(ctx, lease, phone) }) {
			p.watchPhone(ctx, lease)
		}
	})
	// Terminating a workflow runs none of its code, so the lease cannot rely on it to let go.
	p.background.Go(func() {
		if persist(ctx, lease, func() error { return p.options.AwaitClose(ctx, lease.Ticket) }) {
			persist(ctx, lease, func() error { return p.revoke(ctx, lease) })
		}
	})
}

// watchPhone tells the holder once its phone has been away for the whole grace
// period. It counts ticks and not the clock, so that time during which fleetd
// itself was stopped does not count.
func (p *Pool) watchPhone(ctx context.Context, lease Lease) {
	const ticksPerGrace = 40
	for away := 0; pause(ctx, p.options.Grace/ticksPerGrace); {
		p.mu.Lock()
		phone := p.inventory.on(lease.Host, lease.Phone)
		p.mu.Unlock()
		if away++; phone.State == Ready {
			away = 0
		}
		if away == ticksPerGrace {
			persist(ctx, lease, func() error { return p.options.Lost(ctx, lease, phone.Reason) })
			return
		}
	}
}

// persist tries until it succeeds or ctx ends, and reports which.
func persist(ctx context.Context, lease Lease, try func() error) bool {
	for delay := retryDelay; ; delay = min(2*delay, 2*time.Second) {
		err := try()
		if err == nil {
			return true
		}
		if !pause(ctx, delay) {
			return false
		}
		slog.Debug("trying again for a lease", "phone", lease.Phone, "task", lease.Ticket.Task, "error", err)
	}
}
