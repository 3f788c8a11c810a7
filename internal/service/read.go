package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// taskID keeps wildcards out of the store's keys.
var taskID = regexp.MustCompile(`^[a-z0-9-]{1,80}$`)

func (s *Service) record(ctx context.Context, id string) (record store.Record, err error) {
	if err = store.ErrNotFound; taskID.MatchString(id) {
		record, err = s.Tasks.Store.Task(ctx, id)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = wire.NotFound("no task has the id %.80q; `fleetctl list` shows them, and `fleetctl storage` how long they are kept", id)
	}
	return record, err
}

// view adds what only the pool knows: why the task waits right now.
func (s *Service) view(record store.Record) task.Task {
	shown := record.Task
	if !shown.Status.Final() {
		shown.Reason = s.Tasks.Pool.Explain(shown.WorkflowID)
		switch {
		case shown.Question != nil:
			shown.Reason = shown.Question.Prompt
		case shown.Status == task.Running && shown.Reason != "":
			shown.Status = task.Recovering
		case shown.Status != task.Running && shown.Reason == "":
			shown.Reason = "joining the queue for a phone"
		}
	}
	shown.Warnings, shown.Evidence = orEmpty(shown.Warnings), orEmpty(shown.Evidence)
	if shown.Variables == nil {
		shown.Variables = map[string]json.RawMessage{}
	}
	return shown
}

// Task returns one task.
func (s *Service) Task(ctx context.Context, id string) (task.Task, error) {
	record, err := s.record(ctx, id)
	if err != nil {
		return task.Task{}, err
	}
	return s.withVariables(ctx, s.view(record))
}

// withVariables adds the links, and how far a task's flow has come. A list leaves them out, since variables can be megabytes.
func (s *Service) withVariables(ctx context.Context, shown task.Task) (_ task.Task, err error) {
	if shown = s.Runs.Linked(shown); shown.Spec.Flow == nil {
		return shown, nil
	}
	checkpoint, err := s.Tasks.Store.Checkpoint(ctx, task.Call{Task: shown.ID, Attempt: shown.Attempt}, task.MainFlow)
	if errors.Is(err, store.ErrNotFound) {
		return shown, nil
	} else if err != nil {
		return shown, err
	}
	shown.Steps = max(shown.Steps, checkpoint.State.Steps)
	for name, value := range checkpoint.State.Variables {
		if shown.Variables[name], err = value.MarshalJSON(); err != nil {
			return shown, err
		}
	}
	return shown, nil
}

func checkFilter(filter wire.Filter) error {
	for _, status := range filter.Status {
		if !slices.Contains(task.Statuses, status) {
			return wire.Invalid("unknown status %.60q; choose from %v", status, task.Statuses)
		}
	}
	if filter.Limit < 0 || filter.Limit > wire.MaxListLimit {
		return wire.Invalid("the limit is %d; give a number from 1 to %d", filter.Limit, wire.MaxListLimit)
	}
	return nil
}

// List returns tasks, newest first.
func (s *Service) List(ctx context.Context, filter wire.Filter) ([]task.Task, error) {
	if err := checkFilter(filter); err != nil {
		return nil, err
	}
	if phone, err := s.Device(filter.Device); err == nil {
		filter.Device = phone.ID
	}
	wanted, limit := filter.Status, cmp.Or(filter.Limit, wire.DefaultListLimit)
	if slices.Contains(wanted, task.Recovering) { // a running task whose phone is away reads as recovering
		filter.Status = append(slices.Clone(wanted), task.Running)
	}
	tasks := []task.Task{}
	for _, id := range s.Tasks.Find(filter) {
		if len(tasks) == limit {
			break
		}
		record, err := s.Tasks.Store.Task(ctx, id)
		if errors.Is(err, store.ErrNotFound) { // it has just been pruned
			continue
		} else if err != nil {
			return nil, err
		}
		if shown := s.view(record); len(wanted) == 0 || slices.Contains(wanted, shown.Status) {
			tasks = append(tasks, shown)
		}
	}
	return tasks, nil
}

// Events returns a task's log after the first few events.
func (s *Service) Events(ctx context.Context, id string, after int) ([]task.Event, error) {
	if _, err := s.record(ctx, id); err != nil {
		return nil, err
	}
	events, err := s.Tasks.Store.Events(ctx, id)
	return events[min(after, len(events)):], err
}

// Screenshot returns the screen of a task's open question, or the last screen of one that has ended.
// With evidence, counted from 1, it returns the screen of that evidence.
func (s *Service) Screenshot(ctx context.Context, id string, evidence int) ([]byte, error) {
	record, err := s.record(ctx, id)
	if err != nil {
		return nil, err
	}
	if evidence > 0 {
		if evidence > len(record.Task.Evidence) || record.Task.Evidence[evidence-1].Screenshot == "" {
			return nil, wire.NotFound("%s has no screenshot for evidence %d; `fleetctl get --json %s` shows which have one", id, evidence, id)
		}
		record.Screenshot = record.Task.Evidence[evidence-1].Screenshot
	}
	if record.Screenshot == "" {
		return nil, wire.NotFound("%s has no screenshot; one is kept when a task asks a person or reaches its verdict on a phone", id)
	}
	return s.Tasks.Store.Artifact(ctx, record.Screenshot)
}

// Transcript returns the raw output of a self-test, as a zip file.
func (s *Service) Transcript(ctx context.Context, id string) ([]byte, error) {
	record, err := s.record(ctx, id)
	if err != nil {
		return nil, err
	}
	if record.Transcript == "" {
		return nil, wire.NotFound("%s has no transcript; only a finished self-test has one", id)
	}
	return s.Tasks.Store.Artifact(ctx, record.Transcript)
}

// Watch sends a task's updates until it has ended.
func (s *Service) Watch(ctx context.Context, id string, after int, send func(wire.Update)) error {
	record, err := s.record(ctx, id)
	if err != nil {
		return err
	}
	var sent task.Task
	loggedEnd := 0 // the latest attempt whose final event has come by
	return s.Tasks.Store.Follow(ctx, id, store.Follower{
		Tick: time.Second,
		OnEvent: func(event task.Event) {
			if event.Type.Final() {
				loggedEnd = event.Attempt
			}
			if event.Seq > after {
				send(wire.Update{Event: &event})
			}
		},
		OnRecord: func(latest store.Record) { record = latest },
		Done: func() bool {
			now := s.view(record)
			if now.Status.Final() && loggedEnd < now.Attempt {
				return false // its events come first
			}
			if now.Status == task.Queued && time.Since(now.CreatedAt) < time.Second/2 {
				return false // most tasks have a phone before their wait is worth a word
			}
			if now.Status != sent.Status || now.Reason != sent.Reason || len(now.Replies) != len(sent.Replies) {
				if now, err = s.withVariables(ctx, now); err != nil {
					return false // the next tick tries again
				}
				sent = now
				send(wire.Update{Task: &now})
			}
			return now.Status.Final()
		},
	})
}
