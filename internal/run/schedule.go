package run

import (
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// What a schedule does when it fires while a run of its own is unfinished.
const (
	OverlapSkip   = "skip"
	OverlapQueue  = "queue"
	OverlapCancel = "cancel"
	OverlapAllow  = "allow"
)

// Overlaps lists those rules.
var Overlaps = []string{OverlapSkip, OverlapQueue, OverlapCancel, OverlapAllow}

// A ScheduleRequest creates or updates a schedule. In an update, what is left out stays.
type ScheduleRequest struct {
	Cron     string `json:"cron,omitempty" maxLength:"500" doc:"Five fields, a word such as @daily, or @every and a duration."`
	TimeZone string `json:"time_zone,omitempty" maxLength:"100" doc:"Such as Europe/Berlin. The default is UTC."`
	Overlap  string `json:"overlap,omitempty" doc:"skip (the default), queue, cancel or allow."`
	Spec     *Spec  `json:"spec,omitempty"`
}

// A Schedule runs a suite at set times.
type Schedule struct {
	Name     string    `json:"name"`
	Suite    string    `json:"suite"`
	Cron     string    `json:"cron"`
	TimeZone string    `json:"time_zone"`
	Overlap  string    `json:"overlap"`
	Paused   bool      `json:"paused"`
	Owner    string    `json:"owner" doc:"The name of the token whose rights its runs have."`
	Next     time.Time `json:"next,omitzero"`
	Trouble  string    `json:"trouble,omitempty" doc:"Why it has no next time, if it is not paused."`
	Queued   bool      `json:"queued" doc:"A firing waits for the last run to end."`
	LastRun  *Run      `json:"last_run" doc:"Without its cases."`

	MissedCount int         `json:"missed_count"`
	Missed      []task.Miss `json:"missed" doc:"The latest, newest first."`
}
