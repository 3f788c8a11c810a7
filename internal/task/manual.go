package task

import (
	"cmp"
	"errors"
	"time"
)

// Names and payloads in this file are stored in workflow histories. Add to
// them; never rename or reuse one.

// The activities of a manual lease, all on the server's queue.
const (
	HandOverActivity = "HandOver"
	ExpireActivity   = "Expire"
	HoldActivity     = "Hold"
)

// ReleasedSignal wakes the workflow of a manual lease that was given back.
const ReleasedSignal = "released"

// The events of a phone in a person's hands.
const (
	HandedOver    EventType = "handed_over"
	HandControl   EventType = "hand_control"
	TunnelOpened  EventType = "tunnel_opened"
	HeldOnFailure EventType = "held_on_failure"
)

// How long a person may have a phone, counted from the grant or the last extension.
const (
	DefaultLease = 30 * time.Minute
	MaxLease     = 24 * time.Hour
)

// A Manual lease keeps a phone for a person, and does nothing on it by itself.
type Manual struct {
	For Duration `json:"for,omitempty" doc:"Counted from when the phone is ready. The default is 30m."`
}

// Length returns For, or its default.
func (m Manual) Length() time.Duration { return cmp.Or(time.Duration(m.For), DefaultLease) }

func (s Spec) validateManual() error {
	if s.Goal != "" || len(s.Subtasks) > 0 || len(s.Expect) > 0 || s.Flow != nil || s.Instrumentation != nil || s.Selftest != nil ||
		s.InstallOnly || s.Setup != nil || s.Teardown != nil || s.HoldOnFailure != 0 || s.Video {
		return errors.New("a manual lease runs, checks and films nothing itself; leave out either manual, or the task's work")
	}
	return s.Manual.For.validate("the lease's time", MaxLease)
}

func (s Spec) validateHold() error { return s.HoldOnFailure.validate("hold_on_failure", MaxLease) }
