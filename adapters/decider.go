package adapters

import (
	"context"
	"fmt"
	"time"
)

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
	// DoneWhen, unless it is empty, is what the screen shows once Subgoal is met.
	DoneWhen string
	// Rules are the operator's. They add to the provider's fixed policy and never replace it.
	Rules []string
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
	// The key "" holds that of no candidate.
	Probabilities map[string]float64
	// Done is the likelihood that the screen already shows Question.DoneWhen: 0 or 1 if the provider gives none.
	Done  float64
	Usage Usage
}

// Usage is what one answer cost. It is zero for a provider that is no model.
type Usage struct {
	Model        string        `json:"model"` // the version that answered
	InputTokens  int           `json:"input_tokens"`
	OutputTokens int           `json:"output_tokens"`
	Latency      time.Duration `json:"latency"`
	Requests     int           `json:"requests"` // retries included
}

// A KeyChecker is a Decider that can tell, without a decision, whether it will be served.
type KeyChecker interface {
	CheckKey(ctx context.Context) error
}

// A ProviderError is why a provider gave no answer, after the retries that could help.
type ProviderError struct {
	// Reason is a stable code, such as KEY_REFUSED, OUT_OF_CREDIT, REGION_BLOCKED or MALFORMED_REPLY.
	Reason string
	// Message names the cause and the remedy. It never holds the key or the request.
	Message string
}

func (e *ProviderError) Error() string { return fmt.Sprintf("%s: %s", e.Reason, e.Message) }
