package task

// Names that Temporal knows of runs. Like the payloads, they are stored in histories.
const (
	RunWorkflowName = "Run"
	DriveActivity   = "Drive"
	// RunAttribute is set on a run's workflow and on those of its attempts.
	RunAttribute = "Run"
)

// DriveInput starts a run's workflow, and each stretch of it.
type DriveInput struct {
	Run string `json:"run"`
	// Cancel passes on a cancellation of the workflow.
	Cancel bool `json:"cancel,omitempty"`
}

// Driven is where a run stands after a stretch.
type Driven struct {
	Status  Status `json:"status"`
	Summary string `json:"summary"`
}
