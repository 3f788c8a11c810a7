package activities

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// decide asks the agent for the next step.
func (s server) decide(ctx context.Context, in task.DecideInput) (task.Decision, error) {
	event := newEvent(in.Call, task.ActionSelected)
	record, err := s.Tasks.Store.Task(ctx, in.Task)
	if err != nil {
		return task.Decision{}, err
	}
	chosen, err := s.choose(ctx, record.Task.Spec, in)
	if err != nil {
		return task.Decision{}, err
	}
	decision := task.Decision{ModelCalls: in.ModelCalls + chosen.ProviderCalls}
	steps := in.Step
	if chosen.Move != nil {
		event.Message = chosen.Move.Summary
		if decision.Move, err = encodeMove(*chosen.Move); err == nil {
			decision.Memory, err = s.Tasks.Store.PutArtifact(ctx, in.Call, "memory", chosen.Memory)
		}
		if err != nil {
			return task.Decision{}, err
		}
	} else {
		steps--
		event.Type = task.GoalConcluded
		decision.Result, event.Message = conclusion(chosen)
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
	return decision, s.Tasks.Progress(ctx, in.Call, steps, decision.ModelCalls, last)
}

func (s server) choose(ctx context.Context, spec task.Spec, in task.DecideInput) (agent.Decision, error) {
	provider, known := s.Providers[spec.Provider]
	if !known {
		return agent.Decision{Failure: task.Fail(task.ProviderUnavailable, "PROVIDER_MISSING",
			"provider %q is no longer configured on this fleetd; configure it, or choose another --provider", spec.Provider)}, nil
	}
	turn, err := s.loadTurn(ctx, spec, in)
	if err != nil {
		return agent.Decision{}, err
	}
	chosen, err := agent.Decide(ctx, provider, turn)
	switch {
	case ctx.Err() != nil:
		return chosen, ctx.Err()
	case err != nil:
		chosen = agent.Decision{Failure: task.Fail(task.ProviderUnavailable, "PROVIDER_FAILED",
			"provider %s gave no choice: %v; check it, or choose another --provider", spec.Provider, err)}
	case chosen.Move != nil && in.Step > spec.MaxSteps:
		chosen.Move, chosen.Failure = nil, task.Fail(task.StepLimit, "MAX_STEPS",
			"the goal was not reached in %d steps; name the pages on the way in the goal, or raise --max-steps", spec.MaxSteps)
	}
	return chosen, nil
}

func (s server) loadTurn(ctx context.Context, spec task.Spec, in task.DecideInput) (turn agent.Turn, err error) {
	platform := in.Lease.Platform
	turn = agent.Turn{Goal: spec.Goal, App: spec.App[platform], HasExpect: len(spec.ChecksOn(platform)) > 0, Allow: spec.Allow, Last: in.Last}
	if turn.Screen, err = store.Value[adapters.Screen](ctx, s.Tasks.Store, in.Screen.Ref); err != nil {
		return turn, err
	}
	if turn.Apps, err = store.Value[[]adapters.App](ctx, s.Tasks.Store, in.Apps); err != nil || in.Memory == "" {
		return turn, err
	}
	turn.Memory, err = s.Tasks.Store.Artifact(ctx, in.Memory)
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
	move = &task.Move{Summary: chosen.Summary, Risk: chosen.Risk}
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
