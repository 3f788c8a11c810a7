package running

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// linked adds the links when a run is read, since the UI's port may change with each start.
func (r *Runs) linked(shown run.Run) run.Run {
	shown.TemporalUI, shown.TraceUI = r.options.TemporalUI, r.options.TraceUI
	return shown
}

// Linked does the same for a task, whose report is that of a run.
func (r *Runs) Linked(shown task.Task) task.Task {
	shown.TemporalUI, shown.TraceUI = r.options.TemporalUI, r.options.TraceUI
	return shown
}

// Record returns a run's stored record, whose counts are only filled in at its end.
func (r *Runs) Record(id string) (_ store.RunRecord, known bool) {
	record, _ := r.find(id)
	return record, record.Run.ID != ""
}

// Records returns every run's record, newest first.
func (r *Runs) Records() []store.RunRecord {
	r.mu.Lock()
	records := slices.Collect(maps.Values(r.records))
	r.mu.Unlock()
	slices.SortFunc(records, func(a, b store.RunRecord) int {
		return cmp.Or(b.Run.CreatedAt.Compare(a.Run.CreatedAt), cmp.Compare(a.Run.ID, b.Run.ID))
	})
	return records
}

// Input returns what a run was accepted with.
func (r *Runs) Input(ctx context.Context, id string) (store.RunInput, error) {
	return r.store.Input(ctx, id)
}

// peek calls look if the run is open, and otherwise returns its final record.
func (r *Runs) peek(ctx context.Context, id string, look func(store.RunRecord, *state)) (_ store.RunRecord, ended bool, err error) {
	record, open := r.find(id)
	if record.Run.ID == "" {
		return record, false, store.ErrNotFound
	}
	if open != nil {
		if err := r.with(ctx, open, func(s *state) error {
			look(record, s)
			return nil
		}); !errors.Is(err, errOver) {
			return record, false, err
		}
		record, _ = r.find(id)
	}
	return record, true, nil
}

// Run returns a run with all its cases, or store.ErrNotFound.
func (r *Runs) Run(ctx context.Context, id string) (shown run.Run, err error) {
	_, ended, err := r.peek(ctx, id, func(record store.RunRecord, s *state) {
		// Only a stored result is final.
		shown = judge(record, s)
		shown.Status, shown.Reason = standing(record, s)
	})
	if ended {
		var result store.RunResult
		result, err = r.store.Result(ctx, id)
		shown = result.Run
	}
	return r.linked(shown), err
}

// Summary returns a run without its cases, cells, groups and warnings, or store.ErrNotFound.
func (r *Runs) Summary(ctx context.Context, id string) (shown run.Run, err error) {
	record, ended, err := r.peek(ctx, id, func(record store.RunRecord, s *state) {
		shown = headOf(record.Run)
		shown.Counts, shown.ExitCode = s.planner.Counts(), task.ExitFleet
		shown.Status, shown.Reason = standing(record, s)
	})
	if ended {
		shown = record.Run
	}
	return r.linked(shown), err
}

func standing(record store.RunRecord, s *state) (status task.Status, reason string) {
	status, reason = task.Queued, s.planner.Waiting()
	if counts := s.planner.Counts(); counts.Running > 0 || counts.NotRun < counts.Total {
		status = task.Running
	}
	if len(s.questions) > 0 {
		id := slices.Min(slices.Collect(maps.Keys(s.questions)))
		reason = id + " waits for a person: " + s.questions[id].Prompt
	}
	if record.Halt != "" {
		reason = "stopping its attempts"
	}
	return status, reason
}
