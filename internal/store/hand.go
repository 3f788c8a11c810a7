package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// Hand is what a task's record holds about a person's use of its phone.
type Hand struct {
	// Call is the one under which a manual lease was handed over.
	Call task.Call `json:"call,omitzero"`
	// Asked is the latest question about an action by hand during a handoff, whose own question stays open.
	Asked *Asked `json:"asked,omitempty"`
}

// InHand returns the call under which a person may use the task's phone now.
func (r Record) InHand() (_ task.Call, ok bool) {
	switch now := r.Task; {
	case now.Status.Final() || now.CancelRequested:
		return task.Call{}, false
	case now.Spec.Manual != nil:
		return r.Hand.Call, time.Now().Before(now.HeldUntil)
	case now.Question != nil && now.Question.Type == task.Handoff && r.Asked != nil:
		return r.Asked.Call, true
	default:
		return task.Call{}, false
	}
}

// AskedByHand returns the latest question about an action by hand, or nil.
func (r Record) AskedByHand() *Asked {
	if r.Task.Spec.Manual != nil {
		return r.Asked
	}
	return r.Hand.Asked
}

// AskedAbout returns the question whose approval could cover a move, or nil.
func (r Record) AskedAbout(move task.Move) *Asked {
	if asked := r.Hand.Asked; asked != nil && asked.Move.Key == move.Key {
		return asked
	}
	return r.Asked
}

// AddNamedEvent is AddEvent for what belongs to no step. A name, of letters, digits and dashes, is logged once.
func (s *Store) AddNamedEvent(ctx context.Context, id, name string, event task.Event) error {
	event.Time, event.Began = time.Now().UTC(), event.Began.UTC()
	_, err := create(ctx, s.events, fmt.Sprintf("%s.%d.%s.%s", id, event.Attempt, name, event.Type), event)
	if errors.Is(err, ErrExists) {
		return nil
	}
	return err
}
