// Package run describes regression runs: a suite's cases on a matrix of phones, and what came of them.
// Its JSON is stored and is a promise to users: add to it, and never rename.
package run

import "github.com/phonefleet/phonefleet/internal/task"

// Limits on a run.
const (
	MaxCases      = 50_000
	MaxCells      = 2000
	MaxExecutions = 100_000 // cases times cells times repeats
	MaxRetries    = 10
	MaxRepeat     = 1000
)

// A Spec is a suite as it is submitted.
type Spec struct {
	Name  string `json:"name" doc:"History and the last good build are kept under it."`
	Cases []Case `json:"cases"`
	// Files are the submitter's arguments, for the command that runs a case again.
	Files []string `json:"files,omitempty"`
	// Flags are those of the submitter's that shape each case, for the same command.
	Flags []string `json:"flags,omitempty"`
	// Flows holds each flow once. A case's flow, setup or teardown that has only a name refers to it, or else to a stored flow.
	Flows map[string]task.Flow `json:"flows,omitempty"`

	Matrix []map[string]string `json:"matrix,omitempty" doc:"A selector for each cell. Without any, there is one cell."`
	On     map[string]string   `json:"on,omitempty" doc:"Narrows every cell."`
	Each   []string            `json:"each,omitempty" doc:"Splits every cell by the values that its phones have for these keys."`
	Only   map[string][]string `json:"only,omitempty" doc:"For a case's name, the only cells that it runs in."`
	// Partial keeps a few passing cases from making a build the suite's last good one.
	Partial bool `json:"partial,omitempty" doc:"Some of the suite's cases or phones were filtered out."`

	Priority    int    `json:"priority,omitempty"`
	Group       string `json:"group,omitempty" doc:"Starting this run cancels the earlier ones of its group."`
	RetryBudget *int   `json:"retry_budget,omitempty" doc:"Retries in the whole run."`
	BlameBudget *int   `json:"blame_budget,omitempty" doc:"Reruns in the whole run that only look for a failure's cause."`
	Repeat      int    `json:"repeat,omitempty" doc:"Run each case this many times in each cell."`
	FailOnFlaky bool   `json:"fail_on_flaky,omitempty"`
	// Timeout bounds the whole run. Each case has its own as well.
	Timeout task.Duration `json:"timeout,omitempty"`
}

// A Case is one test, with the suite's defaults and one row of its data filled in.
type Case struct {
	Name string `json:"name" doc:"Unique in the suite."`
	// Task's own selector limits the cells that the case runs in.
	Task         task.Spec `json:"task"`
	Retries      int       `json:"retries,omitempty"`
	KnownFailure string    `json:"known_failure,omitempty" doc:"Why it is known to fail. It is then reported, and does not gate."`
	File         string    `json:"file,omitempty"`
	Line         int       `json:"line,omitempty"`
}

// A Cell is one kind of phone.
type Cell struct {
	Name string            `json:"name" doc:"Stays the same from run to run."`
	On   map[string]string `json:"on"`
}

// A Plan is what submitting a Spec would do.
type Plan struct {
	Cells      []PlannedCell `json:"cells"`
	Cases      int           `json:"cases"`
	Executions int           `json:"executions"`
	Builds     []Build       `json:"builds"`
	Estimate   task.Duration `json:"estimate"`
	Bottleneck string        `json:"bottleneck" doc:"The cell, resource or case that sets the estimate."`
	Warnings   []string      `json:"warnings"`
}

// A PlannedCell is a Cell and the phones that fit it now.
type PlannedCell struct {
	Cell
	Devices  []string      `json:"devices"`
	Cases    int           `json:"cases"`
	Estimate task.Duration `json:"estimate"`
}

// A Build is what a run is pinned to.
type Build struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
}
