package activities

import (
	"context"
	"crypto/rand"
	"regexp"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/clock"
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
	if err == nil {
		screen, err = p.closeCrashDialogs(ctx, v, screen)
	}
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

var closeButton = regexp.MustCompile(`(?i)close|^ok |schließen|关闭|确定`)

// closeCrashDialogs keeps an earlier task's crash from failing this one. If this
// task's app crashed as it opened, its log says so, and so does the next launch.
func (p *phone) closeCrashDialogs(ctx context.Context, v visit, screen adapters.Screen) (adapters.Screen, error) {
	const maxDialogs = 3
	for range maxDialogs {
		if screen.Dialog != adapters.CrashDialog && screen.Dialog != adapters.NotRespondingDialog {
			break
		}
		action := adapters.Action{Kind: adapters.PressKey, Key: adapters.KeyBack}
		for _, e := range screen.Elements {
			if e.Role == adapters.RoleButton && closeButton.MatchString(e.Label+" "+e.ID) {
				action = adapters.Action{Kind: adapters.Tap, At: e.Bounds.Center()}
			}
		}
		_, err := p.pass(ctx, v, change{
			key: store.JournalKey(v.call, "close-"+rand.Text()), action: action, entry: store.Entry{Summary: "Close a crash dialog", Housekeeping: true},
		})
		if before := screen.Fingerprint; err == nil {
			screen, err = p.watch(ctx, v, func(now adapters.Screen, waited time.Duration) bool {
				return now.Fingerprint != before || waited > reactionTime
			})
		}
		if err != nil {
			return screen, err
		}
	}
	return screen, nil
}

// verify reads the screen after a move, which is also the next step's observation.
func (p *phone) verify(ctx context.Context, v visit, in task.VerifyInput) (task.Verified, error) {
	if len(in.Expect) > 0 {
		return p.checkExpectations(ctx, v, in)
	}
	event := newEvent(in.Call, task.SnapshotObserved)
	action, target, err := decodeMove(in.Move)
	if err != nil {
		return task.Verified{}, err
	}
	if !clock.Pause(ctx, time.Duration(in.Move.Wait)) {
		return task.Verified{}, ctx.Err()
	}
	shows := func(now adapters.Screen) bool { return now.Fingerprint != in.Before.Fingerprint }
	var forChange time.Duration
	switch {
	case in.Outcome == task.Unknown:
		before, err := store.Value[adapters.Screen](ctx, p.store, in.Before.Ref)
		if err != nil {
			return task.Verified{}, err
		}
		forChange, shows = patience, func(now adapters.Screen) bool { return check.ShowsEffect(action.Kind, target, before, now) }
	case action.Kind == "", action.Kind == adapters.ChangeSetting, action.Kind == adapters.Swipe: // at the end of a list, no change is the answer
	case in.Outcome == task.Performed:
		forChange = reactionTime
	}
	screen, err := p.watch(ctx, v, func(screen adapters.Screen, waited time.Duration) bool {
		return (shows(screen) || waited >= forChange) && (!screen.Loading || waited >= patience)
	})
	if err != nil {
		return task.Verified{}, err
	}
	seen := task.Verified{Changed: screen.Fingerprint != in.Before.Fingerprint}
	if seen.Proved = in.Outcome == task.Unknown && shows(screen); seen.Proved {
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
	masked, revealed, err := p.fillChecks(ctx, in)
	if err != nil {
		return seen, err
	}
	previous, heldBefore := in.Before.Fingerprint, false
	screen, err := p.watch(ctx, v, func(screen adapters.Screen, waited time.Duration) bool {
		seen.Evidence = seen.Evidence[:0]
		hold, overdue, timeLeft := true, false, false
		for i, expected := range masked {
			evidence := check.Evaluate(expected, screen)
			if p.secrets.redactor.Active() && check.Evaluate(revealed[i], p.unmasked).Satisfied != evidence.Satisfied {
				evidence.Satisfied, evidence.Observed = !evidence.Satisfied, "text that is masked as a secret"
			}
			seen.Evidence = append(seen.Evidence, check.Pin(evidence, screen))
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
