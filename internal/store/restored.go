package store

import (
	"context"
	"errors"
	"time"

	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/task"
)

// EndOpenWork is for stores that come from a backup, before any server uses them. What
// was open then may have gone on and paid since, so none of it may go on now.
func (s *Store) EndOpenWork(ctx context.Context, backedUp time.Time) (tasks, runs int, err error) {
	if runs, err = s.haltRuns(ctx); err == nil {
		err = s.disarmTriggers(ctx)
	}
	var open []task.Task
	if err == nil {
		err = s.EachTask(ctx, func(record Record) {
			if !record.Task.Status.Final() {
				open = append(open, record.Task)
			}
		})
	}
	failure := task.Fail(task.OutcomeUnknown, "RESTORED",
		"fleetd was restored from a backup of %s, in which this task had not ended. It may have gone on after that; check what it did before you submit it again",
		backedUp.UTC().Format(time.RFC3339))
	for _, unfinished := range open {
		if err == nil {
			err = s.failRestored(ctx, unfinished, failure)
		}
	}
	return len(open), runs, err
}

func (s *Store) failRestored(ctx context.Context, open task.Task, failure *task.Failure) error {
	entries, err := s.Journal(ctx, open.ID)
	if err == nil {
		err = s.AddEvent(ctx, open.ID, task.Event{Type: task.TaskFailed, Attempt: open.Attempt, Device: open.Device, Message: "Failed: " + failure.Error()})
	}
	if err != nil {
		return err
	}
	_, err = s.ChangeTask(ctx, open.ID, func(record *Record) bool {
		now := &record.Task
		for _, entry := range entries {
			now.Effects = entry.AddTo(now.Effects)
		}
		now.ChangedPhone = true // it may have, so there is no retry
		now.Status, now.Failure, now.FinishedAt, now.Question, record.Asked = task.Failed, failure, time.Now().UTC(), nil, nil
		return true
	})
	return err
}

// haltRuns leaves the judging to the server, which winds up a run that has no workflow.
func (s *Store) haltRuns(ctx context.Context) (int, error) {
	runs, err := s.OpenRuns(ctx)
	if err != nil {
		return 0, err
	}
	var open []RunRecord
	err = runs.Each(ctx, func(record RunRecord) {
		if !record.Run.Status.Final() {
			open = append(open, record)
		}
	})
	for _, record := range open {
		if err == nil {
			err = s.storeOrdered(ctx, runs, record)
		}
		if err == nil {
			_, err = runs.Change(ctx, record.Run.ID, func(record *RunRecord) bool {
				record.Started, record.Halt, record.HaltNote = true, planner.Cancelled, "by a restore from a backup"
				return true
			})
		}
	}
	return len(open), err
}

// storeOrdered adds the attempts that a run had ordered and not yet submitted, or the server would submit them.
func (s *Store) storeOrdered(ctx context.Context, runs *Runs, open RunRecord) error {
	flying := map[string]time.Time{}
	_, err := runs.Log(ctx, open.Run.ID, func(fact RunFact) {
		if fact.Order != nil {
			flying[fact.Order.ID] = fact.Order.At
		} else if fact.Outcome != nil {
			delete(flying, fact.Outcome.Task)
		}
	})
	if err != nil {
		return err
	}
	for id, ordered := range flying {
		if _, err := s.CreateTask(ctx, Record{FirstAttempt: 1, Task: task.Task{
			ID: id, Status: task.Queued, Attempt: 1, WorkflowID: id, CreatedAt: ordered, SubmittedBy: open.Run.SubmittedBy,
			Run: &task.Membership{Run: open.Run.ID, Suite: open.Run.Suite},
		}}); err != nil && !errors.Is(err, ErrExists) {
			return err
		}
	}
	return nil
}

// disarmTriggers drops the events and firings that were waiting to start work. Later ones count.
func (s *Store) disarmTriggers(ctx context.Context) error {
	lanes, lanesErr := s.Lanes(ctx)
	enablings, enablingsErr := s.Enablings(ctx)
	schedules, err := s.Schedules(ctx)
	err = errors.Join(err, lanesErr, enablingsErr)
	for _, lane := range lanes {
		lane.Lane = lane.Abort()
		err = errors.Join(err, s.PutLane(ctx, lane))
	}
	for _, enabling := range enablings {
		enabling.Due = ""
		err = errors.Join(err, s.PutEnabling(ctx, enabling))
	}
	for _, schedule := range schedules {
		schedule.Queued = ""
		err = errors.Join(err, s.PutSchedule(ctx, schedule))
	}
	return err
}
