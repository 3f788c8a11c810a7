package control

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/data"
	"github.com/phonefleet/phonefleet/internal/task"
)

var simpleSwitch = flow.Type{
	Name: "CONDITION_SWITCH", Category: category, Branches: []string{"true", "false"},
	Summary: "Branches on one comparison of a variable, named bare on the left, with a literal. There is no and, or, or quoting.",
	Params: []flow.Param{{Name: "expression", Required: true, Literal: true,
		Doc: "NAME OP TEXT with ==, !=, >=, <=, > or < (these two between spaces), contains, startswith or endswith; a boolean's name; or `is_daytime == true`. == compares text, so 5.0 is not 5."}},
	Run: func(ctx context.Context, v *flow.Visit) error {
		v.Branch(strconv.FormatBool(simpleHolds(v.Text("expression"), v.Get, daytime(ctx, v))))
		return nil
	},
}

var advancedSwitch = flow.Type{
	Name: "CONDITION_ADVANCED_SWITCH", Category: category, Branches: []string{"true", "false"},
	Summary: "Branches on one comparison, after interpolation. Each side is a variable if one of that name is set, and otherwise a literal.",
	Params: []flow.Param{
		{Name: "expression", Doc: "A OP B with !=, >=, <=, ==, >, <, contains, startswith or endswith; `A is_empty`; `is_daytime`; or `is_nighttime`. To order a text variable as a number, write it as ${name}."},
		{Name: "var", Doc: "Without expression: the left side."},
		{Name: "operator", Aliases: []string{"op"}, Doc: "Without expression: the operator."},
		{Name: "value", Doc: "Without expression: the right side."},
	},
	Run: func(ctx context.Context, v *flow.Visit) error {
		written := func(name string) string {
			if !v.Has(name) {
				return ""
			}
			return v.Param(name).Text()
		}
		expression := written("expression")
		if strings.TrimSpace(expression) == "" {
			expression = written("var") + " " + written("operator")
			if !strings.HasSuffix(expression, " is_empty") {
				expression += " " + written("value")
			}
		}
		v.Branch(strconv.FormatBool(advancedHolds(expression, v.Interpolate, v.Get, daytime(ctx, v))))
		return nil
	},
}

func daytime(ctx context.Context, v *flow.Visit) func() bool {
	return func() bool {
		hour := time.Now().In(data.Zone(ctx, v)).Hour()
		return hour >= 8 && hour < 18
	}
}

var assert = flow.Type{
	Name: "ACTION_ASSERT", Category: category,
	Summary: "Fails unless a condition holds. One that holds, on a value read from the phone, verifies the run.",
	Params: []flow.Param{
		{Name: "condition", Required: true, Literal: true, Doc: "A boolean's name, or A OP B with ==, !=, >=, <=, > or <. Each side is a variable, named bare, if one is set, and otherwise a literal."},
		{Name: "message", Literal: true, Doc: "What the failure says."},
	},
	Run: func(_ context.Context, v *flow.Visit) error {
		condition := strings.TrimSpace(v.Text("condition"))
		if condition == "" {
			return nil
		}
		holds, observed := assertHolds(condition, v.Get)
		if holds {
			v.Prove(task.Evidence{Requirement: condition, Satisfied: true, Observed: observed})
			return nil
		}
		problem := fmt.Sprintf("%s does not hold (%s)", shortened(condition), shortened(observed))
		if message := v.Text("message"); strings.TrimSpace(message) != "" {
			v.Say(problem)
			problem = message
		}
		return errors.New(problem)
	},
}

func shortened(text string) string { return fmt.Sprintf("%.200s", text) }
