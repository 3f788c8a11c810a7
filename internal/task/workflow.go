package task

import (
	"encoding/json"
	"net/url"
	"strings"
	"time"
)

// Names and payloads in this file are stored in workflow histories. Add to
// them; never rename or reuse one.

// Names that Temporal knows.
const (
	Namespace    = "phonefleet"
	WorkflowName = "Task"
	ServerQueue  = "server"

	GrantedSignal = "lease-granted" // carries a Lease
	LostSignal    = "phone-lost"    // carries a Loss
	RepliedSignal = "replied"       // carries a question's id; the reply itself is in the task's record

	PhoneAttribute  = "Phone"
	StatusAttribute = "TaskStatus"
)

// Activities on the server's queue.
const (
	LeaseActivity   = "Lease"
	DecideActivity  = "Decide"
	ReleaseActivity = "Release"
	AskActivity     = "Ask"
	NotifyActivity  = "Notify"
	ResumeActivity  = "Resume"
	FinishActivity  = "Finish"
)

// Activities on a phone's queue.
const (
	PrepareActivity  = "Prepare"
	ObserveActivity  = "Observe"
	ActActivity      = "Act"
	VerifyActivity   = "Verify"
	CollectActivity  = "Collect"
	SelftestActivity = "Selftest"
)

// Failure reasons that code acts on.
const (
	PhoneLost    = "PHONE_LOST" // the task may start again on another phone
	QueueTimeout = "QUEUE_TIMEOUT"
)

// PhoneQueue names a phone's task queue. It holds the host, so that a second
// host that sees the same phone never receives its work.
func PhoneQueue(host, phone string) string { return "phone/" + url.PathEscape(host) + "/" + phone }

// Input starts the workflow. Spec has its defaults filled in.
type Input struct {
	Task    string `json:"task"`
	Attempt int    `json:"attempt"`
	Spec    Spec   `json:"spec"`
	Trace   string `json:"trace"` // W3C traceparent of the task's span
}

// A Lease is a task's hold on a phone.
type Lease struct {
	Phone    string `json:"phone"`
	Host     string `json:"host"`
	Platform string `json:"platform"`
	Epoch    uint64 `json:"epoch"`
	Attempt  int    `json:"attempt"`
}

// A Loss tells an attempt that its phone has been away for the whole grace period.
type Loss struct {
	Attempt int    `json:"attempt"`
	Reason  string `json:"reason"`
}

// A Call says on whose behalf an activity runs. Every activity's input embeds one.
type Call struct {
	Task    string `json:"task"`
	Attempt int    `json:"attempt"`
	Step    int    `json:"step,omitempty"` // zero outside the loop of steps
	Lease   Lease  `json:"lease,omitzero"`
	Trace   string `json:"trace"`
	// FirstRun is the run that the workflow began as. After a reset it differs from the current run.
	FirstRun string `json:"first_run"`
}

// Caller returns c, so that generic code can reach an embedded Call.
func (c Call) Caller() Call { return c }

// A Sight refers to a stored screen.
type Sight struct {
	Ref         string `json:"ref"`
	Revision    string `json:"revision"`
	Fingerprint string `json:"fingerprint"`
}

// LeaseInput joins the queue for a phone.
type LeaseInput struct {
	Call
	Avoid []string `json:"avoid,omitempty"` // lost phones that this task may have changed
	Loss  string   `json:"loss,omitempty"`  // why it queues again
}

// PrepareInput wakes the phone, installs the task's packages and opens its app.
type PrepareInput struct {
	Call
	App         string    `json:"app,omitempty"`
	Install     []Package `json:"install,omitempty"`
	Reset       string    `json:"reset,omitempty"`
	Settings    Settings  `json:"settings,omitzero"`
	InstallOnly bool      `json:"install_only,omitempty"`
}

// Prepared refers to the stored profile of the phone, and to the app's earlier crashes.
type Prepared struct {
	// Installed says what became of each package. Unconfirmed means that the phone could not be asked about one.
	Installed   string   `json:"installed,omitempty"`
	Unconfirmed bool     `json:"unconfirmed,omitempty"`
	Crashes     string   `json:"crashes,omitempty"`
	Profile     string   `json:"profile,omitempty"`
	Warnings    []string `json:"warnings,omitempty"`
}

// DecideInput asks for the next step.
type DecideInput struct {
	Call
	Screen     Sight   `json:"screen"`
	Profile    string  `json:"profile,omitempty"`
	Memory     string  `json:"memory,omitempty"`
	Last       Outcome `json:"last,omitempty"`
	ModelCalls int     `json:"model_calls"`       // so far
	Subtask    int     `json:"subtask,omitempty"` // an index into Spec.Goals
	Answer     string  `json:"answer,omitempty"`
	// Goal, which a flow gives, stands in for the Spec's. Its steps are counted after StepsBefore.
	Goal        string `json:"goal,omitempty"`
	StepsBefore int    `json:"steps_before,omitempty"`
	// Again says that the goal's risky moves may have been made already, so paying and sending need a person.
	Again bool `json:"again,omitempty"`
	// Learns asks for a trail of the steps, and Trail refers to that so far. A repair begins at Misfit.
	Learns bool   `json:"learns,omitempty"`
	Trail  string `json:"trail,omitempty"`
	Misfit Misfit `json:"misfit,omitzero"`
}

// A Decision is a Move, a Question, or the agent's Result. A Move with a Question needs approval.
type Decision struct {
	// Proves says that the screen gave evidence, so it is pictured before it is left.
	Proves     bool      `json:"proves,omitempty"`
	Question   *Question `json:"question,omitempty"`
	Move       *Move     `json:"move,omitempty"`
	Result     *Result   `json:"result,omitempty"`
	Memory     string    `json:"memory,omitempty"`
	Trail      string    `json:"trail,omitempty"`
	ModelCalls int       `json:"model_calls"` // so far, this decision included
}

