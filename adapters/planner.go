package adapters

import "context"

// A Planner is a Decider that can also split a goal into steps and review the
// end. Code checks whatever it returns, and trusts none of it.
type Planner interface {
	Plan(ctx context.Context, request PlanRequest) (Plan, error)
	Review(ctx context.Context, request PlanRequest) (Review, error)
}

// A PlanRequest says where a goal stands.
type PlanRequest struct {
	Goal   string
	Screen Screen
	Apps   []App
	// Tools describes, by name, the tools that this goal may use and their arguments.
	Tools map[string]string
	// Inputs describes, by name, the values that a step may type by writing ${name}.
	Inputs map[string]string
	// Facts are readings from the phone, by name.
	Facts map[string]string
	// Finished are the steps that are done, and Trouble says why the last plan failed.
	Finished []string
	Trouble  string
	Rules    []string
}

// A Plan holds what is left to do.
type Plan struct {
	Steps []PlanStep
	Usage Usage
}

// A PlanStep calls Tool, or if that is empty works on the screen.
type PlanStep struct {
	Instruction string            `json:"instruction"`
	DoneWhen    string            `json:"done_when"` // something that will be visible
	Tool        string            `json:"tool,omitempty"`
	Args        map[string]string `json:"args,omitempty"`
	Text        string            `json:"text,omitempty"` // to be typed
}

// A Review is a model's opinion of the last screen. It is never proof.
type Review struct {
	Done   bool
	Reason string
	Answer string
	Usage  Usage
}
