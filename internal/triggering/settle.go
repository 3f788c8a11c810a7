package triggering

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/internal/trigger"
)

func (k *Keeper) settleAll(ctx context.Context) {
	k.mu.Lock()
	all := slices.Collect(maps.Values(k.enabled))
	k.mu.Unlock()
	for _, e := range all {
		k.mu.Lock()
		if k.enabled[e.ID] != nil {
			k.settleLocked(ctx, e)
		}
		k.mu.Unlock()
	}
}

// settleLocked makes an enabling's schedule and tasks follow its record. What fails is tried again.
func (k *Keeper) settleLocked(ctx context.Context, e *enabling) {
	callCtx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var err error
	if e.Disabled {
		err = k.windUpLocked(callCtx, e)
	} else {
		err = k.keepUpLocked(callCtx, e)
	}
	trouble := ""
	if err != nil && ctx.Err() == nil {
		if trouble = err.Error(); e.trouble == "" {
			slog.Warn("a flow's trigger is held up, and will be tried again", "flow", e.Flow, "error", err)
		}
	}
	e.trouble = trouble
}

func (k *Keeper) keepUpLocked(ctx context.Context, e *enabling) (err error) {
	if e.Due != "" {
		paid := e.Enabling
		paid.Due = ""
		if err = k.admitLocked(ctx, e, e.ownEvent(e.Due)); err == nil {
			err = k.putLocked(ctx, e, paid)
		}
	}
	for _, phone := range slices.Sorted(maps.Keys(e.lanes)) {
		err = errors.Join(err, k.settleLaneLocked(ctx, e, phone))
	}
	if err == nil && e.Trigger.Type == trigger.Timer && !e.scheduled {
		err = k.schedule(ctx, e.Enabling)
		e.scheduled = err == nil
	}
	return err
}

// windUpLocked forgets a disabled enabling once nothing of it is left.
func (k *Keeper) windUpLocked(ctx context.Context, e *enabling) error {
	for phone, lane := range e.lanes {
		lane.Lane = lane.Abort()
		e.lanes[phone] = lane
		if err := k.settleLaneLocked(ctx, e, phone); err != nil {
			return err
		}
		if len(e.lanes[phone].Runs) == 0 {
			if err := k.Tasks.Store.DeleteLane(ctx, lane); err != nil {
				return err
			}
			delete(e.lanes, phone)
		}
	}
	if e.Trigger.Type == trigger.Timer {
		if err := DeleteSchedule(ctx, k.Temporal, scheduleID(e.ID)); err != nil {
			return err
		}
	}
	if len(e.lanes) > 0 {
		return nil
	}
	err := k.Tasks.Store.DeleteEnabling(ctx, e.ID)
	if err == nil {
		delete(k.enabled, e.ID)
	}
	return err
}
