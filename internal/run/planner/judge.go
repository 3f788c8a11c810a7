package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Judge gives the run as it stands, at any time. It leaves the times, the submitter, the schedule and the links to the caller.
func (p *Planner) Judge() run.Run {
	p.settle()
	r := run.Run{
		ID: p.in.RunID, Suite: p.in.Spec.Name, Group: p.in.Spec.Group, Partial: p.in.Spec.Partial, Counts: p.counts, Cells: p.in.Layout.Cells,
		Builds: Builds(p.in.Spec), Cases: make([]run.Result, 0, p.counts.Total), Warnings: append([]string{}, p.warnings...),
	}
	begun, finished, failed, tried, signedInAgain := false, len(p.flying) == 0, false, false, 0
	for _, top := range p.entries {
		entries := top.parts
		if len(entries) == 0 {
			entries = []*entry{top}
		}
		for _, e := range entries {
			result := p.result(e)
			r.Cases = append(r.Cases, result)
			begun, finished = begun || top.begun, finished && e.decided && e.probe.queued == 0
			failed = failed || result.Gates && (result.Verdict == run.Failed || result.Verdict == run.Flaky)
			tried = tried || slices.ContainsFunc(e.attempts(), func(a *attempt) bool { return a.passed() && !e.listing || a.failed() && !a.failedAtOutset() })
			if e.signedInAgain() {
				signedInAgain++
			}
			if result.KnownFailure != "" && result.Verdict == run.Passed {
				r.Warnings = append(r.Warnings, fmt.Sprintf("%s passed in %s, though it is marked as a known failure (%s); remove the mark if it is mended",
					result.Name, result.Cell, result.KnownFailure))
			}
		}
	}
	if signedInAgain > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%d of the cases were run again after their set-up had sent credentials; with a secret for the password, that is no outside effect", signedInAgain))
	}
	r.Failures = groupFailures(r.Cases)
	r.Status, r.ExitCode, r.Reason = task.Failed, task.ExitFleet, p.whyStopped()
	switch {
	case !finished && begun:
		r.Status, r.Reason = task.Running, p.Waiting()
	case !finished:
		r.Status, r.Reason = task.Queued, p.Waiting()
	case p.cutShort && p.halt == Cancelled:
		r.Status, r.ExitCode = task.Cancelled, task.ExitCancelled
	case failed:
		r.ExitCode = task.ExitFailed
	case r.Counts.Passed+r.Counts.Flaky+r.Counts.Failed == 0:
		r.Reason = cmp.Or(r.Reason, "no case ran to its end; see each case's reason")
	case !tried: // which only known failures let pass so far
		r.ExitCode, r.Reason = task.ExitFailed, cmp.Or(r.Reason, "no case got past its install and set-up; see each case's reason")
	case r.Counts.FleetError+r.Counts.NotRun == 0:
		r.Status, r.ExitCode = task.Succeeded, 0
	}
	return r
}

// signedInAgain reports whether a retry or an experiment followed an attempt that had only signed in.
func (e *entry) signedInAgain() bool {
	return slices.ContainsFunc(e.attempts(), func(a *attempt) bool { return a.OnlySignedIn && (a != a.round.last() || len(e.probe.attempts) > 0) })
}

func (p *Planner) whyStopped() string {
	var reasons []string
	for _, platform := range slices.Sorted(maps.Keys(p.builds)) {
		if broken := p.builds[platform].broken; broken != "" {
			reasons = append(reasons, broken)
		}
	}
	if p.cutShort {
		reasons = append(reasons, p.haltReason())
	}
	return strings.Join(reasons, "; ")
}

