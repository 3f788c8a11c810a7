package report

import (
	"cmp"

	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// OfTask presents a single task as a run of one case, which gates exactly if the task's exit code is not 0.
func OfTask(t task.Task) run.Run {
	r := run.Run{
		ID: t.ID, Suite: "task", Status: t.Status, SubmittedBy: t.SubmittedBy, CreatedAt: t.CreatedAt, FinishedAt: t.FinishedAt,
		Counts: run.Counts{Total: 1}, TemporalUI: t.TemporalUI, TraceUI: t.TraceUI,
	}
	result := run.Result{Name: nameOf(t.Spec), Attempts: []run.Attempt{{
		Task: t.ID, Purpose: "first", Status: t.Status, Device: t.Device, Failure: t.Failure, Verified: t.Verified,
		Repaired: t.Repair != nil, OutsideEffects: t.OutsideEffects, OnlySignedIn: t.OnlySignedIn, Steps: t.Steps, TraceID: t.TraceID,
		StartedAt: t.StartedAt, FinishedAt: t.FinishedAt,
	}}}
	if t.Run != nil {
		r.Suite, result.Name, result.Cell = t.Run.Suite, t.Run.Case, t.Run.Cell
	}
	failure := cmp.Or(t.Failure, &task.Failure{})
	switch {
	case t.Status == task.Succeeded && t.Repair != nil:
		result.Verdict, result.Reason, r.Counts.Flaky = run.Flaky, "it passed only after the agent had mended its recording", 1
	case t.Status == task.Succeeded:
		result.Verdict, r.Counts.Passed = run.Passed, 1
	case t.Status == task.Cancelled:
		result.Verdict, result.Reason, r.Counts.NotRun, r.ExitCode = run.NotRun, "the task was cancelled", 1, task.ExitCancelled
	case t.Status == task.WaitingForUser:
		result.Verdict, r.Counts.NotRun, r.ExitCode = run.NotRun, 1, task.ExitPersonNeeded
		result.Reason = "it waits for a person: " + cmp.Or(t.Question, &task.Question{}).Prompt
	case !t.Status.Final():
		result.Verdict, result.Reason, r.Counts.NotRun, r.ExitCode = run.NotRun, cmp.Or(t.Reason, "it has not ended yet"), 1, task.ExitFleet
	case failure.Category == task.StepLimit:
		result.Verdict, result.Reason, r.Counts.Failed, r.ExitCode = run.Failed, failure.Message, 1, task.ExitStepLimit
	case failure.Fault == task.FleetFault:
		result.Verdict, result.Reason, r.Counts.FleetError, r.ExitCode = run.FleetError, failure.Message, 1, task.ExitFleet
	default:
		result.Verdict, result.Reason, r.Counts.Failed, r.ExitCode = run.Failed, failure.Message, 1, task.ExitFailed
	}
	result.Gates = r.ExitCode != 0
	r.Cases, r.Cells = []run.Result{result}, []run.Cell{{Name: result.Cell}}
	return r
}

func nameOf(spec task.Spec) string {
	const longest = 200
	return view.Clip(oneLine(cmp.Or(spec.Name, spec.Title(), "task")), longest)
}
