package view

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	maxSteps = 1000
	maxTests = 2000
)

// A Result is one case in one cell, for the template "result".
type Result struct {
	*run.Result
	// Shown has the attempts, and then the experiments.
	Shown []Attempt
}

// An Attempt is one task, for the template "attempt". It shows as much as has been set.
type Attempt struct {
	run.Attempt
	Mark            Mark
	Number          int
	Experiment      bool
	Why             string
	Trace, Workflow string
	Page            string // the task's own, if it has one

	Goal, Answer  string
	Warnings      []string
	Checks        []task.Evidence
	Tests         []Test
	UnlistedTests int
	Misfits       []string
	Diff          []DiffLine

	Log           []Step
	UnlistedSteps int
	Frames        []Frame
	Videos        []File
	Files         []File
	// Missing says what could not be shown, and why.
	Missing []string
}

// A Step is one line of what an attempt did.
type Step struct {
	Number  int
	At      string // since the attempt began
	Message string
	// Minor marks what the agent saw or chose, as opposed to what happened.
	Minor bool
}

// A Test is one of an instrumentation's.
type Test struct {
	task.Test
	Mark Mark
}

// A DiffLine is one line of a repair.
type DiffLine struct{ Class, Text string }

var purposes = map[string]string{
	"first": "", "listing": "Lists the tests", "fleet_retry": "Retry after a fault of the fleet", "sibling": "On a sibling phone",
	"same_phone": "On the same phone", "other_model": "On another model", "last_good_build": "On the last good build",
}

// NewResult has what the run itself knows of its i-th case.
func NewResult(r run.Run, i int) Result {
	result := Result{Result: &r.Cases[i]}
	for kind, attempts := range [][]run.Attempt{result.Attempts, result.Experiments} {
		for n, a := range attempts {
			shown := Attempt{Attempt: a, Mark: attemptMark(a), Number: n + 1, Experiment: kind == 1, Why: sentence(a.Purpose)}
			if why, known := purposes[a.Purpose]; known {
				shown.Why = why
			}
			if r.TemporalUI != "" {
				shown.Workflow = r.TemporalUI + url.PathEscape(a.Task)
			}
			if a.TraceID != "" {
				shown.Trace = strings.ReplaceAll(r.TraceUI, "{trace_id}", url.QueryEscape(a.TraceID))
			}
			result.Shown = append(result.Shown, shown)
		}
	}
	return result
}

// SetTask adds the task's checks, tests and repair.
func (a *Attempt) SetTask(t task.Task) {
	a.Goal, a.Answer, a.Warnings, a.Checks = t.Spec.Title(), t.Answer, t.Warnings, t.Evidence
	for _, test := range t.Tests {
		mark := cmp.Or(map[string]Mark{"passed": passedMark, "failed": failedMark}[test.Status], Mark{"idle", "–", sentence(test.Status)})
		a.Tests = append(a.Tests, Test{test, mark})
	}
	rank := map[Mark]int{failedMark: -1}
	slices.SortStableFunc(a.Tests, func(x, y Test) int { return rank[x.Mark] - rank[y.Mark] })
	a.UnlistedTests = max(0, len(a.Tests)-maxTests)
	a.Tests = a.Tests[:len(a.Tests)-a.UnlistedTests]
	if t.Repair != nil {
		a.Misfits = t.Repair.Misfits
		for line := range strings.Lines(Plain(t.Repair.Diff)) {
			a.Diff = append(a.Diff, DiffLine{map[byte]string{'+': "added", '-': "removed", '@': "muted"}[line[0]], line})
		}
	}
}

// SetEvents adds the steps, the last ones if there are too many. Call it before AddArtifact, which takes captions from them.
func (a *Attempt) SetEvents(events []task.Event) {
	a.UnlistedSteps = max(0, len(events)-maxSteps)
	for _, event := range events[a.UnlistedSteps:] {
		step := Step{Number: event.Step, Message: event.Message}
		step.Minor = slices.Contains([]task.EventType{task.TaskQueued, task.SnapshotObserved, task.ActionSelected, task.ModelAnswered}, event.Type)
		if since := event.Time.Sub(a.StartedAt); !a.StartedAt.IsZero() && since >= 0 {
			step.At = span(since)
		}
		a.Log = append(a.Log, step)
	}
}
