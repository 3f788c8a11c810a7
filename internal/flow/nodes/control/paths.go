package control

import (
	"context"
	"errors"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

var fork = flow.Type{
	Name: "ACTION_FORK", Category: category, Plain: true,
	Summary: "Starts a path at each target, and goes on without waiting. Paths share the variables, and take turns between nodes and during waits.",
	Params:  []flow.Param{{Name: "targets", Kind: flow.NodesParam, Required: true, Doc: "The paths' first nodes."}},
	Run: func(_ context.Context, v *flow.Visit) error {
		v.Fork(flow.Keys(v.Param("targets"), v.Interpolate))
		return nil
	},
}

var join = flow.Type{
	Name: "ACTION_JOIN", Category: category, Plain: true,
	Summary: "Waits for the paths that this one has forked. They should simply end: one that points here runs what follows a second time.",
	Run: func(_ context.Context, v *flow.Visit) error {
		if v.Pass() > 0 {
			return nil
		}
		return v.Join()
	},
}

var callFlow = flow.Type{
	Name: "ACTION_CALL_FLOW", Category: category, Ours: true,
	Summary: "Runs another flow on the same variables, with a step cap of its own, and fails if that leaves a failure unhandled. " +
		"`on_error: stop` in it ends the whole run. Its time does not count towards this node's timeout.",
	Params: []flow.Param{
		{Name: "flow", Kind: flow.FlowParam, Required: true, Doc: "A path that ends in .json, from this file's folder, or a stored flow's name."},
		{Name: "inputs", Kind: flow.JSONParam, Doc: "An object of variables to set first. Its texts are interpolated."},
	},
	Run: func(_ context.Context, v *flow.Visit) error {
		if v.Pass() > 0 {
			return v.EndCall()
		}
		inputs := v.Param("inputs")
		if !inputs.IsNull() && inputs.Kind != flow.MapKind {
			return errors.New(`inputs must be an object, such as {"user": "ann"}`)
		}
		values := map[string]flow.Value{} // all are read before any is set, so that two can swap
		for _, input := range inputs.Fields {
			if values[input.Name] = input.Value; input.Value.Kind == flow.StringKind {
				values[input.Name] = flow.String(v.Interpolate(input.Value.Str))
			}
		}
		for name, value := range values {
			v.Set(name, value)
		}
		return v.Call(v.Text("flow"))
	},
}

var runGoal = flow.Type{
	Name: "ACTION_RUN_GOAL", Category: category, Ours: true, Reveals: true,
	Summary: "Has the agent reach a goal on this phone, and fails if it does not. It needs the server. The agent's time does not count towards this node's timeout.",
	Params:  []flow.Param{{Name: "goal", Required: true, Doc: "In plain language."}},
	Result:  flow.Output{Name: "goal_answer", Kind: flow.StringKind, Doc: "The agent's answer, if the goal asks a question."},
	Outputs: []flow.Output{
		{Name: "goal_success", Kind: flow.BoolKind, Doc: "The agent says that it reached the goal."},
		{Name: "goal_verified", Kind: flow.BoolKind, Doc: "Code checked that on the phone. If not, it is a miss."},
	},
	Risk: "Every action of the agent, as in any goal.",
	Run: func(_ context.Context, v *flow.Visit) error {
		goal := strings.TrimSpace(v.Text("goal"))
		reply := flow.Reply{Failure: task.Fail(task.CheckFailed, "NODE_FAILED", "its goal is empty; say what to do")}
		if goal != "" {
			var answered bool
			if reply, answered = v.Ask(flow.Request{Goal: goal}); !answered {
				return nil
			}
		}
		v.Set("goal_success", flow.Bool(reply.Failure == nil))
		v.Set("goal_verified", flow.Bool(reply.Failure == nil && reply.Verified))
		v.SetResult(flow.String(reply.Text))
		for _, warning := range reply.Warnings {
			v.Warn("%s", warning)
		}
		switch {
		case reply.Failure != nil:
			if reply.Failure.Category == task.OutcomeUnknown { // no TRY_CATCH may hide it, and no RETRY repeat it
				v.Halt(reply.Failure)
			}
			return reply.Failure
		case !reply.Verified:
			v.Miss("the agent says that it reached the goal, but no check of the phone shows it", "goal_verified")
		case len(reply.Evidence) == 0:
			v.Prove(task.Evidence{Requirement: goal, Satisfied: true, Observed: "the agent's checks of the phone passed"})
		default:
			for _, evidence := range reply.Evidence {
				v.Prove(evidence)
			}
		}
		return nil
	},
}
