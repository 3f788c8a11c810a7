package control

import (
	"cmp"
	"context"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
)

var loop = flow.Type{
	Name: "ACTION_LOOP", Category: category,
	Summary: "Enters its body a number of times, or while a condition holds, and then goes to `next`. The body's last node must point back to it.",
	Params: []flow.Param{
		{Name: "body_node", Kind: flow.NodeParam, Required: true, Literal: true, Doc: "The body's first node."},
		{Name: "mode", Kind: flow.ChoiceParam, Default: "count", Choices: []string{"count", "while", "expression"}, Doc: "expression is the same as while."},
		{Name: "times", Aliases: []string{"count"}, Kind: flow.NumberParam, Default: "1", Doc: "For count: how often."},
		{Name: "counter_var", Kind: flow.VariableParam, Default: "loop_index", Doc: "For count: gets 1, 2 and so on, and 0 afterwards."},
		{Name: "condition_expr", Aliases: []string{"expression"}, Literal: true, Doc: "For while: NAME == TEXT or NAME != TEXT. An unset variable reads as empty."},
		{Name: "max_iterations", Kind: flow.NumberParam, Default: "100", Doc: "For while: the most passes."},
	},
	Outputs:       []flow.Output{{Name: "loop_index", Kind: flow.IntKind, Doc: "The pass, unless counter_var names another variable."}},
	BranchAliases: map[string]string{"loop": "body_node", "end": "next"},
	Run: func(_ context.Context, v *flow.Visit) error {
		enter := false
		switch mode := v.Choice("mode"); {
		case v.Node.Params.IsNull():
		case mode == "count":
			enter = countPass(v)
		case mode == "while", mode == "expression":
			enter = whilePass(v)
		}
		if !enter {
			v.Goto(cmp.Or(v.Node.Next, v.Node.Branches["end"]))
			return nil
		}
		body := cmp.Or(strings.TrimSpace(v.Text("body_node")), v.Node.Branches["loop"])
		if v.Goto(body); body == "" {
			v.Slip("it has no body_node, so the path ended")
		}
		return nil
	},
}

func count(v *flow.Visit, name string) int {
	n, _ := v.Get(name).Number()
	return int(n)
}

func countPass(v *flow.Visit) (enter bool) {
	hidden := "_loop_count_" + v.OwnID()
	done := count(v, hidden)
	if done >= v.Int("times") {
		v.Set(hidden, flow.Value{})
		v.Set(v.Text("counter_var"), flow.Int(0))
		return false
	}
	v.Set(hidden, flow.Int(done+1))
	v.Set(v.Text("counter_var"), flow.Int(done+1))
	return true
}

func whilePass(v *flow.Visit) (enter bool) {
	hidden := "_while_iter_count_" + v.OwnID()
	done := count(v, hidden)
	if done >= v.Int("max_iterations") || !whileHolds(v.Text("condition_expr"), v.Get) {
		v.Set(hidden, flow.Int(0))
		return false
	}
	v.Set(hidden, flow.Int(done+1))
	return true
}

var tryCatch = flow.Type{
	Name: "ACTION_TRY_CATCH", Category: category, ReadsError: true,
	Summary:  "Stands straight after a node, and branches on whether that failed. With an error branch, the failure counts as handled.",
	Params:   []flow.Param{{Name: "catch_var", Kind: flow.VariableParam, Default: "exception_msg", Doc: "Gets the failure's message."}},
	Outputs:  []flow.Output{{Name: "exception_msg", Kind: flow.StringKind, Doc: "The message, unless catch_var names another variable."}},
	Branches: []string{"success", "error"}, BranchAliases: map[string]string{"try": "success", "catch": "error"},
	Run: func(_ context.Context, v *flow.Visit) error {
		branches, message := v.Node.Branches, v.Get("last_error")
		if message.IsNull() {
			v.Goto(cmp.Or(branches["success"], branches["try"]))
			return nil
		}
		v.Set(v.Text("catch_var"), message)
		handler := cmp.Or(branches["error"], branches["catch"])
		if v.Goto(handler); strings.TrimSpace(handler) != "" {
			v.Catch()
		}
		return nil
	},
}

var retry = flow.Type{
	Name: "ACTION_RETRY", Category: category, ReadsError: true,
	Summary: "Runs a chain of nodes, whose last points back to it, until none of them fails, and then goes to `next`. " +
		"It also goes there when the attempts run out, and their failures then fail the task.",
	Params: []flow.Param{
		{Name: "target", Kind: flow.NodeParam, Required: true, Doc: "The chain's first node."},
		{Name: "times", Kind: flow.NumberParam, Default: "3", Doc: "Attempts in all. retry_count_ID counts them from 0."},
		{Name: "interval_ms", Kind: flow.NumberParam, Default: "1000", Doc: "The wait between attempts."},
	},
	Risk: "A later attempt that pays or sends again needs a person's approval, even if the task allows that class.",
	Run:  runRetry,
}

func runRetry(_ context.Context, v *flow.Visit) error {
	// The attempts are counted apart from retry_count, which a called flow's node of the same id also writes.
	shown, active, errorsBefore, attempts := "retry_count_"+v.Node.ID, "_retry_active_"+v.OwnID(), "_retry_errs_"+v.OwnID(), "_retry_made_"+v.OwnID()
	target, made := strings.TrimSpace(v.Text("target")), count(v, attempts)
	switch {
	case target == "":
		return nil
	case v.Get(active).IsNull():
		made = 0
		v.BeginRetry()
	case v.Pass() > 0:
		v.NextAttempt()
	default:
		failed := count(v, "run_errors") > count(v, errorsBefore) || !v.Get("last_error").IsNull()
		if failed && made < v.Int("times") {
			return v.Again(v.Millis("interval_ms"))
		}
		for _, name := range []string{shown, active, errorsBefore, attempts} {
			v.Set(name, flow.Value{})
		}
		v.EndRetry(!failed)
		return nil
	}
	v.Set(shown, flow.Int(made))
	v.Set(active, flow.Bool(true))
	v.Set(errorsBefore, flow.Int(count(v, "run_errors")))
	v.Set(attempts, flow.Int(made+1))
	v.Goto(target)
	return nil
}
