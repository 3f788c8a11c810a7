package data

import (
	"context"
	"math"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
)

var logType = flow.Type{
	Name: "ACTION_LOG", Category: category, Summary: "Writes a line to the task's log.",
	Params: []flow.Param{
		{Name: "message", Doc: "The line."},
		{Name: "level", Kind: flow.ChoiceParam, Choices: []string{"debug", "info", "warn", "error"}, Default: "info", Doc: "Any but info is put before the line. None fails the run."},
	},
	Run: func(_ context.Context, v *flow.Visit) error {
		message := v.Text("message")
		if level := v.Choice("level"); level == "debug" || level == "warn" || level == "error" {
			message = level + ": " + message
		}
		v.Say(message)
		return nil
	},
}

var setVariableType = flow.Type{
	Name: "ACTION_SET_VARIABLE", Category: category, Summary: "Sets a variable. A null value, or one that is not the number asked for, deletes it.",
	Params: []flow.Param{
		{Name: "name", Aliases: []string{"key"}, Kind: flow.VariableParam, Required: true, Doc: "The variable."},
		{Name: "value", Kind: flow.JSONParam, Doc: "A text is interpolated, but not inside a list or an object."},
		{Name: "type", Kind: flow.ChoiceParam, Choices: []string{"auto", "string", "int", "bool", "float"}, Default: "auto", Doc: "auto keeps the JSON type. int has 32 bits, too few for a time in milliseconds."},
	},
	Run: func(_ context.Context, v *flow.Visit) error {
		value := v.Param("value")
		if value.Kind == flow.StringKind {
			value = flow.String(v.Interpolate(value.Str))
		}
		v.Set(v.Text("name"), convert(value, v.Choice("type")))
		return nil
	},
}

func convert(value flow.Value, to string) flow.Value {
	switch {
	case value.IsNull():
		return value
	case to == "string":
		return flow.String(value.Text())
	case to == "bool":
		return flow.Bool(strings.EqualFold(value.Text(), "true"))
	case to != "int" && to != "float":
		return value
	}
	switch n, ok := flow.ParseNumber(value.Text()); {
	case !ok:
		return flow.Value{}
	case to == "float":
		return flow.Double(n)
	case value.Kind == flow.IntKind:
		return flow.Int(int(int32(value.Int))) // Java wraps an integer, and saturates the rest
	case math.IsNaN(n):
		return flow.Int(0)
	default:
		return flow.Int(int(max(math.MinInt32, min(n, math.MaxInt32))))
	}
}
