package cli

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/phonefleet/phonefleet/internal/task"
)

// agentFlags give the agent its inputs, and say how far it relies on a model.
type agentFlags struct {
	inputs, secrets                  []string
	plan, replay                     string
	action, argument, finish, margin float64
	retries, maxCalls                int
	delay                            time.Duration
}

func (a *agentFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&a.inputs, "input", nil, "a value that a goal may type, or a flow's variable, as `name=value` (may repeat)")
	flags.StringArrayVar(&a.secrets, "secret", nil, "likewise a stored secret, as `name=SECRET` (may repeat)")
	flags.StringVar(&a.plan, "plan", "", "when a model plans: first, on-escalation (the default) or off")
	flags.StringVar(&a.replay, "replay", "", "learn a goal once and replay it: off (the default), repair or only")
	flags.Float64Var(&a.action, "action-confidence", 0, "the least probability of a model's kind of move")
	flags.Float64Var(&a.argument, "argument-confidence", 0, "the least probability of that move's target")
	flags.Float64Var(&a.finish, "finish-confidence", 0, "the least probability that a step is done")
	flags.Float64Var(&a.margin, "margin", 0, "the least lead of the best move over the next")
	flags.IntVar(&a.retries, "uncertain-retries", 0, "look again this often when the model is unsure")
	flags.DurationVar(&a.delay, "reobserve-delay", 0, "wait this long before looking again")
	flags.IntVar(&a.maxCalls, "max-model-calls", 0, "give up after this many questions to the provider (default 200)")
	Complete(command, "replay", task.ReplayModes)
	Complete(command, "plan", []string{task.PlanFirst, task.PlanOnEscalation, task.PlanOff})
}

func (a *agentFlags) apply(spec *task.Spec, flags *pflag.FlagSet) error {
	given := map[string]bool{}
	for i, pair := range append(a.inputs, a.secrets...) {
		name, value, paired := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !paired || given[name] {
			return errors.New("each --input and --secret needs a name of its own; write --input user=qa or --secret password=SHOP_PASSWORD")
		}
		given[name] = true
		input := task.InputValue{Value: value, Description: spec.Inputs[name].Description}
		if i >= len(a.inputs) {
			input.Value, input.Secret = "", strings.TrimSpace(value)
		}
		spec.SetInput("", name, input)
	}
	// The agent reads zero as its default, so a zero that was typed becomes a threshold that everything passes.
	const negligible = 1e-9
	for flag, into := range map[string]*float64{
		"action-confidence": &spec.ActionConfidence, "argument-confidence": &spec.ArgumentConfidence, "finish-confidence": &spec.FinishConfidence, "margin": &spec.Margin,
	} {
		if value, _ := flags.GetFloat64(flag); flags.Changed(flag) {
			*into = cmp.Or(value, negligible)
		}
	}
	if flags.Changed("uncertain-retries") {
		spec.UncertainRetries = &a.retries
	}
	spec.Plan, spec.MaxModelCalls = cmp.Or(strings.ToLower(a.plan), spec.Plan), cmp.Or(a.maxCalls, spec.MaxModelCalls)
	spec.Replay = cmp.Or(strings.ToLower(a.replay), spec.Replay)
	spec.ReobserveDelay = cmp.Or(task.Duration(a.delay), spec.ReobserveDelay)
	return nil
}
