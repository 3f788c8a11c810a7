package task

import (
	"encoding/json"
	"time"
)

// Status is where a task stands.
type Status string

// The statuses of a task.
const (
	Queued         Status = "queued"
	Running        Status = "running"
	Recovering     Status = "recovering"
	WaitingForUser Status = "waiting_for_user"
	Succeeded      Status = "succeeded"
	Failed         Status = "failed"
	Cancelled      Status = "cancelled"
)

// Statuses lists every status.
var Statuses = []Status{Queued, Running, Recovering, WaitingForUser, Succeeded, Failed, Cancelled}

// Final reports whether the task has ended.
func (s Status) Final() bool { return s == Succeeded || s == Failed || s == Cancelled }

// A Task is a submitted Spec and what has become of it, as users read it.
type Task struct {
	ID         string                     `json:"task_id"`
	Status     Status                     `json:"status" enum:"queued,running,recovering,waiting_for_user,succeeded,failed,cancelled"`
	Reason     string                     `json:"reason" doc:"Why it waits."`
	Device     string                     `json:"device" doc:"The id of the phone it runs or ran on."`
	Steps      int                        `json:"steps"`
	ModelCalls int                        `json:"model_calls" doc:"Questions put to the provider."`
	Verified   bool                       `json:"verified" doc:"Code checked the success on the phone."`
	Replayed   bool                       `json:"replayed"`
	Answer     string                     `json:"answer"`
	Variables  map[string]json.RawMessage `json:"variables"`
	Warnings   []string                   `json:"warnings"`
	Question   *Question                  `json:"waiting_for_user"`
	Failure    *Failure                   `json:"failure"`

	Evidence   []Evidence  `json:"evidence"`
	Screenshot bool        `json:"screenshot" doc:"The last screen was kept as an image."`
	Trials     []Trial     `json:"trials,omitempty" doc:"What a self-test found."`
	Tests      []Test      `json:"tests,omitempty" doc:"What an instrumentation ran."`
	Run        *Membership `json:"run,omitempty"`
	Replies    []Reply     `json:"replies,omitempty" doc:"What people answered, and who."`

	Progress Progress     `json:"progress,omitzero"`
	Subtasks []SubtaskEnd `json:"subtasks,omitempty" doc:"Set once a task with subtasks has its verdict."`

	Resources map[string]Resource `json:"resources,omitempty" doc:"The items that were leased with its phone, by name."`

	Recordings []Recorded `json:"recordings,omitempty"`
	Repair     *Repair    `json:"repair,omitempty" doc:"Set if the agent had to finish a replay."`

	Hold      string    `json:"hold,omitempty" doc:"The lease that got the phone when this task failed."`
	HeldFor   string    `json:"held_for,omitempty" doc:"The failed task whose phone this lease keeps."`
	HeldUntil time.Time `json:"held_until,omitzero" doc:"When this manual lease ends."`

	Effects
	Attempt         int  `json:"attempt" doc:"Rises with each move to another phone and each retry."`
	CancelRequested bool `json:"cancellation_requested"`

	SubmittedBy string `json:"submitted_by" doc:"The name of the token that submitted it."`

	Spec       Spec      `json:"spec"`
	WorkflowID string    `json:"workflow_id"`
	TraceID    string    `json:"trace_id"`
	TemporalUI string    `json:"temporal_ui,omitempty" doc:"A workflow's page is this and its id."`
	TraceUI    string    `json:"trace_ui,omitempty" doc:"A trace's page is this with {trace_id} filled in."`
	CreatedAt  time.Time `json:"created_at"`
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// Effects say what a task has done, or may have done, to a phone. The first two stay set.
type Effects struct {
	ChangedPhone   bool   `json:"changed_phone"`
	OutsideEffects bool   `json:"outside_effects" doc:"It sent a risk-classed, shell or HTTP action."`
	OutsideAction  string `json:"outside_action,omitempty" doc:"The first such action, other than a set-up's sign-in if there is one."`
	OnlySignedIn   bool   `json:"only_signed_in,omitempty" doc:"Its only outside effect was that its set-up sent credentials."`
}

// An Event is one line of a task's log.
type Event struct {
	Seq     int       `json:"seq" doc:"Counts from 1 within the task."`
	Time    time.Time `json:"timestamp"`
	Type    EventType `json:"type"`
	Attempt int       `json:"attempt"`
	Step    int       `json:"step,omitempty"`
	Device  string    `json:"device,omitempty"`
	Node    string    `json:"node,omitempty" doc:"The key of a flow's node."`
	Message string    `json:"message"`
	Usage   []Usage   `json:"usage,omitempty" doc:"What the decision cost."`
	// Considered holds the chosen move and its likeliest alternatives.
	Considered []Consideration `json:"considered,omitempty"`
	// Began is when the work that the event reports was started.
	Began time.Time `json:"began,omitzero"`
}

// EventType names what an Event reports.
type EventType string

// The types of Event.
const (
	TaskQueued            EventType = "task_queued"
	TaskRetryQueued       EventType = "task_retry_queued"
	TaskStarted           EventType = "task_started"
	TaskRecovering        EventType = "task_recovering"
	CancellationRequested EventType = "task_cancellation_requested"
	TaskSucceeded         EventType = "task_succeeded"
	TaskFailed            EventType = "task_failed"
	TaskCancelled         EventType = "task_cancelled"
	SnapshotObserved      EventType = "snapshot_observed"
	ActionSelected        EventType = "action_selected"
	MutationResolved      EventType = "mutation_resolved"
	TaskWaitingForUser    EventType = "task_waiting_for_user"
	UserAnswerReceived    EventType = "user_answer_received"
	NodeVisited           EventType = "node_visited"
	ModelAnswered         EventType = "model_answered"
	GoalConcluded         EventType = "goal_concluded"
)

// Final reports whether the event closes a task's log, until a retry.
func (t EventType) Final() bool { return t == TaskSucceeded || t == TaskFailed || t == TaskCancelled }