// Waiting says why the run is held up, or nothing if it is not.
func (p *Planner) Waiting() string {
	for _, l := range p.lanes {
		if l.open > 0 && l.closed == "" && len(l.usable) == 0 {
			return fmt.Sprintf("no phone of the cell %s can take work; `fleetctl devices` says why", p.cellName(l.Cell))
		}
	}
	for _, a := range p.flying {
		if a.Device != "" {
			return ""
		}
	}
	if len(p.flying) == 0 {
		return ""
	}
	if p.in.Explain != nil {
		oldest := slices.MinFunc(slices.Collect(maps.Values(p.flying)), oldestFirst)
		if why := p.in.Explain(oldest.Task); why != "" {
			return why
		}
	}
	return "joining the queue for a phone"
}

// Builds lists the named builds that a run is pinned to.
func Builds(spec run.Spec) []run.Build {
	builds := []run.Build{}
	for _, c := range spec.Cases {
		for _, app := range c.Task.Install {
			if build := (run.Build{Name: app.Build, Digest: app.Digest}); app.Build != "" && !slices.Contains(builds, build) {
				builds = append(builds, build)
			}
		}
	}
	return builds
}

func (p *Planner) result(e *entry) run.Result {
	c, attempts := p.in.Spec.Cases[e.key.index], e.attempts()
	result := run.Result{
		Name: e.name, Cell: p.cellName(e.key.cell), KnownFailure: c.KnownFailure, File: c.File, Line: c.Line,
		Attempts: public(attempts), Rerun: p.rerunCommand(e),
	}
	if len(e.probe.attempts) > 0 {
		result.Experiments = public(e.probe.attempts)
	}
	if e.key.part != "" {
		result.PartOf = c.Name
	}
	result.Verdict, result.Reason = p.verdict(e)
	switch result.Verdict {
	case run.Failed:
		result.Gates = c.KnownFailure == ""
	case run.Flaky:
		result.Gates = c.KnownFailure == "" && (p.in.Spec.FailOnFlaky || slices.ContainsFunc(attempts, (*attempt).crashed))
	case run.FleetError, run.NotRun:
		result.Gates = true
	}
	result.Blame, result.BlameReason = p.blame(e, result.Verdict)
	return result
}

func (p *Planner) verdict(e *entry) (run.Verdict, string) {
	if !e.decided {
		return run.NotRun, "it has not ended yet"
	}
	var passes, failures, repairs int
	var failure, fault, cancelled *attempt
	for _, a := range e.attempts() {
		switch {
		case a.passed() && e.listing:
			return run.NotRun, e.skipped
		case a.passed():
			if passes++; a.Repaired {
				repairs++
			}
		case a.failed():
			if failures++; failure == nil || !failure.crashed() {
				failure = a
			}
		case a.fleetFault() && !a.round.last().passed():
			fault = a
		case !a.round.last().passed():
			cancelled = a
		}
	}
	explain := func(a *attempt) string { return strings.TrimSuffix(a.Failure.Message+"; "+a.round.note, "; ") }
	repeated := len(e.rounds) > 1
	switch {
	case failures > 0 && passes == 0 && repeated:
		return run.Failed, fmt.Sprintf("failed all %d times: %s", failures, explain(failure))
	case failures > 0 && passes == 0:
		return run.Failed, explain(failure)
	case failures > 0 && passes+failures >= len(e.rounds):
		return run.Flaky, fmt.Sprintf("failed %d of %d times (%d%%): %s", failures, failures+passes, (200*failures/(failures+passes)+1)/2, failure.Failure.Message)
	case passes == len(e.rounds) && repairs > 0:
		return run.Flaky, "it passed only after the agent had mended its recording; check that the app was meant to change"
	case passes == len(e.rounds):
		return run.Passed, ""
	}
	done := ""
	if passes > 0 {
		done = fmt.Sprintf("%d of %d repetitions passed and %d failed; ", passes, len(e.rounds), failures)
	}
	switch {
	case fault != nil:
		return run.FleetError, done + explain(fault)
	case cancelled != nil && e.skipped == "":
		return run.NotRun, done + "its attempt " + cancelled.Task + " was cancelled"
	}
	return run.NotRun, done + e.skipped
}
