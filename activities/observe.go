package activities

import (
	"context"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// reactionTime is how long an app gets to show the effect of an action that the phone confirmed.
	reactionTime = 750 * time.Millisecond
	// patience is how long a spinner, or an action without an answer, is waited for.
	patience = 5 * time.Second
)

// observe reads the screen that a task starts from.
func (p *phone) observe(ctx context.Context, v visit, call task.Call) (task.Sight, error) {
	event := newEvent(call, task.SnapshotObserved)
	screen, err := p.watch(ctx, v, func(screen adapters.Screen, waited time.Duration) bool { return !screen.Loading || waited > patience })
	if err != nil {
		return task.Sight{}, err
	}
	event.Message = describe(screen)
	sight, err := p.keep(ctx, call, screen)
	if err != nil {
		return sight, err
	}
	return sight, p.store.AddEvent(ctx, call.Task, event)
}

// verify reads the screen after a move, which is also the next step's observation.
func (p *phone) verify(ctx context.Context, v visit, in task.VerifyInput) (task.Verified, error) {
	if len(in.Expect) > 0 {
		return p.checkExpectations(ctx, v, in)
	}
	event := newEvent(in.Call, task.SnapshotObserved)
	action, _, err := decodeMove(in.Move)
	if err != nil {
		return task.Verified{}, err
	}
	var forChange time.Duration
	switch {
	case in.Outcome == task.Unknown:
		forChange = patience
	case in.Outcome == task.Performed && action.Kind != adapters.Swipe: // at the end of a list, no change is the answer
		forChange = reactionTime
	}
	screen, err := p.watch(ctx, v, func(screen adapters.Screen, waited time.Duration) bool {
		return (screen.Fingerprint != in.Before.Fingerprint || waited >= forChange) && (!screen.Loading || waited >= patience)
	})
	if err != nil {
		return task.Verified{}, err
	}
	seen := task.Verified{Changed: screen.Fingerprint != in.Before.Fingerprint}
	if in.Outcome == task.Unknown && seen.Changed {
		if err := p.markSeen(ctx, in.Call); err != nil {
			return seen, err
		}
	}
	if seen.Screen, err = p.keep(ctx, in.Call, screen); err != nil {
		return seen, err
	}
	if event.Message = describe(screen); !seen.Changed {
		event.Message += ", unchanged"
	}
	return seen, p.store.AddEvent(ctx, in.Task, event)
}

func (p *phone) markSeen(ctx context.Context, call task.Call) error {
	key := store.JournalKey(call, store.MainBranch)
	entry, err := p.store.Entry(ctx, key)
	if err != nil {
		return err
	}
	entry.Seen = true
	return p.store.PutEntry(ctx, key, entry)
}

// checkExpectations waits until all checks hold on two captures in a row, so
// that a page in passing satisfies none, or until one has had its time.
func (p *phone) checkExpectations(ctx context.Context, v visit, in task.VerifyInput) (seen task.Verified, err error) {
	previous, heldBefore := in.Before.Fingerprint, false
	screen, err := p.watch(ctx, v, func(screen adapters.Screen, waited time.Duration) bool {
		seen.Evidence = seen.Evidence[:0]
		hold, overdue, timeLeft := true, false, false
		for _, expected := range in.Expect {
			evidence := check.Evaluate(expected, screen)
			seen.Evidence = append(seen.Evidence, evidence)
			late := waited >= time.Duration(expected.Within)
			hold, overdue, timeLeft = hold && evidence.Satisfied, overdue || late && !evidence.Satisfied, timeLeft || !late
		}
		// Live content never gives the same fingerprint twice, so there the checks themselves must be steady.
		stable := screen.Fingerprint == previous && !screen.Loading || heldBefore && !timeLeft
		previous, heldBefore = screen.Fingerprint, hold
		return overdue || hold && stable
	})
	if err == nil {
		seen.Screen, err = p.keep(ctx, in.Call, screen)
	}
	return seen, err
}
