package activities

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// lookInterval spaces out captures of a screen that is being waited on.
	lookInterval = 100 * time.Millisecond
	// minFailedCaptures keeps one slow failure from counting as a phone that stays broken.
	minFailedCaptures = 3
)

// watch captures the screen until one is enough.
func (p *phone) watch(ctx context.Context, v visit, enough func(screen adapters.Screen, waited time.Duration) bool) (adapters.Screen, error) {
	for began := time.Now(); ; {
		screen, err := p.capture(ctx, v)
		if err != nil || enough(screen, time.Since(began)) {
			return screen, err
		}
		if !pause(ctx, lookInterval) {
			return screen, ctx.Err()
		}
	}
}

func (p *phone) capture(ctx context.Context, v visit) (adapters.Screen, error) {
	screen, err := v.device.Observe(ctx)
	if errors.Is(err, adapters.ErrAsleep) {
		if _, err := p.wake(ctx, v); err != nil {
			return screen, err
		}
		screen, err = v.device.Observe(ctx)
	}
	if err != nil {
		return screen, p.blame(v, err)
	}
	p.trouble = trouble{}
	return screen, nil
}

// wake lights the screen. Waking twice does no harm, so each time has a key of its own.
func (p *phone) wake(ctx context.Context, v visit) (store.Entry, error) {
	entry, err := p.pass(ctx, v, change{
		key:    store.JournalKey(v.call, "wake-"+rand.Text()),
		action: adapters.Action{Kind: adapters.Wake},
		entry:  store.Entry{Summary: "Wake the screen", Housekeeping: true},
	})
	return entry, cmp.Or(err, p.lost(entry))
}

// blame lets Temporal retry a phone's failure until it has lasted for the grace period.
func (p *phone) blame(v visit, err error) error {
	if p.trouble.epoch != v.lease.Epoch {
		p.trouble = trouble{epoch: v.lease.Epoch, since: time.Now()}
	}
	p.trouble.count++
	p.suspect(p.id)
	switch {
	case errors.Is(err, adapters.ErrOutOfService):
		return task.Fail(task.DeviceUnavailable, task.PhoneLost, "%s is out of service: %v", p.id, err)
	case errors.Is(err, adapters.ErrUnsupported):
		return task.Fail(task.DeviceUnavailable, "SCREEN_UNREADABLE", "the screen of %s cannot be read: %v", p.id, err)
	case p.trouble.count < minFailedCaptures || time.Since(p.trouble.since) < p.clocks.Grace:
		return err
	case errors.Is(err, adapters.ErrUnreachable):
		return task.Fail(task.DeviceUnavailable, task.PhoneLost, "%s has not answered for %s: %v", p.id, p.clocks.Grace, err)
	default:
		return task.Fail(task.DeviceUnavailable, "SCREEN_UNREADABLE", "the screen of %s could not be read for %s: %v", p.id, p.clocks.Grace, err)
	}
}

// keep stores a screen for the next decision.
func (p *phone) keep(ctx context.Context, call task.Call, screen adapters.Screen) (sight task.Sight, err error) {
	captured := time.Now()
	sight.Fingerprint = screen.Fingerprint
	if sight.Ref, err = store.PutValue(ctx, p.store, call, "screen", screen); err == nil {
		p.latest = sighting{Sight: sight, at: captured}
	}
	return sight, err
}

func describe(screen adapters.Screen) string {
	text := fmt.Sprintf("Saw %s, %d elements", screen.Package, len(screen.Elements))
	if screen.Dialog != "" {
		text += fmt.Sprintf(", under a dialog (%s)", screen.Dialog)
	}
	return text
}
