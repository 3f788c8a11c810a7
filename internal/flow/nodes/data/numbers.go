package data

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
)

var mathType = flow.Type{
	Name: "ACTION_MATH", Category: category, Summary: "Computes with two numbers. The result always has a fraction, so 2 add 3 is 5.0. Dividing by zero gives 0.0.",
	Params: []flow.Param{
		{Name: "operation", Kind: flow.ChoiceParam, Required: true, Choices: []string{"add", "subtract", "multiply", "divide", "modulo", "power"}, Doc: "What to do with a and b."},
		{Name: "a", Aliases: []string{"operand1_var"}, Default: "0", Doc: "A number, or the name of a variable that holds one."},
		{Name: "b", Aliases: []string{"operand2", "operand2_var"}, Default: "0", Doc: "The same."},
	},
	Result: flow.Output{Name: "math_result", Kind: flow.DoubleKind, Doc: "The result."},
	Run: func(_ context.Context, v *flow.Visit) error {
		if v.Has("operation") {
			v.SetResult(flow.Double(compute(v.Choice("operation"), operand(v, "a"), operand(v, "b"))))
		}
		return nil
	},
}

// operand tries each of a parameter's names until one gives a number.
func operand(v *flow.Visit, name string) float64 {
	param := v.Type.Param(name)
	for _, spelling := range append([]string{name}, param.Aliases...) {
		written := v.Node.Params.Field(spelling)
		if param.ByPlatform(written) {
			written = written.Field(string(v.Environment().Platform))
		}
		if n, ok := written.Number(); ok {
			return n
		}
		if written.Kind != flow.StringKind {
			continue
		}
		text := strings.TrimSpace(v.Interpolate(written.Str))
		if n, ok := flow.ParseNumber(text); ok {
			return n
		}
		if n, ok := v.Get(text).Number(); ok {
			return n
		}
	}
	return 0
}

func compute(operation string, a, b float64) float64 {
	switch {
	case operation == "add":
		return a + b
	case operation == "subtract":
		return a - b
	case operation == "multiply":
		return a * b
	case operation == "divide" && b != 0:
		return a / b
	case operation == "modulo" && b != 0:
		return math.Mod(a, b)
	case operation == "power":
		return math.Pow(a, b)
	}
	return 0
}

var randomType = flow.Type{
	Name: "ACTION_RANDOM", Category: category, Summary: "Draws a random number or boolean.",
	Params: []flow.Param{
		{Name: "min", Kind: flow.NumberParam, Default: "0", Doc: "A whole number."},
		{Name: "max", Kind: flow.NumberParam, Default: "100", Doc: "A whole number. An int may reach it, a float may not."},
		{Name: "type", Kind: flow.ChoiceParam, Choices: []string{"int", "float", "boolean"}, Default: "int", Doc: "What to draw."},
	},
	Result:  flow.Output{Name: "random_value", Doc: "What was drawn."},
	Success: "random_success",
	Run: func(_ context.Context, v *flow.Visit) error {
		a, b := v.Int("min"), v.Int("max")
		low, high := min(a, b), max(a, b)
		switch v.Choice("type") {
		case "boolean":
			v.SetResult(flow.Bool(rand.N(2) == 1))
		case "float":
			drawn := float64(low) + rand.Float64()*float64(high-low)
			v.SetResult(flow.Double(min(drawn, math.Nextafter(float64(high), float64(low))))) // rounding could reach max
		default:
			v.SetResult(flow.Int(low + rand.N(high-low+1)))
		}
		return v.Report(nil)
	},
}
