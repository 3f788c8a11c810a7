package task

// An InputValue is a text that a goal may type, or a reference to a secret one.
type InputValue struct {
	Value       string `json:"value,omitempty"`
	Secret      string `json:"secret,omitempty" doc:"The name of a stored secret, in place of value."`
	Description string `json:"description,omitempty"`
}

// SecretMask is what a screen shows where the phone shows the secret of the named input.
func SecretMask(input string) string { return "‹secret:" + input + "›" }

// When a task may use its provider's planner.
const (
	PlanFirst        = "first"
	PlanOnEscalation = "on-escalation"
	PlanOff          = "off"
)

// Tuning says how far the agent relies on a model. A zero field takes the agent's default.
type Tuning struct {
	Plan               string   `json:"plan,omitempty" enum:"first,on-escalation,off"`
	ActionConfidence   float64  `json:"action_confidence,omitempty" doc:"The least probability of the chosen kind of move."`
	ArgumentConfidence float64  `json:"argument_confidence,omitempty" doc:"The least probability of its target, among moves of that kind."`
	FinishConfidence   float64  `json:"finish_confidence,omitempty" doc:"The least probability that a step is done."`
	Margin             float64  `json:"margin,omitempty" doc:"The least lead of the best move over the next."`
	UncertainRetries   *int     `json:"uncertain_retries,omitempty" doc:"How often to look again when unsure."`
	ReobserveDelay     Duration `json:"reobserve_delay,omitempty" doc:"The wait before looking again."`
}

// A Consideration is one move that the agent weighed.
type Consideration struct {
	Move        string  `json:"move"`
	Risk        Risk    `json:"risk,omitempty"`
	Gate        string  `json:"gate,omitempty" doc:"Why it was withheld or would wait for a person."`
	Probability float64 `json:"probability,omitempty"`
	Chosen      bool    `json:"chosen,omitempty"`
}
