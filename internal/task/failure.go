package task

import "fmt"

// Category is the kind of a Failure. Scripts match on it.
type Category string

// The categories of failure.
const (
	CheckFailed         Category = "CHECK_FAILED"
	AppCrashed          Category = "APP_CRASHED"
	Unverified          Category = "UNVERIFIED"
	StepLimit           Category = "STEP_LIMIT"
	Timeout             Category = "TIMEOUT"
	OutcomeUnknown      Category = "OUTCOME_UNKNOWN"
	SafetyBlocked       Category = "SAFETY_BLOCKED"
	UnsupportedTask     Category = "UNSUPPORTED_TASK"
	DeviceUnavailable   Category = "DEVICE_UNAVAILABLE"
	BackendUnavailable  Category = "BACKEND_UNAVAILABLE"
	ProviderUnavailable Category = "PROVIDER_UNAVAILABLE"
	AgentBug            Category = "AGENT_BUG"
)

// Fault says whose failure it is.
type Fault string

// The app's fault covers the task as written too.
const (
	AppFault   Fault = "app"
	FleetFault Fault = "fleet"
)

// A Failure says why a task failed.
type Failure struct {
	Category    Category `json:"category"`
	Reason      string   `json:"reason" doc:"A stable code for the cause, such as QUEUE_TIMEOUT."`
	Message     string   `json:"message" doc:"The cause and the remedy."`
	Recoverable bool     `json:"recoverable" doc:"Running the task again is safe and may succeed."`
	Fault       Fault    `json:"fault" enum:"app,fleet"`
}

// Fail builds a Failure. Its category decides whose fault it is.
func Fail(category Category, reason, format string, args ...any) *Failure {
	failure := &Failure{Category: category, Reason: reason, Message: fmt.Sprintf(format, args...), Fault: AppFault}
	switch category {
	case DeviceUnavailable, BackendUnavailable, ProviderUnavailable:
		failure.Fault, failure.Recoverable = FleetFault, true
	case OutcomeUnknown, AgentBug:
		failure.Fault = FleetFault
	}
	return failure
}

func (f *Failure) Error() string { return fmt.Sprintf("%s (%s): %s", f.Category, f.Reason, f.Message) }

// MaxStale is how many times in a row the screen may outrun a risky move.
const MaxStale = 3

// ScreenKeepsChanging is the failure of a task whose risky move was outrun MaxStale times.
func ScreenKeepsChanging(move string, risk Risk) *Failure {
	return Fail(Unverified, "SCREEN_KEEPS_CHANGING",
		"%s was not sent, because the screen changed %d times between the choice and the tap. Stop what changes there; with --allow %s, a countdown is ignored",
		move, MaxStale, risk)
}

// NobodyToApprove is the failure of a task that needs an approval and may not ask.
func NobodyToApprove(move string, risk Risk) *Failure {
	return Fail(SafetyBlocked, PersonNeeded, "%s is classed as %s, and nobody can be asked to approve it; if it is meant, submit with --allow %s", move, risk, risk)
}
