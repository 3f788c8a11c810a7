package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// haltFor halts the run for the Host's error, unless the cause is the node's own timeout.
// A Failure always halts: a timeout must not turn an unanswered payment into something that a RETRY repeats.
func (v *Visit) haltFor(ctx context.Context, err error) error {
	_, final := errors.AsType[*task.Failure](err)
	if timedOut := ctx.Err() != nil && v.alive.Err() == nil; final || err != nil && !timedOut {
		v.Halt(err)
	}
	return err
}

// Look captures the screen. A failed capture halts the run, so it is never taken for an absent element.
func (v *Visit) Look(ctx context.Context) (adapters.Screen, error) {
	if v.fromPhone, v.tookIn = true, true; v.halt != nil {
		return adapters.Screen{}, v.halt
	}
	screen, err := v.machine.Host.Look(ctx)
	return screen, v.haltFor(ctx, err)
}

// Screenshot pictures the screen, with secrets blanked.
func (v *Visit) Screenshot(ctx context.Context) (image []byte, err error) {
	err = v.Read(ctx, func(adapters.Device) error {
		image, err = v.machine.Host.Screenshot(ctx)
		return err
	})
	return image, err
}

// Read lends the phone for something that changes nothing. If the phone is out of reach, the run halts.
func (v *Visit) Read(ctx context.Context, read func(adapters.Device) error) error {
	if v.fromPhone, v.foreign = true, true; v.halt != nil {
		return v.halt
	}
	err := read(v.machine.Device)
	if errors.Is(err, adapters.ErrUnreachable) || errors.Is(err, adapters.ErrOutOfService) {
		return v.haltFor(ctx, err)
	}
	return err
}

// Query runs a command line that changes nothing.
func (v *Visit) Query(ctx context.Context, line string) (result adapters.ShellResult, err error) {
	err = v.Read(ctx, func(device adapters.Device) error {
		result, err = RunShell(ctx, device, line)
		return err
	})
	return result, err
}

// RunShell runs a command line within the phone's command timeout.
func RunShell(ctx context.Context, device adapters.Device, line string) (adapters.ShellResult, error) {
	shell, ok := device.(adapters.Shell)
	if !ok {
		return adapters.ShellResult{}, fmt.Errorf("%w: %w: this phone has no shell", adapters.ErrNotPerformed, adapters.ErrUnsupported)
	}
	return shell.Shell(ctx, line, 0)
}

// Command joins words into a command line in which each stays one word.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; word == "" || strings.ContainsFunc(word, func(r rune) bool { return !strings.ContainsRune(bareLetters, r) }) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

const bareLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-"

// Act makes the move that choose returns, and gives its output. name is unique among the node's moves, over all its passes.
// The choice is made once: when the node runs again, as after a crash, the first result is returned and choose is not called.
// So look, and decide whether to move at all (nil), inside choose. An error, also that of choose, means that it did not work.
func (v *Visit) Act(ctx context.Context, name string, choose func() (*Move, error)) (output string, err error) {
	outcome, made := v.path.Open.Moves[name]
	if !made {
		if outcome, err = v.move(ctx, name, choose); err != nil {
			return "", err
		}
	}
	v.foreign, v.fromPhone = true, v.fromPhone || !v.Type.OffPhone
	if outcome.Problem != "" {
		return outcome.Output, errors.New(outcome.Problem)
	}
	return outcome.Output, nil
}

// Perform is Act for an action that does not depend on the screen.
func (v *Visit) Perform(ctx context.Context, name, summary string, action adapters.Action) error {
	_, err := v.Act(ctx, name, func() (*Move, error) { return &Move{Summary: summary, Action: &action}, nil })
	return err
}

func (v *Visit) move(ctx context.Context, name string, choose func() (*Move, error)) (Outcome, error) {
	if v.halt != nil {
		return Outcome{}, v.halt
	}
	s, open := v.machine.State, v.path.Open
	var declined error
	var chosen *Move
	outcome, err := v.machine.Host.Act(ctx, MoveKey{Step: open.Step, Name: name, Retried: v.retried(name)}, func() (move *Move, _ error) {
		if move, declined = choose(); v.halt != nil || ctx.Err() != nil {
			return nil, errors.Join(v.halt, ctx.Err())
		}
		if declined != nil || move == nil {
			return nil, nil
		}
		if move.Outside && slices.Contains(s.CutOff, move.Summary) {
			return nil, OutcomeUnknown(v.machine.Mask(move.Summary), "node_timeout_ms ended the wait")
		}
		if chosen = move; move.Do != nil {
			v.WarnIfMasked()
		}
		// Without this, a resumed run could take another way, and find this move's key on another node.
		return move, v.machine.Host.Checkpoint(ctx, s)
	})
	if err != nil {
		if err = v.haltFor(ctx, err); chosen != nil && v.halt == nil { // the node timed out, perhaps after it was sent
			if v.noteMoved(name); chosen.Outside && !chosen.Repeatable {
				s.CutOff = append(s.CutOff, chosen.Summary)
			}
		}
		return Outcome{}, err
	}
	if declined != nil {
		outcome.Problem = v.machine.Mask(declined.Error())
	}
	if put(&open.Moves, name, outcome); outcome.Summary != "" && outcome.Problem == "" {
		open.Made = append(open.Made, outcome.Summary)
		if v.noteMoved(name); outcome.Risk.HarmsTwice() {
			s.noteHarm(v.path)
		}
	}
	if outcome.Doubtful {
		s.Ledger.Doubts = append(s.Ledger.Doubts, fmt.Sprintf("%s: %s got no answer, and the screen does not show whether it happened. It was not repeated", describe(v.path.Place, v.Node), outcome.Summary))
	}
	return outcome, nil
}

func (v *Visit) placeOf(move string) string {
	return fmt.Sprintf("%q %q %s", v.path.Flow, v.path.Key, move)
}

// retried reports whether the node made a move in an earlier attempt of a RETRY, or any node paid or sent there.
func (v *Visit) retried(move string) bool {
	began := v.machine.State.retryBegan(v.path, true)
	return began > 0 && v.machine.State.Moved[v.placeOf(move)] > began || v.machine.State.harmedBefore(v.path)
}

func (v *Visit) noteMoved(move string) {
	if s := v.machine.State; s.retryBegan(v.path, false) > 0 {
		put(&s.Moved, v.placeOf(move), v.path.Open.Step)
	}
}
