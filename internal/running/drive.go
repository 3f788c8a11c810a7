package running

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
)

// glance is how often a run looks at the rack and the clock. An attempt's change wakes it at once.
const glance = 250 * time.Millisecond

// Drive starts a run's attempts and takes in their ends, for one stretch or until the run has ended.
// A second caller waits for the first to return.
func (r *Runs) Drive(ctx context.Context, in task.DriveInput) (task.Driven, error) {
	if in.Cancel {
		if err := r.Cancel(ctx, in.Run, "in Temporal"); err != nil {
			return task.Driven{}, err
		}
	}
	if _, open := r.find(in.Run); open != nil {
		select {
		case open.turn <- struct{}{}:
		case <-ctx.Done():
			return task.Driven{}, ctx.Err()
		}
		defer func() { <-open.turn }()
		if err := r.stretch(ctx, open); err != nil && !errors.Is(err, errOver) {
			return task.Driven{}, err
		}
	}
	now, err := r.Summary(ctx, in.Run)
	counts := now.Counts
	return task.Driven{Status: now.Status, Summary: fmt.Sprintf("%d passed, %d flaky, %d failed, %d fleet errors, %d not run",
		counts.Passed, counts.Flaky, counts.Failed, counts.FleetError, counts.NotRun)}, err
}

func (r *Runs) stretch(ctx context.Context, o *openRun) error {
	tick, end := time.NewTicker(glance), time.Now().Add(r.options.Stretch)
	defer tick.Stop()
	for {
		over, err := r.step(ctx, o)
		switch {
		case err != nil:
			o.forget() // a rebuild finds the orders and cancellations that were not carried out
			return err
		case over:
			return r.finish(ctx, o)
		case time.Now().After(end):
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-o.wake:
		case <-tick.C:
		}
	}
}

// A launch is a stored order as the task that it asks for.
type launch struct {
	id     string
	spec   task.Spec
	member task.Membership
}

func (r *Runs) step(ctx context.Context, o *openRun) (over bool, err error) {
	var step planner.Step
	var launches []launch
	if err := r.with(ctx, o, func(s *state) error {
		r.showRack(s)
		if err := errors.Join(r.gather(ctx, s, o.takeHeard()), r.heedHalt(ctx, o.id, s)); err != nil {
			return err
		}
		step = s.planner.Next(time.Now().UTC())
		if err := r.save(ctx, o.id, s, step); err != nil {
			return err
		}
		for _, order := range s.unsent {
			spec, member := s.planner.Task(order)
			launches = append(launches, launch{order.ID, spec, member})
		}
		s.unsent = nil
		return nil
	}); err != nil {
		return false, err
	}
	for _, bad := range step.Quarantine {
		if err := r.options.Pool.Quarantine(ctx, bad.Device, bad.Reason, devicepool.Actor{Kind: devicepool.ByRun, Name: o.id}); err != nil {
			slog.Warn("a bad phone could not be quarantined", "run", o.id, "phone", bad.Device, "error", err)
		}
	}
	record, _ := r.find(o.id)
	for _, next := range launches {
		if err := r.launch(ctx, record, next); err != nil {
			return false, err
		}
	}
	for _, id := range step.Cancel {
		if err := r.options.Attempts.CancelAttempt(ctx, id); err != nil {
			return false, err
		}
	}
	return step.Over, nil
}

// heedHalt stores a timeout before the planner hears of it, so that a later cancellation cannot change the reason.
func (r *Runs) heedHalt(ctx context.Context, id string, s *state) error {
	record, _ := r.find(id)
	if record.Halt == "" && s.timeout > 0 && time.Since(record.Run.CreatedAt) >= s.timeout {
		if err := r.halt(ctx, id, planner.TimedOut, ""); err != nil {
			return err
		}
		record, _ = r.find(id)
	}
	if record.Halt != "" {
		s.planner.Stop(record.Halt)
	}
	return nil
}

// launch gives each attempt a trace of its own, linked to the run's: no viewer opens one with thousands of tasks.
func (r *Runs) launch(ctx context.Context, record store.RunRecord, next launch) error {
	ctx, span := telemetry.Tracer().Start(ctx, "attempt", trace.WithNewRoot(),
		trace.WithLinks(trace.LinkFromContext(telemetry.Under(ctx, spanOf(record)))),
		trace.WithAttributes(attribute.String("phonefleet.run", record.Run.ID), attribute.String("phonefleet.task", next.id)))
	defer span.End()
	// The submitter's role was checked for every case when the run was accepted.
	return r.options.Attempts.AcceptAttempt(access.With(ctx, access.Caller{Name: record.Run.SubmittedBy}), next.id, next.spec, next.member)
}
