package activities

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// maxInlineOutput is how much of a move's output its journal entry holds itself.
const maxInlineOutput = 32 << 10

// approvalNeeded halts a flow until a person has seen the move.
type approvalNeeded struct {
	question task.Question
	move     task.Move
	screen   adapters.Screen
}

func (a *approvalNeeded) Error() string { return a.question.Prompt }

// Act implements flow.Host. A try that certainly sent nothing is followed by another, under a key of its own.
func (r *flowRun) Act(ctx context.Context, key flow.MoveKey, choose func() (*flow.Move, error)) (flow.Outcome, error) {
	call := r.call
	call.Step = key.Step
	// A checkpoint precedes each entry, so the journal has none for a step beyond the one that was loaded.
	untouched := r.byHand == nil && key.Step > r.furthest
	r.furthest = max(r.furthest, key.Step)
	for try, stale := 1, 0; ; try++ {
		journalKey := store.JournalKey(call, fmt.Sprintf("%s-%s-%d", r.in.Branch, key.Name, try))
		var (
			entry store.Entry
			known bool
			move  *flow.Move
			err   error
		)
		if !untouched {
			entry, known, err = r.recall(ctx, journalKey)
		}
		if err == nil && !known {
			if move, err = choose(); move == nil || err != nil {
				return flow.Outcome{}, err
			}
			entry, err = r.attempt(ctx, key, journalKey, move)
		}
		if err != nil {
			return flow.Outcome{}, err
		}
		switch unreached := entry.Outcome == task.Refused && entry.Cause == store.Unreachable; {
		case entry.Cause == store.OutOfService:
			return flow.Outcome{}, r.lost(entry)
		case unreached && !known:
			return flow.Outcome{}, r.blame(r.visit, fmt.Errorf("%w: %s", adapters.ErrUnreachable, entry.Detail))
		case entry.Outcome == task.Stale:
			if stale++; stale == task.MaxStale {
				return flow.Outcome{}, task.ScreenKeepsChanging(entry.Summary, entry.Risk)
			}
		case !unreached:
			return r.outcome(ctx, journalKey, entry, move)
		}
	}
}

// attempt judges a move's risk, and takes it through the gate.
func (r *flowRun) attempt(ctx context.Context, key flow.MoveKey, journalKey string, move *flow.Move) (store.Entry, error) {
	if move.Action != nil && r.byHand == nil {
		r.pictureStep(ctx, r.visit, key.Step, key.Name, *move.Action, move.Target)
	}
	if move.Screen != nil && (move.Screen.Revision != r.latest.Revision || time.Since(r.latest.at) > r.clocks.SnapshotAge) {
		move.Screen = nil // the risk is judged by what the phone shows now
	}
	classes, err := move.Classes(ctx, r, r.record.RiskWords)
	if err != nil {
		return store.Entry{}, err
	}
	summary := r.secrets.redactor.Text(fmt.Sprintf("%.300s", move.Summary))
	c := change{key: journalKey, move: task.Move{Summary: summary, Key: journalKey}, entry: store.Entry{Summary: summary, Outside: move.Outside}, unjournalled: true}
	if move.Action == nil {
		c.action.Kind, c.do, c.entry.HasOutput = "node", r.journalled(move), true
	} else if err := r.prepareAction(ctx, &c, move); err != nil {
		return store.Entry{}, err
	}
	// Declaring a secret approves typing it and sending its form, and nothing else.
	if slices.Equal(classes, []task.Risk{task.Credentials}) && (c.entry.Secret || r.checkpoint.SecretTyped && c.action.Kind != adapters.TypeText) {
		classes, c.entry.SendsSecret = nil, !c.entry.Secret
	}
	if len(classes) > 0 {
		c.entry.SignsIn = r.in.Branch == task.SetupFlow && !move.Outside && slices.Equal(classes, []task.Risk{task.Credentials})
		if err := r.guard(ctx, &c, move, classes, key); err != nil {
			return store.Entry{}, err
		}
	}
	return r.pass(ctx, r.visit, c)
}

func (r *flowRun) prepareAction(ctx context.Context, c *change, move *flow.Move) (err error) {
	c.action = *move.Action
	switch {
	case c.action.Kind == adapters.ClearText && r.secrets.redactor.Active():
		if c.action.Text, err = unmaskedField(ctx, r.visit.device); err != nil {
			return r.blame(r.visit, err)
		}
	case c.action.Kind == adapters.TypeText && r.byHand == nil:
		c.action.Text = r.secrets.reveal(c.action.Text)
		if c.entry.Secret = c.action.Text != move.Action.Text; c.entry.Secret {
			return r.secrets.mayTypeIn(move.Screen.Package)
		}
	}
	return nil
}

