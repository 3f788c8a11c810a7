// Package triggering starts the runs of enabled flows. Timers are Temporal
// Schedules, and hosts watch phones; both only report events. The Keeper stores
// what an event means before it submits or cancels a task, and goes on making
// the tasks and schedules follow that record, so a crash loses and doubles nothing.
package triggering

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/trigger"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	// maxEnabled keeps timers from using up Temporal's capacity.
	maxEnabled = 200

	settleInterval = 500 * time.Millisecond
	callTimeout    = 10 * time.Second
)

// Options are what a Keeper works with.
type Options struct {
	Tasks    *lifecycle.Tasks
	Temporal client.Client
	NATS     *nats.Conn
	// Submit accepts a task with the rights that the named token has now.
	Submit func(ctx context.Context, token string, spec task.Spec, idempotencyKey string) error
}

// A Keeper is the only writer of enablings and lanes. It is safe for concurrent use.
type Keeper struct {
	Options

	mu      sync.Mutex
	enabled map[string]*enabling // by ID
	started bool

	stop       func()
	background sync.WaitGroup
}

type enabling struct {
	store.Enabling
	lanes     map[string]store.Lane // by phone
	scheduled bool                  // this process has seen to its schedule
	trouble   string                // why it could not be settled
}

// Open loads what is enabled. Until Start, events are dropped.
func Open(ctx context.Context, options Options) (*Keeper, error) {
	k := &Keeper{Options: options, enabled: map[string]*enabling{}, stop: func() {}}
	enablings, err := k.Tasks.Store.Enablings(ctx)
	if err != nil {
		return nil, err
	}
	for _, stored := range enablings {
		k.enabled[stored.ID] = &enabling{Enabling: stored, lanes: map[string]store.Lane{}}
	}
	lanes, err := k.Tasks.Store.Lanes(ctx)
	for _, lane := range lanes {
		if e := k.enabled[lane.Enabling]; e != nil {
			e.lanes[lane.Phone] = lane
		}
	}
	return k, err
}

// Start begins to take events.
func (k *Keeper) Start(ctx context.Context) error {
	ctx, k.stop = context.WithCancel(context.WithoutCancel(ctx))
	k.mu.Lock()
	k.started = true
	k.mu.Unlock()
	k.background.Go(func() {
		for clock.Pause(ctx, settleInterval) {
			k.settleAll(ctx)
		}
	})
	return errors.Join(serve(ctx, k.NATS, watchKind, k.watches), serve(ctx, k.NATS, reportKind, k.hear))
}

// Close stops the background work, which goes on at the next Start.
func (k *Keeper) Close() {
	k.stop()
	k.background.Wait()
}

func (k *Keeper) findLocked(flow string) *enabling {
	for _, e := range k.enabled {
		if e.Flow == flow && !e.Disabled {
			return e
		}
	}
	return nil
}

// Enable arms a flow's trigger, or runs a flow without one. For a flow that is enabled already, later runs take the new spec.
func (k *Keeper) Enable(ctx context.Context, wanted store.Enabling) error {
	ctx = context.WithoutCancel(ctx)
	k.mu.Lock()
	defer k.mu.Unlock()
	e := k.findLocked(wanted.Flow)
	switch {
	case e == nil && len(k.enabled) >= maxEnabled:
		return wire.Conflict("%d flows are enabled, which is the limit; disable some", maxEnabled)
	case e == nil:
		e, wanted.ID = &enabling{lanes: map[string]store.Lane{}}, strings.ToLower(rand.Text())
	case e.Trigger != wanted.Trigger || e.Zone != wanted.Zone:
		return wire.Conflict("%q is enabled with another trigger or time zone; run `fleetctl flow disable` first, which cancels its runs", e.Flow)
	default:
		wanted.ID, wanted.Due = e.ID, e.Due
	}
	if wanted.At = time.Now().UTC(); wanted.Trigger.Type == "" || wanted.Trigger.FireImmediately && e.ID == "" {
		wanted.Due = "enabled-" + rand.Text()
	}
	if err := k.putLocked(ctx, e, wanted); err != nil {
		return err
	}
	k.settleLocked(ctx, e)
	return nil
}

// Disable ends a flow's trigger and cancels the runs that it started. Asking again is harmless.
func (k *Keeper) Disable(ctx context.Context, flow string) error {
	ctx = context.WithoutCancel(ctx)
	k.mu.Lock()
	defer k.mu.Unlock()
	e := k.findLocked(flow)
	if e == nil {
		return nil
	}
	disabled := e.Enabling
	disabled.Disabled = true
	if err := k.putLocked(ctx, e, disabled); err != nil {
		return err
	}
	k.settleLocked(ctx, e)
	return nil
}

func (k *Keeper) putLocked(ctx context.Context, e *enabling, now store.Enabling) error {
	if err := k.Tasks.Store.PutEnabling(ctx, now); err != nil {
		return err
	}
	e.Enabling, k.enabled[now.ID] = now, e
	return nil
}

// Describe fills in what a stored flow's trigger is doing.
func (k *Keeper) Describe(flow *wire.StoredFlow) {
	k.mu.Lock()
	defer k.mu.Unlock()
	e := k.findLocked(flow.Name)
	if e == nil {
		return
	}
	flow.Enabled, flow.EnabledBy, flow.EnabledAt, flow.TimeZone = true, e.By, e.At, e.Zone
	if e.trouble != "" {
		flow.Warnings = append(flow.Warnings, "its trigger is held up, and will be tried again: "+e.trouble)
	}
	for _, phone := range slices.Sorted(maps.Keys(e.lanes)) {
		lane := e.lanes[phone]
		for _, run := range lane.Runs {
			flow.Running = append(flow.Running, task.IDFor(e.keyOf(run.Event)))
		}
		flow.Latest = append(flow.Latest, wire.TriggerEvent{Device: phone, Time: lane.LastAt, Outcome: lane.Last})
	}
}

// Tick takes one tick of a timer. Repeating it is harmless.
func (k *Keeper) Tick(ctx context.Context, enablingID, tickID string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	e := k.enabled[enablingID]
	switch {
	case e == nil: // its schedule was made by a call that seemed to fail
		return DeleteSchedule(ctx, k.Temporal, scheduleID(enablingID))
	case e.Disabled || !k.started:
		return nil
	default:
		return k.admitLocked(ctx, e, e.ownEvent(tickID))
	}
}

// ownEvent is one that no phone caused.
func (e *enabling) ownEvent(id string) trigger.Event {
	if e.Trigger.Type != trigger.Timer {
		return trigger.Event{ID: id}
	}
	return trigger.Event{ID: id, Type: trigger.Timer, Fields: map[string]string{"workflow_id": e.Flow}}
}
