package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/instrument"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

const maxOutputBytes = 8 << 20

// instrument takes the task's tests through the gate, so they start once whatever dies.
func (p *phone) instrument(ctx context.Context, v visit, call task.Call) (result task.Result, err error) {
	event := newEvent(call, task.MutationResolved)
	record, err := p.store.Task(ctx, call.Task)
	if err != nil {
		return result, err
	}
	spec := record.Task.Spec
	job, err := instrument.Plan(ctx, v.device, v.about.Platform, *spec.Instrumentation)
	if _, final := errors.AsType[*task.Failure](err); final {
		return result, err
	} else if err != nil {
		return result, p.blame(v, err)
	}
	if len(p.allowed) > 0 && !slices.ContainsFunc(p.allowed, func(app adapters.App) bool { return app.ID == job.Target }) {
		return result, task.Fail(task.SafetyBlocked, "APP_NOT_ALLOWED", "%s is not among the apps that host %s may launch; add it there with --app", job.Target, call.Lease.Host)
	}
	earlier, err := crashes(ctx, v.device, job.Target)
	seesCrashes := err == nil
	entry, err := p.pass(ctx, v, change{
		key:    store.JournalKey(call, "tests"),
		action: adapters.Action{Kind: "instrument"},
		entry:  store.Entry{Summary: fmt.Sprintf("%.300s", spec.Title()), Outside: len(spec.Allow) > 0 && !spec.Instrumentation.List},
		do:     func(ctx context.Context, entry *store.Entry) error { return p.runTests(ctx, call, &job, entry) },
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return result, err
	}
	if entry.OutputRef == "" {
		if entry.Unsettled() { // a host that died left them running
			_, _ = p.pass(ctx, v, change{
				key: store.JournalKey(call, "stop-tests"), action: adapters.Action{Kind: "instrument"},
				entry: store.Entry{Summary: "Stop the tests", Housekeeping: true},
				do:    func(ctx context.Context, _ *store.Entry) error { return job.Stop(ctx) },
			})
		}
		return result, p.testsInterrupted(entry)
	}
	if result, err = store.Value[task.Result](ctx, p.store, entry.OutputRef); err != nil {
		return result, err
	}
	if event.Message = entry.Summary + ": " + result.Answer; result.Failure != nil {
		event.Message += result.Failure.Message
		if result.Failure.Category == task.AppCrashed && seesCrashes {
			now, _ := crashes(ctx, v.device, job.Target) // the output tells of the crash too
			p.keepCrashReports(ctx, v, crashIDs(earlier), now)
		}
	}
	return result, p.store.AddEvent(ctx, call.Task, event)
}

// runTests puts the verdict into the entry, for a repeat of the activity to find. Tests that were stopped have none.
func (p *phone) runTests(ctx context.Context, call task.Call, job *instrument.Job, entry *store.Entry) error {
	output, err := job.Run(ctx)
	mask, keeping := p.secrets.redactor.Text, context.WithoutCancel(ctx)
	if output != "" {
		p.exhibit(keeping, call, task.Artifact{Name: "output.txt", Kind: task.OutputArtifact}, tail(mask(output), maxOutputBytes))
	}
	if err != nil {
		p.dossier.tests = job.Tests(output, mask)
		if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			entry.Detail, err = "they were stopped when their host stopped or lost fleetd", nil
		}
		return err
	}
	entry.OutputRef, err = store.PutValue(keeping, p.store, call, "verdict", job.Judge(output, mask))
	return err
}

func (p *phone) testsInterrupted(entry store.Entry) error {
	switch {
	case entry.Outcome == task.Refused && entry.Cause == store.Unsupported:
		return task.Fail(task.UnsupportedTask, "TESTS_UNSUPPORTED", "%s cannot start the tests: %s", p.id, entry.Detail)
	case entry.Outcome == task.Refused:
		return task.Fail(task.DeviceUnavailable, task.PhoneLost, "the tests did not reach %s: %s", p.id, entry.Detail)
	case entry.HasOutsideEffects():
		return task.Fail(task.OutcomeUnknown, "TESTS_INTERRUPTED",
			"the tests on %s gave no verdict (%s), and were not started again; check what they did before you submit the task again", p.id, entry.Detail)
	}
	return task.Fail(task.DeviceUnavailable, "TESTS_INTERRUPTED", "the tests on %s gave no verdict (%s), and were not started again; submit the task again", p.id, entry.Detail)
}
