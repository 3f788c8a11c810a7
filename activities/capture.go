package activities

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/ocr"
	"github.com/phonefleet/phonefleet/internal/redact"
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
		if !clock.Pause(ctx, lookInterval) {
			return screen, ctx.Err()
		}
	}
}

func (p *phone) capture(ctx context.Context, v visit) (adapters.Screen, error) {
	screen, err := read(ctx, v.device)
	if errors.Is(err, adapters.ErrAsleep) {
		if _, err := p.wake(ctx, v); err != nil {
			return screen, err
		}
		screen, err = read(ctx, v.device)
	}
	if err != nil {
		blamed := p.blame(v, err)
		if _, final := errors.AsType[*task.Failure](blamed); final && !errors.Is(err, adapters.ErrUnreachable) {
			p.noteBlind(v, redacted{err, p.secrets.redactor})
		}
		return screen, blamed
	}
	p.trouble, p.blind, p.unmasked = trouble{}, blindness{}, screen
	return p.secrets.redactor.Screen(screen), nil
}

var canReadPictures = sync.OnceValue(ocr.Available)

// read captures the screen, secrets and all. One whose tree says nothing, as a game's does, is read from its picture.
func read(ctx context.Context, device adapters.Device) (adapters.Screen, error) {
	screen, err := device.Observe(ctx)
	if err != nil || screen.Loading || slices.ContainsFunc(screen.Elements, isLabelled) || !canReadPictures() {
		return screen, err
	}
	image, err := device.Screenshot(ctx)
	var lines []adapters.Element
	if err == nil {
		lines, err = ocr.Read(ctx, image)
	}
	if err != nil {
		slog.Debug("a screen without labels was not read from its picture", "error", err)
	}
	fingerprint := fnv.New64a()
	for _, line := range lines {
		line.Package = screen.Package
		screen.Elements = append(screen.Elements, line)
		fingerprint.Write([]byte(line.Label + "\n"))
	}
	if lines != nil {
		screen.Fingerprint += hex.EncodeToString(fingerprint.Sum(nil))
	}
	return screen, ctx.Err()
}

func isLabelled(e adapters.Element) bool { return e.Label != "" }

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
	err = redacted{err, p.secrets.redactor}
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

// redacted is a phone's error, which may quote what the phone printed.
type redacted struct {
	cause    error
	redactor redact.Redactor
}

func (r redacted) Error() string { return r.redactor.Text(r.cause.Error()) }

// Is stands in for Unwrap, because Temporal would store the message of an unwrapped cause.
func (r redacted) Is(target error) bool { return errors.Is(r.cause, target) }

// keep stores a screen for the next decision.
func (p *phone) keep(ctx context.Context, call task.Call, screen adapters.Screen) (sight task.Sight, err error) {
	captured := time.Now()
	sight.Revision, sight.Fingerprint = screen.Revision, screen.Fingerprint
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
