package wire

import (
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// A StoredFlow is a flow that was saved under a name.
type StoredFlow struct {
	Name    string    `json:"name"`
	Spec    task.Spec `json:"spec" doc:"The settings of its tasks."`
	Trigger string    `json:"trigger" doc:"In words. Empty if it has none that can be enabled."`
	SavedBy string    `json:"saved_by"`
	SavedAt time.Time `json:"saved_at"`

	Enabled   bool           `json:"enabled"`
	EnabledBy string         `json:"enabled_by,omitempty" doc:"The token with whose rights its trigger submits."`
	EnabledAt time.Time      `json:"enabled_at,omitzero"`
	TimeZone  string         `json:"time_zone,omitempty"`
	Running   []string       `json:"running" doc:"The unfinished tasks that its trigger started."`
	Latest    []TriggerEvent `json:"latest" doc:"The timer's latest event, or each phone's."`
	Warnings  []string       `json:"warnings"`

	Source string            `json:"source,omitempty" doc:"Only where one flow is read."`
	Called map[string]string `json:"called,omitempty"`
}

// A TriggerEvent says what became of an event.
type TriggerEvent struct {
	Device  string    `json:"device,omitempty"`
	Time    time.Time `json:"time"`
	Outcome string    `json:"outcome"`
}

// Enable holds the options of enabling a flow.
type Enable struct {
	TimeZone string `json:"time_zone,omitempty" maxLength:"100" doc:"Of a timer with at, such as Asia/Shanghai. By default, that of the flow's phones."`
}
