package triggering

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/trigger"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// keyOf is the idempotency key of an event's task. The enabling's id is random and no API shows it, so no user's key is the same.
func (e *enabling) keyOf(event trigger.Event) string {
	return task.IDFor("trigger/" + e.ID + "/" + event.Phone + "/" + event.ID)
}

func (e *enabling) lane(phone string) store.Lane {
	lane := e.lanes[phone]
	lane.Enabling, lane.Phone = e.ID, phone
	return lane
}

// putLaneLocked stores a lane, with what became of its latest event unless that is empty.
func (k *Keeper) putLaneLocked(ctx context.Context, e *enabling, lane store.Lane, outcome string) error {
	if outcome != "" {
		lane.Last, lane.LastAt = outcome, time.Now().UTC()
	}
	err := k.Tasks.Store.PutLane(ctx, lane)
	if err == nil {
		e.lanes[lane.Phone] = lane
	}
	return err
}

// admitLocked returns once the event is on disk.
func (k *Keeper) admitLocked(ctx context.Context, e *enabling, event trigger.Event) error {
	// A run that has just ended must not count as busy.
	if err := k.settleLaneLocked(ctx, e, event.Phone); err != nil {
		slog.Debug("a flow's runs could not be checked before an event", "flow", e.Flow, "error", err)
	}
	lane := e.lane(event.Phone)
	admitted, outcome := lane.Admit(e.Trigger, event, time.Now())
	if lane.Lane = admitted; outcome == trigger.Repeat {
		return nil
	}
	if err := k.putLaneLocked(ctx, e, lane, string(outcome)); err != nil {
		return err
	}
	_ = k.settleLaneLocked(ctx, e, event.Phone) // or else at the next round
	return nil
}

func (k *Keeper) settleLaneLocked(ctx context.Context, e *enabling, phone string) error {
	for at := 0; at < len(e.lanes[phone].Runs); {
		lane := e.lanes[phone]
		run, outcome := lane.Runs[at], ""
		ended, err := k.settleRun(ctx, e, run)
		if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Status < http.StatusInternalServerError {
			slog.Warn("a flow's trigger could not start a task", "flow", e.Flow, "error", err)
			ended, outcome = true, "refused: "+refusal.Detail
		} else if err != nil {
			return err
		}
		if !ended {
			at++
			continue
		}
		lane.Lane = lane.Without(run.Event.ID)
		if err := k.putLaneLocked(ctx, e, lane, outcome); err != nil {
			return err
		}
	}
	return nil
}

// settleRun submits or cancels a run's task, if that is still to do.
func (k *Keeper) settleRun(ctx context.Context, e *enabling, run trigger.Run) (ended bool, _ error) {
	key := e.keyOf(run.Event)
	record, err := k.Tasks.Store.Task(ctx, task.IDFor(key))
	switch missing := errors.Is(err, store.ErrNotFound); {
	case missing && run.Aborted:
		return true, nil
	case missing:
		return false, k.Submit(ctx, e.By, specFor(e.Spec, run.Event), key)
	case err == nil && run.Aborted && !record.Task.CancelRequested:
		record, err = k.Tasks.Cancel(ctx, record.Task.ID)
	}
	return err == nil && record.Task.Status.Final(), err
}

// Unsettled returns the ids of the tasks whose end a lane has yet to see. If one were deleted, the lane would submit it again.
func (k *Keeper) Unsettled() (ids []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, e := range k.enabled {
		for _, lane := range e.lanes {
			for _, run := range lane.Runs {
				ids = append(ids, task.IDFor(e.keyOf(run.Event)))
			}
		}
	}
	return ids
}

func specFor(spec task.Spec, event trigger.Event) task.Spec {
	inputs := map[string]task.InputValue{}
	maps.Copy(inputs, spec.Inputs)
	maps.Copy(inputs, event.Inputs())
	spec.Inputs, spec.PlatformInputs = inputs, maps.Clone(spec.PlatformInputs)
	for platform, own := range spec.PlatformInputs {
		spec.PlatformInputs[platform] = maps.Clone(own)
		for name := range event.Inputs() {
			delete(spec.PlatformInputs[platform], name)
		}
	}
	spec.Device = cmp.Or(event.Phone, spec.Device)
	spec.Tags = slices.Concat(spec.Tags, []string{"trigger:" + cmp.Or(string(event.Type), "enable")})
	return spec
}
