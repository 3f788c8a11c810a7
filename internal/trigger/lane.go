package trigger

import (
	"slices"
	"time"
)

const (
	// maxEventsAMinute is how many of one phone's events one flow takes.
	maxEventsAMinute = 60
	// remembered outlasts any backlog that a host reports again.
	remembered = 256
)

// A Lane holds one flow's runs for one phone's events, or for its timer. It
// says what should be, and its keeper makes the tasks follow. It is stored, so
// add to it and never rename.
type Lane struct {
	Runs []Run `json:"runs,omitempty"`
	// Pending starts once Runs is empty.
	Pending *Event      `json:"pending,omitempty"`
	Seen    []string    `json:"seen,omitempty"`
	Recent  []time.Time `json:"recent,omitempty"`
}

// A Run is an event's task, which may still have to be submitted or cancelled.
type Run struct {
	Event   Event `json:"event"`
	Aborted bool  `json:"aborted,omitempty"`
}

// Outcome is what became of an event.
type Outcome string

// The outcomes of an event.
const (
	Started Outcome = "started"
	Queued  Outcome = "queued"
	Repeat  Outcome = "seen before"
	Busy    Outcome = "dropped, since the flow was running"
	TooFast Outcome = "dropped, since the phone sent more than 60 events in a minute"
)

// Admit returns the lane after an event, under the trigger's overlap rules. The old lane is left as it was.
func (l Lane) Admit(t Trigger, event Event, now time.Time) (Lane, Outcome) {
	if slices.Contains(l.Seen, event.ID) {
		return l, Repeat
	}
	l.Seen = slices.Concat(l.Seen[max(0, len(l.Seen)-remembered+1):], []string{event.ID})
	if t.OnPhone() {
		l.Recent = slices.DeleteFunc(slices.Clone(l.Recent), func(at time.Time) bool { return now.Sub(at).Abs() >= time.Minute })
		if len(l.Recent) >= maxEventsAMinute {
			return l, TooFast
		}
		l.Recent = append(l.Recent, now)
	}
	switch {
	case len(l.Runs) == 0 || t.Repeat && len(l.Runs) < t.MaxConcurrent:
		l.Runs, l.Pending = slices.Concat(l.Runs, []Run{{Event: event}}), nil
		return l, Started
	case t.Repeat || t.OnBusy != Queue && t.OnBusy != AbortExisting:
		return l, Busy
	case t.OnBusy == AbortExisting: // the new run waits until the old one has really stopped
		l = l.Abort()
	}
	l.Pending = &event
	return l, Queued
}

// Abort returns the lane with every run to be cancelled, and none pending.
func (l Lane) Abort() Lane {
	l.Runs, l.Pending = slices.Clone(l.Runs), nil
	for i := range l.Runs {
		l.Runs[i].Aborted = true
	}
	return l
}

// Without returns the lane after a run has ended, which may start the pending one.
func (l Lane) Without(eventID string) Lane {
	l.Runs = slices.DeleteFunc(slices.Clone(l.Runs), func(run Run) bool { return run.Event.ID == eventID })
	if len(l.Runs) == 0 && l.Pending != nil {
		l.Runs, l.Pending = []Run{{Event: *l.Pending}}, nil
	}
	return l
}
