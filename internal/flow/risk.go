package flow

import (
	"context"
	"errors"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Classes returns the move's risk classes. Where they depend on a Screen that it lacks, as a tap at a pixel does, it looks and keeps that.
func (m *Move) Classes(ctx context.Context, host Host, words map[task.Risk][]string) ([]task.Risk, error) {
	if m.Action == nil {
		return slices.DeleteFunc([]task.Risk{m.Risk}, func(risk task.Risk) bool { return risk == "" }), nil
	}
	onScreen := slices.Contains([]adapters.ActionKind{adapters.Tap, adapters.LongPress, adapters.Swipe, adapters.TypeText}, m.Action.Kind) || m.Action.Key == adapters.KeyEnter
	if !onScreen {
		return policy.Classes(words, *m.Action, nil, adapters.Screen{}), nil
	}
	if m.Screen == nil {
		screen, err := host.Look(ctx)
		if err != nil {
			return nil, err
		}
		m.Screen = &screen
	}
	// What lies at the point counts too: the target may be a bare text inside a button, or the tap may have an offset.
	classes := policy.Classes(words, *m.Action, nil, *m.Screen)
	onTarget := *m.Action
	if onTarget.Kind == adapters.Swipe && m.Target != nil { // a finger that never leaves a button presses it
		onTarget.Kind = adapters.Tap
	}
	for _, class := range policy.Classes(words, onTarget, m.Target, *m.Screen) {
		if !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
	}
	return classes, nil
}

// Needs returns the class for which a person must approve the move, or "". Allowing
// a class does not let a RETRY pay or send again, because the first may have worked.
func (k MoveKey) Needs(classes, allowed []task.Risk) task.Risk {
	for _, class := range classes {
		if !slices.Contains(allowed, class) || k.Retried && class.HarmsTwice() {
			return class
		}
	}
	return ""
}

// Unanswered reports whether an error leaves it open whether the move took effect.
func (m *Move) Unanswered(err error) bool {
	return err != nil && !errors.Is(err, adapters.ErrNotPerformed) &&
		(m.Action != nil || errors.Is(err, ErrUnanswered) || errors.Is(err, adapters.ErrUnreachable))
}

// OutcomeUnknown is the failure of a run whose move with outside effects got no answer.
func OutcomeUnknown(summary, detail string) *task.Failure {
	return task.Fail(task.OutcomeUnknown, "UNANSWERED_ACTION",
		"%s was sent without an answer (%s), and nothing shows whether it happened. It was not repeated; check its effect before you submit the task again", summary, detail)
}
