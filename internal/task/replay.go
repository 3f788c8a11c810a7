package task

import (
	"fmt"
	"slices"
	"time"
)

// Names and payloads in this file are stored in workflow histories. Add to
// them; never rename or reuse one.

// What a task does with the recording of a goal. Under both of the last two, a goal that has none is learned.
const (
	ReplayOff    = "off"
	ReplayRepair = "repair"
	ReplayOnly   = "only"
)

// ReplayModes lists them.
var ReplayModes = []string{ReplayOff, ReplayRepair, ReplayOnly}

// Replays reports whether the task's goals are replayed, or else learned.
func (s Spec) Replays() bool {
	return (s.Replay == ReplayRepair || s.Replay == ReplayOnly) && s.Flow == nil && s.Selftest == nil
}

func (s Spec) validateReplay() error {
	if s.Replay != "" && !slices.Contains(ReplayModes, s.Replay) {
		return fmt.Errorf("replay is %.60q; choose from %v", s.Replay, ReplayModes)
	}
	return nil
}

// What a task made of a goal's recording.
const (
	Learned  = "learned"
	Replayed = "replayed"
	Repaired = "repaired"
)

// Recorded names the recording of one of a task's goals.
type Recorded struct {
	Key      string `json:"key"`
	Subtask  int    `json:"subtask" doc:"Counts from 0."`
	Use      string `json:"use" enum:"learned,replayed,repaired"`
	Version  string `json:"version" doc:"The digest of what was learned, replayed or proposed."`
	Replaces string `json:"replaces,omitempty" doc:"The version that a repair is proposed for."`
}

// A Repair says that the agent finished what a recording could not. That can hide a regression, so it counts as flaky.
type Repair struct {
	Misfits    []string  `json:"misfits" doc:"Where each recording no longer fitted."`
	Diff       string    `json:"diff" doc:"From the recordings to what is proposed, in unified form."`
	AcceptedBy string    `json:"accepted_by,omitempty"`
	AcceptedAt time.Time `json:"accepted_at,omitzero"`
}

// The types of Event that tell of recordings.
const (
	ReplayStarted EventType = "replay_started"
	RepairStarted EventType = "repair_started"
	GoalLearned   EventType = "goal_learned"
)

// Activities on the server's queue.
const (
	RecallActivity   = "Recall"
	TakeOverActivity = "TakeOver"
	LearnActivity    = "Learn"
)

// RecallInput looks for the recording of a goal.
type RecallInput struct {
	Call
	Subtask int    `json:"subtask,omitempty"`
	Profile string `json:"profile"`
}

// Recalled is a recording, or zero if the goal has none.
type Recalled struct {
	Key     string `json:"key,omitempty"`
	Version string `json:"version,omitempty"`
	Flow    string `json:"flow,omitempty"`
	// Variables are those that the flow reads beside the task's inputs.
	Variables map[string]string `json:"variables,omitempty"`
	// Unproved says that only the task's own checks verified the goal when it was learned.
	Unproved bool `json:"unproved,omitempty"`
}

// TakeOverInput asks how the agent would go on from where the replay in Branch failed.
type TakeOverInput struct {
	Call
	Version string `json:"version"`
	Branch  string `json:"branch"`
}

// A Takeover has no Memory if the failure is not one to repair.
type Takeover struct {
	Memory string `json:"memory,omitempty"`
	From   Misfit `json:"from,omitzero"`
	Again  bool   `json:"again,omitempty"` // as in DecideInput
}

// A Misfit is the step at which a recording failed.
type Misfit struct {
	Version string `json:"version"`
	Step    int    `json:"step"`
}

// A Lesson is a goal that the agent has pursued with replay on.
type Lesson struct {
	Subtask int    `json:"subtask,omitempty"`
	Trail   string `json:"trail"`
	// Key and Misfit are those of a repair.
	Key    string `json:"key,omitempty"`
	Misfit Misfit `json:"misfit,omitzero"`
}

// LearnInput writes a verified goal down, or proposes its repair.
type LearnInput struct {
	Call
	Lesson
	Profile string `json:"profile"`
}

// Written is what Learn made of a Lesson. With an Obstacle, there is no recording.
type Written struct {
	Recorded Recorded `json:"recorded,omitzero"`
	Diff     string   `json:"diff,omitempty"`
	Obstacle string   `json:"obstacle,omitempty"`
}
