package activities

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

const screenMoved = "the screen changed after it was chosen"

// act takes a step's move through the gate.
func (p *phone) act(ctx context.Context, v visit, in task.ActInput) (task.Acted, error) {
	event := newEvent(in.Call, task.MutationResolved)
	action, target, err := decodeMove(in.Move)
	if err != nil {
		return task.Acted{}, err
	}
	p.pictureMove(ctx, v, store.JournalKey(in.Call, store.MainBranch), action, target)
	if in.Move.Secret != "" {
		if action.Text, err = p.secrets.take(in.Move.Secret); err != nil {
			return task.Acted{}, err
		}
		action.Kind = adapters.TypeText
	}
	if action.Kind == adapters.ClearText && p.secrets.redactor.Active() {
		if action.Text, err = unmaskedField(ctx, v.device); err != nil {
			return task.Acted{}, p.blame(v, err)
		}
	}
	entry, err := p.pass(ctx, v, change{
		move:   in.Move,
		screen: in.Screen,
		key:    store.JournalKey(in.Call, store.MainBranch),
		action: action,
		entry:  store.Entry{Summary: in.Move.Summary, Risk: in.Move.Risk},
		outdated: func(ctx context.Context) (string, error) {
			fresh := p.latest.Revision == in.Screen.Revision && in.Screen.Revision != "" && time.Since(p.latest.at) < p.clocks.SnapshotAge
			if in.Move.Risk == "" && in.Move.Secret == "" && (fresh || action.Kind == adapters.Launch) {
				return "", nil
			}
			return p.lookAgain(ctx, v, in, target)
		},
	})
	if err != nil {
		return task.Acted{}, err
	}
	event.Message = fmt.Sprintf("%s: %s", entry.Summary, entry.Outcome)
	if entry.Detail != "" {
		event.Message += " (" + entry.Detail + ")"
	}
	if err := p.store.AddEvent(context.WithoutCancel(ctx), in.Task, event); err != nil {
		return task.Acted{}, err
	}
	if entry.Cause == store.Unsupported {
		return task.Acted{}, task.Fail(task.UnsupportedTask, "ACTION_UNSUPPORTED", "%s cannot do this step (%s): %s", p.id, entry.Summary, entry.Detail)
	}
	if entry.Unadmitted { // the agent would count a refusal against the move
		entry.Outcome = task.Stale
	}
	return task.Acted{Outcome: entry.Outcome, Detail: entry.Detail, Unadmitted: entry.Unadmitted}, p.lost(entry)
}

// lookAgain says why a move no longer suits the screen, or nothing if it does.
// A risky move needs the very screen that it was chosen on. A harmless one only
// needs its target, or a page with live content could never be left.
func (p *phone) lookAgain(ctx context.Context, v visit, in task.ActInput, target *adapters.Element) (string, error) {
	now, err := p.capture(ctx, v)
	if err == nil && in.Move.Secret != "" {
		err = p.secrets.mayTypeIn(now.Package)
	}
	if err != nil {
		return "", err
	}
	if target != nil && !isStillThere(*target, now) {
		return screenMoved, nil
	}
	if in.Move.Risk == "" && now.Fingerprint == in.Screen.Fingerprint {
		return "", nil
	}
	then, err := store.Value[adapters.Screen](ctx, p.store, in.Screen.Ref)
	if err != nil || now.Package != then.Package || now.Dialog != then.Dialog {
		return screenMoved, err
	}
	if in.Move.Risk == "" {
		return "", nil
	}
	record, err := p.store.Task(ctx, in.Task)
	// A person approved what the screen said, to the letter. A class that was allowed beforehand may ignore a countdown.
	if err != nil || !check.SaysTheSame(then, now, slices.Contains(record.Task.Spec.Allow, in.Move.Risk)) {
		return screenMoved, err
	}
	return "", nil
}

// isStillThere matters because fingerprints leave out positions, and another control may now lie where the target was.
func isStillThere(target adapters.Element, now adapters.Screen) bool {
	return slices.ContainsFunc(now.Elements, func(e adapters.Element) bool { return samePlace(e, target) })
}

// samePlace reports whether an element is the target, in its state, and within a few pixels of where it was.
func samePlace(e, target adapters.Element) bool {
	const slack = 8
	here, there := e.Bounds.Center(), target.Bounds.Center()
	return max(here.X-there.X, there.X-here.X, here.Y-there.Y, there.Y-here.Y) <= slack &&
		e.Role == target.Role && e.Label == target.Label && e.Checked == target.Checked && e.Focused == target.Focused
}
