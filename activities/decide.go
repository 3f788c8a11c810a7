package activities

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/deciding"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// decide asks the agent for the next step.
func (s server) decide(ctx context.Context, in task.DecideInput) (task.Decision, error) {
	event := newEvent(in.Call, task.ActionSelected)
	turn, err := s.loadTurn(ctx, in)
	if err != nil {
		return task.Decision{}, err
	}
	chosen, err := s.Agent.Decide(ctx, turn)
	if err != nil {
		return task.Decision{}, err
	}
	var trail string
	if in.Learns {
		if trail, err = s.extendTrail(ctx, turn, &chosen); err != nil {
			return task.Decision{}, err
		}
	}
	event.Considered = task.Likeliest(chosen.Considered)
	for _, used := range chosen.Usage {
		event.Usage = append(event.Usage, usageOf(used))
	}
	decision, steps := task.Decision{Trail: trail, Proves: chosen.Proves, Question: chosen.Ask, ModelCalls: in.ModelCalls + chosen.ProviderCalls}, in.Step
	switch {
	case chosen.Move != nil:
		event.Message = chosen.Move.Summary
		decision.Move, err = encodeMove(*chosen.Move)
	case chosen.Ask != nil:
		event.Message = "Ask a person"
	default:
		steps--
		event.Type = task.GoalConcluded
		decision.Result, event.Message = conclusion(chosen)
	}
	if err == nil && decision.Result == nil {
		decision.Memory, err = s.Tasks.Store.PutArtifact(ctx, in.Call, "memory", chosen.Memory)
	}
	if err != nil {
		return task.Decision{}, err
	}
	if err := s.Tasks.Store.AddEvent(ctx, in.Task, event); err != nil {
		return task.Decision{}, err
	}
	previous := in.Call
	previous.Step--
	last, err := s.Tasks.Store.Entry(ctx, store.JournalKey(previous, store.MainBranch))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return task.Decision{}, err
	}
	chosen.Progress.Attempt, chosen.Progress.Subtask = in.Attempt, in.Subtask
	return decision, s.Tasks.Progress(ctx, in.Call, steps, decision.ModelCalls, chosen.Progress, last)
}

func usageOf(used adapters.Usage) task.Usage {
	return task.Usage{Model: used.Model, InputTokens: used.InputTokens, OutputTokens: used.OutputTokens, Latency: task.Duration(used.Latency)}
}

func (s server) loadTurn(ctx context.Context, in task.DecideInput) (turn deciding.Turn, err error) {
	record, err := s.Tasks.Store.Task(ctx, in.Task)
	if err != nil {
		return turn, err
	}
	turn = deciding.Turn{DecideInput: in, Spec: record.Task.Equipped()}
	if turn.Seen, err = store.Value[adapters.Screen](ctx, s.Tasks.Store, in.Screen.Ref); err != nil {
		return turn, err
	}
	if turn.Profile, err = store.Value[deciding.Profile](ctx, s.Tasks.Store, in.Profile); err != nil || in.Memory == "" {
		return turn, err
	}
	turn.Recall, err = s.Tasks.Store.Artifact(ctx, in.Memory)
	return turn, err
}

func conclusion(chosen agent.Decision) (result *task.Result, message string) {
	if chosen.Failure != nil {
		return &task.Result{Status: task.Failed, Failure: chosen.Failure}, "Stop: " + chosen.Failure.Message
	}
	finish := chosen.Finish
	return &task.Result{Status: task.Succeeded, Verified: finish.Verified, Answer: finish.Answer, Evidence: finish.Evidence, Warnings: finish.Warnings},
		"Nothing is left to do"
}

func encodeMove(chosen agent.Move) (move *task.Move, err error) {
	move = &task.Move{Summary: chosen.Summary, Risk: chosen.Risk, Secret: chosen.Secret, Wait: task.Duration(chosen.Wait)}
	if chosen.Action != nil {
		move.Action, err = json.Marshal(chosen.Action)
	}
	if chosen.Target != nil && err == nil {
		move.Target, err = json.Marshal(chosen.Target)
	}
	return move, err
}

func decodeMove(move task.Move) (action adapters.Action, target *adapters.Element, err error) {
	if move.Action != nil {
		err = json.Unmarshal(move.Action, &action)
	}
	if move.Target != nil && err == nil {
		err = json.Unmarshal(move.Target, &target)
	}
	if err != nil {
		err = task.Fail(task.AgentBug, "UNREADABLE_MOVE", "this host cannot read the move %q (%v); upgrade fleethost", move.Summary, err)
	}
	return action, target, err
}
