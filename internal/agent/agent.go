// Package agent pursues a plain-language goal on a phone, one move at a time.
// Code turns the goal into requirements and the screen into candidates, a
// decider chooses among them, and code alone judges what has been proved.
package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Turn is all that one step knows.
type Turn struct {
	Goal string
	// App is the task's app, already opened, or empty.
	App string
	// HasExpect says that code will check the task's `expect` after a Finish.
	HasExpect bool
	Allow     []task.Risk
	// Apps may be empty, and their labels often are.
	Apps   []adapters.App
	Screen adapters.Screen
	// Last is the outcome of the previous Move, and empty at first.
	Last task.Outcome
	// Memory is the previous Decision's, and nil at first.
	Memory []byte

	// Inputs are the values that the goal may have typed, by name.
	Inputs map[string]task.InputValue
	// CanAsk says that a person can be reached. A risky Move outside Allow is
	// then returned, and made only once it is approved.
	CanAsk bool
	// Answer replies to the previous Decision's Ask.
	Answer string
	Tuning task.Tuning
	// Rules are the operator's additions to the provider's policy.
	Rules []string
	// RiskWords are the operator's additions to the risk classifier.
	RiskWords    map[task.Risk][]string
	Capabilities []adapters.Capability
	// Facts were read from the phone as the task began: battery_level, model, os_version, api_level and locale.
	Facts map[string]string
	// StepsLeft and CallsLeft are what remains of the task's budgets. Zero sets no limit, and a negative number leaves none.
	StepsLeft, CallsLeft int
	// Learns asks for Notes, and FromFirstPage that the goal begins on its app's first page.
	Learns, FromFirstPage bool
}

// A Decision holds exactly one of Move, Ask, Finish and Failure.
type Decision struct {
	Ask *task.Question
	// Proves says that this screen gave evidence, so it is worth a picture.
	Proves bool
	// Usage has an entry for each answer of a model.
	Usage []adapters.Usage
	// Considered lists the moves that were weighed, for a person who asks why.
	Considered []task.Consideration
	Move       *Move
	Finish     *Finish
	Failure    *task.Failure
	Memory     []byte
	// Notes are in the order of what they tell of.
	Notes []Note
	// Progress leaves the attempt and the subtask to the caller.
	Progress task.Progress
	// ProviderCalls counts the questions put to the decider for this Decision.
	ProviderCalls int
}

// A Move is the next thing to do on the phone.
type Move struct {
	Summary string
	// Action is nil for a move that only looks again.
	Action *adapters.Action
	Target *adapters.Element
	Risk   task.Risk
	// Secret names the input that a TypeText action types. The action's own Text is then empty.
	Secret string
	// Wait comes before the look of a move that has no Action.
	Wait time.Duration
}

// A Finish ends the task as a success.
type Finish struct {
	// Verified is true only if code saw evidence for every part of the goal.
	Verified bool
	Evidence []task.Evidence
	Answer   string
	Warnings []string
}

// Decide takes one step. It keeps no state of its own, so a step that was cut
// short can be repeated. An error means that the decider failed.
func Decide(ctx context.Context, decider adapters.Decider, turn Turn) (Decision, error) {
	remembered, failure := recall(turn, hasModel(decider))
	if failure != nil {
		return Decision{Failure: failure, Memory: turn.Memory}, nil
	}
	proved := len(remembered.Evidence)
	s := newStep(decider, turn, remembered)
	decision, err := s.decide(ctx)
	decision.ProviderCalls, decision.Usage, decision.Considered = s.providerCalls, s.usage, s.considered
	if decision.Notes = s.notes; err != nil {
		return decision, err
	}
	for i := proved; i < len(remembered.Evidence); i++ { // a Finish shares this slice
		decision.Proves, remembered.Evidence[i] = true, check.Pin(remembered.Evidence[i], turn.Screen)
	}
	for _, evidence := range remembered.Evidence {
		if evidence.Satisfied {
			decision.Progress.Proved++
		}
	}
	if decision.Finish == nil && len(remembered.Todo) > 0 {
		decision.Progress.Subgoal, decision.Progress.Left = remembered.Todo[0].String(), len(remembered.Todo)
	}
	decision.Memory, err = json.Marshal(remembered)
	return decision, err
}
