package activities

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/hand"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A handRun is a flow of one node that a person asked for. It implements flow.Host.
type handRun struct {
	*flowRun
	message string
}

// runByHand gives the node none of the task's inputs or secrets.
func (p *phone) runByHand(ctx context.Context, v visit, record store.Record, request hand.Request) (reply hand.Reply, err error) {
	program, err := flow.Bundle{Source: request.Text}.Program()
	if err != nil {
		return reply, err
	}
	if record.Asked, record.Task.Spec.NoQuestions = record.AskedByHand(), false; record.Task.Spec.Manual == nil {
		record.Task.Spec.Allow = nil // that was for the task's own actions
	}
	r := &handRun{flowRun: &flowRun{phone: p, visit: v, in: task.FlowInput{Branch: request.Branch()}, record: record, byHand: &request}}
	if r.checkpoint, err = p.store.Checkpoint(ctx, v.call, r.in.Branch); errors.Is(err, store.ErrNotFound) {
		r.checkpoint.State = flow.NewState(program.Main, nil)
	} else if err != nil {
		return reply, err
	}
	state := r.checkpoint.State
	for name, text := range request.Variables {
		state.Variables[name] = flow.String(text)
	}
	machine := flow.Machine{Program: program, State: state, Environment: r.environment()}
	machine.Host, machine.Reveal = r, func(text string) string { return text }
	pause, err := machine.Run(ctx, time.Now().Add(hand.WorkTime))

	needed, waits := errors.AsType[*approvalNeeded](err)
	failure, final := errors.AsType[*task.Failure](err)
	switch {
	case waits:
		reply.Ask, err = r.question(ctx, needed)
	case final:
		reply.Result = &task.Result{Status: task.Failed, Failure: failure}
		return reply, nil
	case err != nil:
		return reply, r.explain(err)
	case pause.Done: // with no last checkpoint, a repeat finds the node's moves in the journal and gives the same answer
		reply.Result, reply.Message = new(state.Ledger.Verdict(true)), r.message
		reply.Variables, err = r.outputs(state)
		return reply, err
	case pause.Request != nil:
		return reply, errors.New("that node needs a model, so it runs only in a task")
	}
	if err != nil {
		return reply, err
	}
	return reply, r.Checkpoint(ctx, state)
}

func (r *handRun) question(ctx context.Context, needed *approvalNeeded) (_ *task.AskInput, err error) {
	ask := &task.AskInput{Call: r.call, Question: needed.question, Move: needed.move}
	if ask.Screen, err = r.keep(ctx, r.call, needed.screen); err != nil {
		return nil, err
	}
	if image, failed := r.screenshot(ctx, r.visit); failed == nil { // the question stands without one
		ask.Screenshot, err = r.store.PutArtifact(ctx, r.call, "screenshot", image)
	}
	return ask, err
}

func (r *handRun) outputs(state *flow.State) (_ map[string]json.RawMessage, err error) {
	outputs := map[string]json.RawMessage{}
	for name, value := range state.Variables {
		if given, has := r.byHand.Variables[name]; has && given == value.Str || strings.HasPrefix(name, "last_") || name == "run_errors" {
			continue
		}
		if outputs[name], err = value.MarshalJSON(); err != nil {
			return nil, err
		}
	}
	return outputs, nil
}

// Checkpoint implements flow.Host. It leaves out the given variables, which may hold a password, and which a repeat brings again.
func (r *handRun) Checkpoint(ctx context.Context, state *flow.State) error {
	kept := *state
	kept.Variables = maps.Clone(state.Variables)
	maps.DeleteFunc(kept.Variables, func(name string, _ flow.Value) bool { _, given := r.byHand.Variables[name]; return given })
	r.checkpoint.State = &kept
	return r.store.SaveCheckpoint(ctx, r.checkpoint)
}

// Report implements flow.Host.
func (r *handRun) Report(ctx context.Context, visited flow.Visited) error {
	event := newEvent(r.call, task.HandControl)
	r.message, event.Step, event.Message = visited.Message, 0, r.byHand.By+": "+visited.Message
	// A repeat that missed at first may act, and that must be logged too.
	return r.store.AddNamedEvent(context.WithoutCancel(ctx), r.call.Task, fmt.Sprintf("%s-%.8s", r.in.Branch, r.byHand.Seal([]byte(visited.Message))), event)
}
