package wire

import "time"

// A Recording is what tasks with replay on run for a goal.
type Recording struct {
	Key      string    `json:"key"`
	Goal     string    `json:"goal"`
	App      string    `json:"app"`
	Platform string    `json:"platform"`
	Language string    `json:"language"`
	Version  string    `json:"version"`
	Task     string    `json:"task_id" doc:"The task that learned or repaired it."`
	Device   string    `json:"device"`
	Since    time.Time `json:"since"`
}

// An ExportedFlow is the text of what a task ran, learned or proposed.
type ExportedFlow struct {
	Source string            `json:"source"`
	Called map[string]string `json:"called,omitempty" doc:"The flows that it calls, by path or name."`
}
