package task

// Names and payloads in this file are stored in workflow histories. Add to
// them; never rename or reuse one.

// The activities of a flow.
const (
	FlowActivity = "Flow" // on a phone's queue
	ChatActivity = "Chat" // on the server's
)

// The branches of a task's own flow, and of those around its work.
const (
	MainFlow     = "flow"
	SetupFlow    = "setup"
	TeardownFlow = "teardown"
)

// FlowInput runs a stretch of a flow, from its checkpoint.
type FlowInput struct {
	Call
	Flow string `json:"flow"` // the digest of its text
	// Branch tells apart the flows of one attempt, in the journal and among checkpoints.
	Branch string   `json:"branch"`
	For    Duration `json:"for"`
	Strict bool     `json:"strict,omitempty"`
	// Variables are set at the start, beside the task's inputs.
	Variables map[string]string `json:"variables,omitempty"`
	// Steps is the last step that the task has used.
	Steps int `json:"steps,omitempty"`
	// Served answers what the node of step ServedStep asked for.
	Served     *Served `json:"served,omitempty"`
	ServedStep int     `json:"served_step,omitempty"`
}

// Served is the server's answer to a node.
type Served struct {
	Result
	Text string `json:"text,omitempty"` // refers to a model's stored answer
}

// A Stretch says why a flow stopped. With only Steps and Screen set, its time was up.
type Stretch struct {
	Steps  int      `json:"steps"`
	Result *Result  `json:"result,omitempty"`
	Sleep  Duration `json:"sleep,omitempty"`
	// Question asks to approve Move on Screen.
	Question *Question `json:"question,omitempty"`
	Move     Move      `json:"move,omitzero"`
	// Screen has no Ref without a Question, and is zero if the phone was changed after it.
	Screen Sight `json:"screen,omitzero"`
	// The node of step Asker wants a Goal pursued, or the stored Prompt answered.
	Asker  int    `json:"asker,omitempty"`
	Goal   string `json:"goal,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Retried says that the node pursued its Goal in an earlier attempt of a RETRY.
	Retried bool `json:"retried,omitempty"`
}

// ChatInput puts a stored prompt to the chat model.
type ChatInput struct {
	Call
	Prompt     string `json:"prompt"`
	ModelCalls int    `json:"model_calls"` // so far
}
