package run

import (
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// IDPrefix starts every run's id, and no task's.
const IDPrefix = "run-"

// A Run is a submitted Spec and what has become of it, as users read it. Judge fills in all that follows from the attempts.
type Run struct {
	ID     string      `json:"run_id"`
	Suite  string      `json:"suite"`
	Status task.Status `json:"status" enum:"queued,running,succeeded,failed,cancelled"`
	// ExitCode is what a command that waited for the run exits with.
	ExitCode int    `json:"exit_code"`
	Reason   string `json:"reason" doc:"Why it waits, or why it stopped early."`
	Counts   Counts `json:"counts"`
	// Cases has an entry for each case in each of its cells. A list of runs leaves it out.
	Cases    []Result `json:"cases"`
	Failures []Group  `json:"failure_groups"`
	Cells    []Cell   `json:"cells"`
	Builds   []Build  `json:"builds"`
	Warnings []string `json:"warnings"`

	Partial     bool      `json:"partial,omitempty" doc:"Some of the suite's cases or phones were filtered out."`
	Group       string    `json:"group,omitempty"`
	Schedule    string    `json:"schedule,omitempty"`
	SubmittedBy string    `json:"submitted_by,omitempty"`
	TemporalUI  string    `json:"temporal_ui,omitempty" doc:"A workflow's page is this and its id."`
	TraceUI     string    `json:"trace_ui,omitempty" doc:"A trace's page is this with {trace_id} filled in."`
	CreatedAt   time.Time `json:"created_at"`
	FinishedAt  time.Time `json:"finished_at,omitzero"`
}

// Counts count a run's Cases by verdict.
type Counts struct {
	Total      int `json:"total"`
	Passed     int `json:"passed"`
	Flaky      int `json:"flaky"`
	Failed     int `json:"failed"`
	FleetError int `json:"fleet_error"`
	NotRun     int `json:"not_run"`
	// KnownFailures are those among Failed that do not gate.
	KnownFailures int `json:"known_failures"`
	// Running are those among NotRun that have begun.
	Running int `json:"running"`
}

// Verdict is how a case ended in one cell. Until it has, that is NotRun.
type Verdict string

// The verdicts.
const (
	Passed     Verdict = "passed"
	Flaky      Verdict = "flaky"
	Failed     Verdict = "failed"
	FleetError Verdict = "fleet_error"
	NotRun     Verdict = "not_run"
)

// Blame says what the evidence shows to be the cause of a failure. It is empty for a case that never failed.
type Blame string

// What can be blamed.
const (
	BlamePhone     Blame = "phone"
	BlameModel     Blame = "model"
	BlameBuild     Blame = "build"
	BlameFlakyTest Blame = "flaky_test"
	BlameFleet     Blame = "fleet"
	Unsettled      Blame = "unsettled"
)

// A Result is one case in one cell.
type Result struct {
	Name    string  `json:"name"`
	Cell    string  `json:"cell"`
	Verdict Verdict `json:"verdict" enum:"passed,flaky,failed,fleet_error,not_run"`
	// PartOf names the case that was split to make this one.
	PartOf string `json:"part_of,omitempty"`
	// Gates says that this result keeps the run from succeeding.
	Gates bool `json:"gates"`
	// Reason explains any verdict but Passed.
	Reason       string `json:"reason,omitempty"`
	Blame        Blame  `json:"blame"`
	BlameReason  string `json:"blame_reason,omitempty" doc:"The evidence for blame."`
	KnownFailure string `json:"known_failure,omitempty"`
	// Attempts decide the verdict. Experiments only decide the blame.
	Attempts    []Attempt `json:"attempts"`
	Experiments []Attempt `json:"experiments,omitempty"`
	File        string    `json:"file,omitempty"`
	Line        int       `json:"line,omitempty"`
	Rerun       string    `json:"rerun,omitempty" doc:"The command that runs it again."`
}

// WantsRerun reports whether a rerun of the run's failures has this result's case.
func (r Result) WantsRerun() bool { return r.Gates || r.Verdict == Failed }

// An Attempt is one task of a run.
type Attempt struct {
	Task     string        `json:"task_id"`
	Purpose  string        `json:"purpose" doc:"Why it was made, such as first, retry or last_good_build."`
	Status   task.Status   `json:"status"`
	Device   string        `json:"device"`
	Model    string        `json:"model"`
	Failure  *task.Failure `json:"failure"`
	Verified bool          `json:"verified"`
	// Repaired marks a success for which the agent had to mend a recording.
	Repaired       bool      `json:"repaired,omitempty"`
	OutsideEffects bool      `json:"outside_effects,omitempty"`
	OnlySignedIn   bool      `json:"only_signed_in,omitempty" doc:"Its only outside effect was that its set-up sent credentials."`
	Steps          int       `json:"steps"`
	TraceID        string    `json:"trace_id"`
	StartedAt      time.Time `json:"started_at,omitzero"`
	FinishedAt     time.Time `json:"finished_at,omitzero"`
}

// A Group is the failures that seem to have one cause.
type Group struct {
	Cause string `json:"cause"`
	Blame Blame  `json:"blame"`
	Cases []int  `json:"cases" doc:"Indexes into the run's cases."`
}

// An Update is one message of a run's stream. The last one holds the whole Run, in a final state.
type Update struct {
	// Seq counts the decided cases up to this one. A stream resumes after it.
	Seq int `json:"seq,omitempty"`
	// Case has just been decided.
	Case     *Result  `json:"case,omitempty"`
	Counts   *Counts  `json:"counts,omitempty"`
	Reason   string   `json:"reason,omitempty" doc:"Why the run waits."`
	Question *Waiting `json:"question,omitempty"`
	Run      *Run     `json:"run,omitempty"`
}

// Waiting names an attempt that waits for a person.
type Waiting struct {
	Task   string `json:"task_id"`
	Prompt string `json:"prompt"`
}
