package task

import "time"

// Names that Temporal knows of suites' schedules. They have a queue of their own, which a one-shot fleetd leaves alone.
const (
	ScheduleQueue      = "schedules"
	FiringWorkflow     = "Firing"
	StartRunActivity   = "StartRun"
	ReportMissActivity = "ReportMiss"
)

// A Firing is one occasion for a schedule's run. It is stored in schedules, so add to it and never rename.
type Firing struct {
	Schedule string `json:"schedule"`
	// Timer is the Temporal Schedule that fired. It is empty if a person did, whose token By names.
	Timer string `json:"timer,omitempty"`
	By    string `json:"by,omitempty"`
	// Key and Due are filled in by the workflow.
	Key string    `json:"key,omitempty"`
	Due time.Time `json:"due,omitzero"`
}

// Fired is what came of a Firing. It is empty if its schedule is gone.
type Fired struct {
	Run    string `json:"run_id,omitempty"`
	Queued bool   `json:"queued,omitempty" doc:"The run starts once the schedule's earlier one has ended."`
	Missed *Miss  `json:"missed,omitempty"`
}

// A Miss is a firing that started no run.
type Miss struct {
	ID       string    `json:"firing_id"`
	Schedule string    `json:"schedule"`
	Due      time.Time `json:"due"`
	Cause    string    `json:"cause" enum:"down,late,overlap,refused,paused"`
	Reason   string    `json:"reason"`
}
