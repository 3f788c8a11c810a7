package adapters

import "context"

// A Decider picks the next move toward a goal. It only chooses: code builds
// the candidates, carries out the choice and judges whether the goal is met.
type Decider interface {
	Decide(ctx context.Context, question Question) (Choice, error)
}

// A Question asks which candidate comes next.
type Question struct {
	Goal string
	// Subgoal is the part of the goal to work on now.
	Subgoal    string
	Screen     Screen
	Candidates []Candidate
	// Recent describes the latest moves and what came of them, oldest first.
	Recent []string
}

// A Candidate is a move that is possible on the current screen.
type Candidate struct {
	ID string
	// Verb is the kind of move, such as "tap", "type", "scroll_down" or "back".
	Verb string
	// Label names what the move applies to, in the screen's own words.
	Label string
	Role  Role // of the element, for a move that has one
	// Tried counts how often the task has made this move on this page.
	Tried int
}

// A Choice answers a Question.
type Choice struct {
	// ID is the chosen candidate's, or empty if none leads to the goal.
	ID string
	// Probabilities holds the likelihood of each candidate by ID, where the provider knows it.
	Probabilities map[string]float64
}
