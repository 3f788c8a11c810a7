package task

// A Selftest holds what some trials need and only the operator can give.
type Selftest struct {
	Link       string `json:"link,omitempty" doc:"A link that an app on the phone opens."`
	Permission string `json:"permission,omitempty" doc:"A permission that the installed app asks for."`
	Reboot     bool   `json:"reboot,omitempty"`
}

// A Trial is what came of trying one capability.
type Trial struct {
	Name   string      `json:"name"`
	Result TrialResult `json:"result" enum:"passed,sent,failed,skipped,not_declared"`
	Detail string      `json:"detail"`
	Took   Duration    `json:"took"`
}

// TrialResult is a Trial's verdict.
type TrialResult string

// The results of a Trial.
const (
	TrialPassed      TrialResult = "passed" // its effect was seen
	TrialSent        TrialResult = "sent"   // the phone took it, and its effect cannot be seen
	TrialFailed      TrialResult = "failed"
	TrialSkipped     TrialResult = "skipped" // it lacked something to work on
	TrialNotDeclared TrialResult = "not_declared"
)
