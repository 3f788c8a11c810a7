// Package planner decides what a regression run does next and what came of it. It does no I/O and has no clock.
//
// At submit, Lay fixes the cells; store the Layout with the run. Then:
//
//	p := planner.New(input)
//	p.Restore(records)        // after a crash: every stored order, with its outcome if it has one
//	p.RestoreGivenUp(stored)
//	for {
//		p.SetRack(rack)       // at first, and when it has changed
//		p.Started, p.Ended, p.Stop
//		step := p.Next(now)   // store each order BEFORE submitting its task
//		if step.Over { return p.Judge() }
//	}
//
// Telling it a thing twice is harmless. A Planner is not safe for concurrent use.
package planner

import (
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Phone is what the planner knows of one.
type Phone struct {
	ID       string
	Model    string
	Platform string
	// State is the inventory's. Phones that are ready, leased or preparing can take work.
	State string
	// Fields holds every field and label by its selector key. Only Lay reads it.
	Fields map[string]string
}

// A Rack is the fleet at one moment.
type Rack struct {
	Phones []Phone
	// Fit returns the ids of the Phones that a selector picks, whatever their state.
	Fit func(on map[string]string) ([]string, error)
	// Pools gives the number of items in each pool of resources.
	Pools map[string]int
}

// Input is what a Planner is built from.
type Input struct {
	RunID  string
	Spec   run.Spec // with its builds pinned
	Layout Layout
	// Expected gives a case's past duration in a cell, or zero. It may be nil.
	Expected func(name, cell string) time.Duration
	// LastGood holds, by build name, the last good build with its files.
	LastGood map[string]task.Build
	// Explain says what a queued attempt waits for, or nothing. It may be nil.
	Explain func(taskID string) string
}

// Purpose says why an attempt is made.
type Purpose string

// The first four decide verdicts. The others are experiments.
const (
	First         Purpose = "first"
	Listing       Purpose = "listing"
	Retry         Purpose = "retry"
	FleetRetry    Purpose = "fleet_retry"
	Sibling       Purpose = "sibling"
	SamePhone     Purpose = "same_phone"
	OtherModel    Purpose = "other_model"
	LastGoodBuild Purpose = "last_good_build"
)

// An Order asks for one attempt. It is small, and is stored as it is; Planner.Task gives what to submit.
type Order struct {
	ID      string    `json:"task_id"`
	Case    int       `json:"case"` // in Spec.Cases
	Part    string    `json:"part,omitempty"`
	Cell    int       `json:"cell"`            // in Layout.Cells
	Round   int       `json:"round,omitempty"` // which repetition; -1 for an experiment
	Number  int       `json:"number"`          // from 1 within the round
	Purpose Purpose   `json:"purpose"`
	Avoid   []string  `json:"avoid,omitempty"`
	Pin     string    `json:"pin,omitempty"`
	At      time.Time `json:"at"`
}

// An Outcome is what the planner needs of a task that has ended.
type Outcome struct {
	run.Attempt
	Platform      string `json:"platform,omitempty"`
	OutsideAction string `json:"outside_action,omitempty"`
	// Tests are those of a listing.
	Tests []task.Test `json:"tests,omitempty"`
}

// OutcomeOf reads an ended task. Model and Platform are taken from the rack if left empty.
func OutcomeOf(t task.Task) Outcome {
	outcome := Outcome{OutsideAction: t.OutsideAction, Attempt: run.Attempt{
		Task: t.ID, Status: t.Status, Device: t.Device, Failure: t.Failure, Verified: t.Verified, OutsideEffects: t.OutsideEffects,
		OnlySignedIn: t.OnlySignedIn, Repaired: t.Repair != nil, Steps: t.Steps, TraceID: t.TraceID, StartedAt: t.StartedAt, FinishedAt: t.FinishedAt,
	}}
	if t.Spec.Instrumentation != nil && t.Spec.Instrumentation.List {
		outcome.Tests = t.Tests
	}
	return outcome
}

// A Record is a stored order, and its outcome once it has one.
type Record struct {
	Order   Order    `json:"order"`
	Outcome *Outcome `json:"outcome,omitempty"`
}

// Halt is why a run is stopped from outside.
type Halt string

// The causes of a Halt.
const (
	Cancelled Halt = "cancelled"
	TimedOut  Halt = "timed_out"
)

// A Step is what to do now.
type Step struct {
	// Start is in the order in which the tasks should join the queue.
	Start []Order
	// Cancel names attempts that are no longer wanted. Their ends must still be told.
	Cancel     []string
	Quarantine []Quarantine
	// GivenUp must be stored with the orders.
	GivenUp []GivenUp
	// Decided have their final verdict; their blame may still change. After Restore the earlier ones come again.
	Decided []run.Result
	// Over says that nothing is in flight and nothing is left to start.
	Over bool
}

// GivenUp says that the cases which want the same phones and resources will run no further.
type GivenUp struct {
	Lane int    `json:"lane"`
	Why  string `json:"why"`
	// Broken has, by platform, why its build is held to be broken. Without any, an attempt timed out in the queue.
	Broken map[string]string `json:"broken,omitempty"`
}

// A Quarantine asks for a phone to be taken out of service.
type Quarantine struct {
	Device string
	Reason string
}
