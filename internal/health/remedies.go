package health

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/roster"
)

const (
	bootTimeout     = 5 * time.Minute
	bootPoll        = time.Second
	parallelReboots = 4
	// permitRetry is the longest wait before asking again for a step that was refused.
	permitRetry = 30 * time.Second
)

// A reconnecter is a Device whose link can be dropped and opened again.
type reconnecter interface {
	CanReconnect() bool
	Reconnect(ctx context.Context) error
}

// A helperKeeper is a Device that may run a helper of ours on the phone.
type helperKeeper interface {
	HasHelper() bool
	RestartHelper(ctx context.Context) error
}

// remedy returns nil if the phone has no such step.
func (c *Carer) remedy(step Step, entry roster.Entry) func(context.Context) error {
	alone := func(work func(context.Context) error) func(context.Context) error {
		return func(ctx context.Context) (failure error) {
			if err := c.Alone(ctx, entry.ID, func() { failure = work(ctx) }); err != nil {
				return notBegun{err}
			}
			return failure
		}
	}
	if link, can := entry.Link.(reconnecter); can && step == Reconnect && link.CanReconnect() {
		return alone(link.Reconnect)
	}
	if link, can := entry.Link.(helperKeeper); can && step == RestartHelper && link.HasHelper() {
		return alone(link.RestartHelper)
	}
	// An address that never said who it is may lead to a phone that is at work under its own id.
	if step == Reboot && (entry.Identified || entry.USB != "") {
		return func(ctx context.Context) error { return c.reboot(ctx, entry) }
	}
	return nil
}

// notBegun is why the phone was left untouched.
type notBegun struct{ error }

func (c *Carer) climb(ctx context.Context, phone string, step Step, take func(context.Context) error) {
	refusal := c.Permit(ctx, Permit{Phone: phone, Step: step, RebootsPerHour: c.Config.RebootsPerHour})
	if refusal == nil {
		slog.Warn("trying to recover a phone", "phone", phone, "step", step)
		if err := take(ctx); errors.As(err, new(notBegun)) {
			refusal = err
		} else if err != nil && ctx.Err() == nil {
			slog.Warn("a step of a phone's recovery failed", "phone", phone, "step", step, "error", err)
		}
	}
	c.update(phone, func(ch *chart) {
		ch.busy, ch.refusal, ch.nextLook = false, "", time.Time{}
		ch.find(recoveryProbe, "")
		if refusal == nil {
			ch.ladder.climb(time.Now(), c.Config.RecoveryDelay)
		} else {
			ch.refusal, ch.ladder.due = refusal.Error(), time.Now().Add(min(c.Config.RecoveryDelay, permitRetry))
		}
	})
}

func (c *Carer) entry(phone string) (roster.Entry, bool) {
	entries := c.Phones()
	at := slices.IndexFunc(entries, func(entry roster.Entry) bool { return entry.ID == phone })
	if at < 0 {
		return roster.Entry{}, false
	}
	return entries[at], true
}

// reboot returns nil once the phone has shown that it restarted, and answers again.
func (c *Carer) reboot(ctx context.Context, entry roster.Entry) error {
	before := entry.BootID
	var failure error
	if err := c.Alone(ctx, entry.ID, func() {
		if entry.Device != nil { // a link can outlast a quick restart, and with it the id of an earlier boot
			if info, err := entry.Device.Describe(ctx); err == nil {
				before = info.BootID
			}
		}
		failure = entry.Link.Perform(ctx, adapters.Action{Kind: adapters.Reboot})
	}); err != nil {
		return notBegun{err}
	}
	if errors.Is(failure, adapters.ErrNotPerformed) {
		return failure
	}
	for left, deadline := false, time.Now().Add(bootTimeout); time.Now().Before(deadline); {
		if !clock.Pause(ctx, bootPoll) {
			return ctx.Err()
		}
		now, _ := c.entry(entry.ID)
		if left = left || now.Link != entry.Link || now.State != entry.State; now.State != devicepool.Ready {
			continue
		}
		info, err := now.Device.Describe(ctx)
		if err != nil {
			left = true
		} else if info.BootID != "" && before != "" && info.BootID != before || (info.BootID == "" || before == "") && left {
			return nil
		}
	}
	return fmt.Errorf("it had not restarted and come back after %s", bootTimeout)
}

// An order is the latest that the host has begun for a phone.
type order struct {
	Order
	state OrderState
}

// Order begins a reboot under ctx, unless it has begun that very one, and says how it stands.
func (c *Carer) Order(ctx context.Context, asked Order) OrderState {
	entry, _ := c.entry(asked.Phone)
	c.mu.Lock()
	defer c.mu.Unlock()
	ch := c.chartLocked(asked.Phone)
	if ch.order != nil && ch.order.Given.Equal(asked.Given) {
		return ch.order.state
	}
	if ch.busy || !c.leftAt.IsZero() || entry.Link == nil {
		return OrderState{}
	}
	select {
	case c.rebooting <- struct{}{}:
	default:
		return OrderState{}
	}
	ch.busy, ch.order = true, &order{Order: asked}
	c.working.Go(func() {
		defer func() { <-c.rebooting }()
		err := c.reboot(ctx, entry)
		c.update(asked.Phone, func(ch *chart) {
			switch ch.busy = false; {
			case errors.As(err, new(notBegun)) || ctx.Err() != nil:
				ch.order = nil
			case err != nil:
				ch.order.state = OrderState{Done: true, Failure: err.Error()}
			default:
				ch.order.state = OrderState{Done: true}
			}
		})
	})
	return OrderState{}
}