// guard has a risky move wait for its approval, and be dropped if the screen moves on.
func (r *flowRun) guard(ctx context.Context, c *change, move *flow.Move, classes []task.Risk, key flow.MoveKey) (err error) {
	spec, needed := r.record.Task.Spec, key.Needs(classes, r.record.Task.Spec.Allow)
	c.entry.Risk = classes[0]
	if c.move.Action, err = json.Marshal(struct {
		Summary string
		Action  *adapters.Action
	}{c.entry.Summary, move.Action}); err != nil {
		return err
	}
	if r.byHand != nil { // it is stored with the question, and a person may be typing a password
		c.move.Action = strconv.AppendQuote(nil, r.byHand.Seal(c.move.Action))
	}
	chosenOn := move.Screen
	if before := sceneOf(move); before != nil {
		if c.entry.Scene, err = store.PutValue(ctx, r.store, r.call, "scene", before); err != nil {
			return err
		}
		c.outdated = func(ctx context.Context) (string, error) {
			now, err := r.Look(ctx)
			if err != nil || check.SaysTheSame(*chosenOn, now, needed == "") && (move.Target == nil || isStillThere(*move.Target, now)) {
				return "", err
			}
			return screenMoved, nil
		}
	}
	if needed == "" {
		return nil
	}
	c.entry.Risk, c.move.Risk = needed, needed
	if asked := r.record.Asked; asked.Approves(r.call, c.move) {
		seen, err := store.Value[adapters.Screen](ctx, r.store, asked.Screen.Ref)
		if c.screen = asked.Screen; err != nil || chosenOn == nil || seen.Package == chosenOn.Package && check.SaysTheSame(seen, *chosenOn, false) {
			return err
		}
	}
	waiting := &approvalNeeded{move: c.move, question: task.Question{Type: task.Approval, Risk: needed}}
	where, again := "", ""
	if chosenOn != nil {
		waiting.screen, where = *chosenOn, " in "+chosenOn.Package
	}
	if slices.Contains(spec.Allow, needed) {
		again = ", and a RETRY has done it once already"
	}
	if spec.NoQuestions && again != "" {
		return task.Fail(task.SafetyBlocked, task.PersonNeeded, "%s is classed as %s%s, so a person must approve it. Move it out of the RETRY", c.entry.Summary, needed, again)
	} else if spec.NoQuestions {
		return task.NobodyToApprove(c.entry.Summary, needed)
	}
	waiting.question.Prompt = fmt.Sprintf("%s%s? It is classed as %s%s.", c.entry.Summary, where, needed, again)
	return waiting
}

// journalled runs a move's Do, and puts what came of it into its entry. Only a move without an answer gives an error.
func (r *flowRun) journalled(move *flow.Move) func(context.Context, *store.Entry) error {
	return func(ctx context.Context, entry *store.Entry) error {
		output, err := move.Do(ctx, r.visit.device)
		if err != nil && ctx.Err() != nil && !errors.Is(err, adapters.ErrNotPerformed) {
			return fmt.Errorf("%w: it was interrupted: %w", flow.ErrUnanswered, err)
		}
		if move.Unanswered(err) || errors.Is(err, adapters.ErrNotPerformed) {
			return err
		}
		if entry.Output = r.secrets.redactor.Text(output); err != nil {
			entry.Detail = r.secrets.redactor.Text(fmt.Sprintf("%.2000s", err))
		}
		if len(entry.Output) <= maxInlineOutput {
			return nil
		}
		entry.OutputRef, err = store.PutValue(context.WithoutCancel(ctx), r.store, r.call, "output", entry.Output)
		entry.Output = ""
		return err
	}
}

// outcome reads an entry for the flow. move is nil if an earlier process sent it.
func (r *flowRun) outcome(ctx context.Context, journalKey string, entry store.Entry, move *flow.Move) (outcome flow.Outcome, err error) {
	r.checkpoint.SecretTyped = entry.Secret || r.checkpoint.SecretTyped && !entry.SendsSecret
	outcome = flow.Outcome{Summary: entry.Summary, Output: entry.Output, Risk: entry.Risk, Problem: entry.Detail}
	if entry.OutputRef != "" {
		outcome.Output, err = store.Value[string](ctx, r.store, entry.OutputRef)
	}
	grave := entry.HasOutsideEffects()
	if entry.Outcome != task.Unknown || !grave && entry.Cause != store.Unreachable { // the phone answered, if with an error
		return outcome, err
	}
	if entry.Risk != "" { // if the node's timeout cut this short, the flow could go on to send it again
		ctx = context.WithoutCancel(ctx)
	} else if ctx.Err() != nil {
		return outcome, ctx.Err()
	}
	if !entry.Seen {
		if entry.Seen, err = r.lookForEffect(ctx, entry, move); err == nil && entry.Seen {
			err = r.store.PutEntry(ctx, journalKey, entry)
		}
	}
	if err == nil && grave && !entry.Seen {
		err = flow.OutcomeUnknown(entry.Summary, entry.Detail)
	}
	if outcome.Doubtful = !entry.Seen; !entry.HasOutput {
		outcome.Problem = "" // reporting a miss would invite a second try
	}
	return outcome, err
}

// A scene is what an action's effect is told by.
type scene struct {
	Kind   adapters.ActionKind `json:"kind"`
	Target *adapters.Element   `json:"target,omitempty"`
	Screen adapters.Screen     `json:"screen"`
}

func sceneOf(move *flow.Move) *scene {
	if move == nil || move.Action == nil || move.Screen == nil {
		return nil
	}
	return &scene{move.Action.Kind, move.Target, *move.Screen}
}

// lookForEffect reports whether the screen proves that an unanswered action happened.
func (r *flowRun) lookForEffect(ctx context.Context, entry store.Entry, move *flow.Move) (seen bool, err error) {
	before := sceneOf(move)
	if before == nil {
		if before, err = store.Value[*scene](ctx, r.store, entry.Scene); before == nil {
			return false, err
		}
	}
	_, err = r.watch(ctx, r.visit, func(now adapters.Screen, waited time.Duration) bool {
		seen = check.ShowsEffect(before.Kind, before.Target, before.Screen, now)
		return seen || waited > patience
	})
	return seen, err
}