// A Move is one step's action.
type Move struct {
	Summary string `json:"summary"`
	Risk    Risk   `json:"risk,omitempty"`
	// Action and Target are for the phone's worker. With no Action the step only looks again.
	Action json.RawMessage `json:"action,omitempty"`
	Target json.RawMessage `json:"target,omitempty"`
	// Secret names the input whose secret the Action types.
	Secret string   `json:"secret,omitempty"`
	Wait   Duration `json:"wait,omitempty"` // before the look of a step with no Action
	// Key is the journal's for a flow's move. An approval of it covers no other.
	Key string `json:"key,omitempty"`
}

// AskInput puts a Question to people. An approval covers Move, on Screen, in this step.
type AskInput struct {
	Call
	Question   Question `json:"question"`
	Move       Move     `json:"move,omitzero"`
	Screen     Sight    `json:"screen"`
	Screenshot string   `json:"screenshot,omitempty"`
}

// Asked is a Question that now waits.
type Asked struct {
	Question Question `json:"question"`
	Webhook  bool     `json:"webhook,omitempty"` // one is configured
}

// ResumeInput reads a question's Reply. With Expire, silence becomes a no.
type ResumeInput struct {
	Call
	Expire bool `json:"expire,omitempty"`
}

// ActInput carries out a Move that was chosen on Screen.
type ActInput struct {
	Call
	Move   Move  `json:"move"`
	Screen Sight `json:"screen"`
}

// Acted is the journal's record of a Move.
type Acted struct {
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail,omitempty"`
	// Unadmitted says that a Stale move was stopped by the fleet's stores, and not by the screen.
	Unadmitted bool `json:"unadmitted,omitempty"`
}

// VerifyInput looks at the screen after a Move, or checks Expect at the end.
type VerifyInput struct {
	Call
	Before  Sight   `json:"before"`
	Move    Move    `json:"move,omitzero"`
	Outcome Outcome `json:"outcome,omitempty"`
	Expect  []Check `json:"expect,omitempty"`
}

// Verified is what Verify saw.
type Verified struct {
	Screen  Sight `json:"screen"`
	Changed bool  `json:"changed"`
	// Proved says that the change shows an unanswered action to have happened.
	Proved   bool       `json:"proved,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`
}

// CollectInput keeps the last screen, and looks for crashes of App beyond the stored Crashes.
type CollectInput struct {
	Call
	App     string `json:"app,omitempty"`
	Crashes string `json:"crashes,omitempty"`
	// Last keeps all the evidence of a task that is ending, and with Failed its log too.
	Last   bool `json:"last,omitempty"`
	Failed bool `json:"failed,omitempty"`
	// Within is all the time there is, for a task that was cut short. The host sets Deadline from it, by its own clock.
	Within   Duration  `json:"within,omitempty"`
	Deadline time.Time `json:"-"`
}

// SelftestInput tries a phone's capabilities.
type SelftestInput struct {
	Call
	Selftest Selftest  `json:"selftest"`
	Install  []Package `json:"install,omitempty"`
}

// Collected refers to the stored evidence of the last screen.
type Collected struct {
	Crash      *Failure `json:"crash,omitempty"`
	Tests      []Test   `json:"tests,omitempty"` // of an instrumentation that was cut short
	Screenshot string   `json:"screenshot,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
}

// ReleaseInput gives up a lost phone.
type ReleaseInput struct {
	Call
	Reason string `json:"reason"`
}

// A Result is how a task ended.
type Result struct {
	Status     Status     `json:"status"`
	Verified   bool       `json:"verified,omitempty"`
	Answer     string     `json:"answer,omitempty"`
	Evidence   []Evidence `json:"evidence,omitempty"`
	Warnings   []string   `json:"warnings,omitempty"`
	Failure    *Failure   `json:"failure,omitempty"`
	Screenshot string     `json:"screenshot,omitempty"`
	Tests      []Test     `json:"tests,omitempty"`
	Trials     []Trial    `json:"trials,omitempty"`
	Transcript string     `json:"transcript,omitempty"`
	Replayed   bool       `json:"replayed,omitempty"`
	Recordings []Recorded `json:"recordings,omitempty"`
	Repair     *Repair    `json:"repair,omitempty"`
	// Subtasks is empty for a single goal.
	Subtasks []SubtaskEnd `json:"subtasks,omitempty"`
	// Steps and ModelCalls count what no Decide has, as in a flow.
	Steps      int `json:"steps,omitempty"`
	ModelCalls int `json:"model_calls,omitempty"`
}

// FinishInput frees the phone and stores the Result.
type FinishInput struct {
	Call
	Result Result `json:"result"`
}

// HeartbeatTimeout is how long Temporal waits for a sign of life from an
// activity before it tries again, unless ServerPatience applies.
const HeartbeatTimeout = 7 * time.Second

// ServerPatience is how long Temporal waits for a sign of life from a task's workflow, or from one of its
// activities on the server. Work that a killed fleetd had begun stands still for that long.
const ServerPatience = 5 * time.Second

var markdownEscaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "#", `\#`, "~", `\~`, "|", `\|`)

// Summary fits text into one short line for the Temporal UI, which would
// otherwise render a screen's words as Markdown.
func Summary(text string) string {
	const maxBytes = 150 // Temporal refuses summaries over 400 bytes, and escaping can double them
	line := strings.Join(strings.Fields(text), " ")
	if len(line) > maxBytes {
		line = strings.ToValidUTF8(line[:maxBytes], "") + "…"
	}
	return markdownEscaper.Replace(line)
}
