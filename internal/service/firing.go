package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/triggering"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	// mostLateness keeps a nightly run from taking the rack in the middle of the next day.
	mostLateness = time.Hour
	// A firing that is later than promptness was held up by an outage.
	promptness = time.Minute
	keptMisses = 20
)

// TriggerSchedule fires a schedule now, paused or not, with the caller's rights.
func (s *Service) TriggerSchedule(ctx context.Context, name string) (task.Fired, error) {
	s.scheduling.Lock()
	defer s.scheduling.Unlock()
	schedule, err := s.schedule(ctx, name)
	if err != nil {
		return task.Fired{}, err
	}
	ctx = context.WithoutCancel(ctx)
	firing := task.Firing{Schedule: name, By: access.From(ctx).Name, Key: "trigger-" + rand.Text(), Due: time.Now()}
	fired, err := s.judge(ctx, schedule, firing)
	switch {
	case err != nil:
		return fired, err
	case fired.Missed != nil: // the caller hears of it, so it is no missed run
		return task.Fired{}, wire.Conflict("no run was started: %s", fired.Missed.Reason)
	case !fired.Queued:
		return fired, nil
	}
	if _, err := s.Triggers.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: firing.Key, TaskQueue: task.ScheduleQueue}, task.FiringWorkflow, firing); err != nil {
		return task.Fired{}, err
	}
	schedule.Queued = firing.Key
	return fired, s.Tasks.Store.PutSchedule(ctx, schedule)
}

// Fire starts a firing's run, or records why it does not. It is called again while the firing is queued, and after an error.
func (s *Service) Fire(ctx context.Context, firing task.Firing) (task.Fired, error) {
	s.scheduling.Lock()
	defer s.scheduling.Unlock()
	schedule, err := s.Tasks.Store.Schedule(ctx, firing.Schedule)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return task.Fired{}, err
	}
	if firing.Timer != "" && firing.Timer != schedule.Timer && firing.Key != schedule.Queued { // the schedule was deleted or given other times
		return task.Fired{}, triggering.DeleteSchedule(ctx, s.Triggers.Temporal, firing.Timer)
	} else if err != nil {
		return task.Fired{}, nil
	}
	if at := slices.IndexFunc(schedule.Missed, func(m task.Miss) bool { return m.ID == firing.Key }); at >= 0 {
		return task.Fired{Missed: &schedule.Missed[at]}, nil
	}
	fired, err := s.judge(ctx, schedule, firing)
	if refusal, refused := errors.AsType[*wire.Refusal](err); refused {
		fired, err = missed(firing, "refused", "%.1000s", refusal.Detail), nil
	}
	if err != nil || fired.Missed == nil && fired.Queued == (schedule.Queued == firing.Key) {
		return fired, err
	}
	if fired.Queued {
		schedule.Queued = firing.Key
	} else if schedule.Queued == firing.Key {
		schedule.Queued = ""
	}
	if fired.Missed != nil {
		slog.Warn("a scheduled run was missed", "schedule", schedule.Name, "due", firing.Due, "reason", fired.Missed.Reason)
		schedule.MissedCount++
		schedule.Missed = append(schedule.Missed, *fired.Missed)
		slices.SortStableFunc(schedule.Missed, func(a, b task.Miss) int { return b.Due.Compare(a.Due) })
		schedule.Missed = schedule.Missed[:min(len(schedule.Missed), keptMisses)]
	}
	return fired, s.Tasks.Store.PutSchedule(ctx, schedule)
}

func missed(firing task.Firing, cause, format string, values ...any) task.Fired {
	return task.Fired{Missed: &task.Miss{ID: firing.Key, Schedule: firing.Schedule, Due: firing.Due.UTC(), Cause: cause, Reason: fmt.Sprintf(format, values...)}}
}

// judge starts the run of a firing that nothing stands against.
func (s *Service) judge(ctx context.Context, schedule store.Schedule, firing task.Firing) (task.Fired, error) {
	id, runs := runIDFor(firing.Key), s.runsOf(schedule)
	own := slices.IndexFunc(runs, func(r run.Run) bool { return r.ID == id })
	if own < 0 {
		if fired := standsAgainst(schedule, firing, runs, s.StartedAt, time.Now()); fired != (task.Fired{}) {
			return fired, nil
		}
		if err := s.submitFiring(ctx, schedule, firing); err != nil {
			return task.Fired{}, err
		}
	}
	// Only now, so that a refused run does not cost the one that is under way.
	for _, earlier := range runs[own+1:] {
		if schedule.Overlap == run.OverlapCancel && !earlier.Status.Final() {
			if err := s.Runs.Cancel(ctx, earlier.ID, "by the schedule "+schedule.Name+", for "+id); err != nil {
				return task.Fired{}, err
			}
		}
	}
	return task.Fired{Run: id}, nil
}

// standsAgainst returns a miss or a place in the queue, unless the firing's run is to start. The runs come newest first.
func standsAgainst(schedule store.Schedule, firing task.Firing, runs []run.Run, upSince, now time.Time) task.Fired {
	late, queued := now.Sub(firing.Due), schedule.Queued == firing.Key
	open := slices.IndexFunc(runs, func(r run.Run) bool { return !r.Status.Final() })
	cause, delay := "down", "fleetd was down"
	if !firing.Due.Before(upSince) {
		cause, delay = "late", "fleetd was up, but its machine was asleep or Temporal or NATS did not answer"
	}
	switch timed := firing.Timer != ""; {
	case timed && schedule.Paused:
		return missed(firing, "paused", "the schedule was paused before the run could start; `fleetctl schedule resume %s` ends that", schedule.Name)
	case timed && !queued && late > mostLateness:
		return missed(firing, cause, "%s, and it came to the firing %s late; `fleetctl schedule trigger %s` runs it now", delay, late.Round(time.Minute), schedule.Name)
	case timed && !queued && (firing.Due.Before(upSince) || late > promptness) && len(runs) > 0 && runs[0].CreatedAt.After(firing.Due):
		return missed(firing, cause, "%s, and %s has been started since", delay, runs[0].ID)
	case open < 0 || schedule.Overlap == run.OverlapAllow || schedule.Overlap == run.OverlapCancel:
		return task.Fired{}
	case schedule.Overlap == run.OverlapSkip:
		return missed(firing, "overlap", "%s had not ended, and overlap is skip; space the runs further apart, or choose another --overlap", runs[open].ID)
	case schedule.Queued != "" && !queued:
		return missed(firing, "overlap", "%s had not ended, and another run was queued behind it already; space the runs further apart", runs[open].ID)
	default:
		return task.Fired{Queued: true}
	}
}

func (s *Service) submitFiring(ctx context.Context, schedule store.Schedule, firing task.Firing) error {
	ctx, err := s.actAs(ctx, cmp.Or(firing.By, schedule.Owner), "on which the schedule rests, is revoked or expired; run `fleetctl schedule update "+schedule.Name+"` with another")
	if err != nil {
		return err
	}
	spec, err := s.Tasks.Store.ScheduledSpec(ctx, schedule.Spec)
	if err == nil {
		_, _, err = s.submitRun(ctx, spec, firing.Key, schedule.Name)
	}
	return err
}
