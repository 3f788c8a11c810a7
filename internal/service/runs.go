package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/running"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// maxOpenRuns stops a runaway script: each open run holds its cases in memory, and one of the worker's activities.
const maxOpenRuns = 500

// PlanRun checks a run and says what submitting it would do.
func (s *Service) PlanRun(ctx context.Context, spec run.Spec) (run.Plan, error) {
	input, err := s.newRunCheck(spec, true).input(ctx)
	if err != nil {
		return run.Plan{}, err
	}
	past, err := s.Runs.History(ctx, spec.Name)
	if err != nil {
		return run.Plan{}, err
	}
	plan := planner.Plan(planner.Input{Spec: input.Spec, Layout: input.Layout, Expected: past.Expected}, s.Runs.Rack())
	plan.Warnings = append(plan.Warnings, input.Warnings...)
	return plan, nil
}

// SubmitRun accepts a run. The same key and spec give the same run, and created false.
func (s *Service) SubmitRun(ctx context.Context, spec run.Spec, idempotencyKey string) (_ run.Run, created bool, _ error) {
	return s.submitRun(ctx, spec, idempotencyKey, "")
}

// submitRun is SubmitRun on behalf of the named schedule, or of none.
func (s *Service) submitRun(ctx context.Context, spec run.Spec, idempotencyKey, schedule string) (_ run.Run, created bool, _ error) {
	hash, err := requestHash(spec, idempotencyKey)
	if err != nil {
		return run.Run{}, false, err
	}
	id := runIDFor(cmp.Or(idempotencyKey, rand.Text()))
	if _, known := s.Runs.Record(id); !known {
		err := s.acceptRun(ctx, spec, running.Submission{ID: id, RequestHash: hash, Schedule: schedule})
		if created = err == nil; !created && !errors.Is(err, store.ErrExists) {
			return run.Run{}, false, err
		}
	}
	if record, _ := s.Runs.Record(id); record.RequestHash != hash {
		return run.Run{}, false, keyReused(idempotencyKey, id)
	}
	if access.Note(ctx, id); !created {
		access.Note(ctx, id+", a repeat")
	} else if slices.ContainsFunc(spec.Cases, func(c run.Case) bool { return len(c.Task.Allow) > 0 }) {
		access.Note(ctx, id+", allowing risky actions")
	}
	accepted, err := s.Runs.Run(ctx, id)
	return accepted, created, err
}

func runIDFor(idempotencyKey string) string { return run.IDPrefix + digest(idempotencyKey)[:20] }

func (s *Service) acceptRun(ctx context.Context, spec run.Spec, submitted running.Submission) (err error) {
	if err := s.Upkeep.Room(); err != nil {
		return err
	}
	if len(s.Runs.Unfinished()) >= maxOpenRuns {
		return wire.Unavailable("%d runs are unfinished, which is the limit; wait for some, or cancel them", maxOpenRuns)
	}
	check := s.newRunCheck(spec, false)
	if submitted.Input, err = check.input(ctx); err != nil {
		return err
	}
	if err := check.storeFlows(ctx); err != nil {
		return err
	}
	return s.Runs.Accept(ctx, submitted)
}

// RerunFailed starts a run of the cases that failed or did not run in another, each in the same cells and on the same builds.
func (s *Service) RerunFailed(ctx context.Context, id, idempotencyKey string) (_ run.Run, created bool, _ error) {
	ended, err := s.Run(ctx, id)
	if err != nil {
		return run.Run{}, false, err
	}
	if !ended.Status.Final() {
		return run.Run{}, false, wire.Conflict("%s is still %s; wait for it to end, or cancel it", id, ended.Status)
	}
	input, err := s.Runs.Input(ctx, id)
	if err != nil {
		return run.Run{}, false, err
	}
	spec := planner.RerunFailed(input.Spec, ended)
	if len(spec.Cases) == 0 {
		return run.Run{}, false, wire.Conflict("no case of %s failed, so there is nothing to run again", id)
	}
	spec.Group = "" // an old push must not cancel the run of a newer one
	return s.SubmitRun(ctx, spec, idempotencyKey)
}

// CheckRun refuses an id that no run has.
func (s *Service) CheckRun(id string) error {
	if _, known := s.Runs.Record(id); !known {
		return wire.NotFound("no run has the id %.80q; check it and FLEET_SERVER, and whether it is past the retention that `fleetctl storage` shows", id)
	}
	return nil
}

// Run returns one run, with its cases.
func (s *Service) Run(ctx context.Context, id string) (run.Run, error) {
	if err := s.CheckRun(id); err != nil {
		return run.Run{}, err
	}
	return s.Runs.Run(ctx, id)
}

// CancelRun asks a run to stop. Asking again is harmless.
func (s *Service) CancelRun(ctx context.Context, id string) (run.Run, error) {
	if err := s.CheckRun(id); err != nil {
		return run.Run{}, err
	}
	if err := s.Runs.Cancel(ctx, id, "by "+access.From(ctx).Name); err != nil {
		return run.Run{}, err
	}
	if record, _ := s.Runs.Record(id); record.Halt != planner.Cancelled && record.Run.Status.Final() {
		return run.Run{}, wire.Conflict("%s has already %s, so there is nothing to cancel", id, record.Run.Status)
	}
	return s.Runs.Run(ctx, id)
}

// ListRuns returns runs without their cases, newest first.
func (s *Service) ListRuns(ctx context.Context, filter wire.Filter) ([]run.Run, error) {
	if err := checkFilter(filter); err != nil {
		return nil, err
	}
	runs := []run.Run{}
	for _, record := range s.Runs.Records() {
		if len(runs) == cmp.Or(filter.Limit, wire.DefaultListLimit) || record.Run.CreatedAt.Before(filter.Since) {
			break
		}
		if filter.Suite != "" && filter.Suite != record.Run.Suite {
			continue
		}
		shown, err := s.Runs.Summary(ctx, record.Run.ID)
		if errors.Is(err, store.ErrNotFound) { // it has just been pruned
			continue
		} else if err != nil {
			return nil, err
		}
		if len(filter.Status) == 0 || slices.Contains(filter.Status, shown.Status) {
			runs = append(runs, shown)
		}
	}
	return runs, nil
}
