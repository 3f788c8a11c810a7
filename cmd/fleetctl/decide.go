package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func decideCommand() *cobra.Command {
	var submission cli.Submission
	command := &cobra.Command{
		Use:     "decide DEVICE GOAL|FILE",
		Short:   "Show the candidates, gates and choice of a goal's first step, without touching the phone",
		Example: `  fleetctl decide sim-01 "Turn off Wi-Fi"`,
		Args:    cobra.MinimumNArgs(2),
		RunE: run(func(ctx context.Context, s session) error {
			spec, err := submission.Spec(s.args[1:])
			if err != nil {
				return err
			}
			decision, err := s.fleet.Decide(ctx, s.args[0], spec)
			return show(s, decision, err, func(decision wire.Decision) { printDecision(s.out, decision) })
		}),
	}
	submission.AddFlags(command)
	command.ValidArgsFunction = completeDevices
	return command
}

func printDecision(out cli.Printer, decision wire.Decision) {
	out.Line("In %s, with provider %s (%d calls):", decision.Package, decision.Provider, decision.ModelCalls)
	var rows [][]string
	for _, c := range decision.Candidates {
		probability, mark := "", ""
		if c.Probability > 0 {
			probability = fmt.Sprintf("%.2f", c.Probability)
		}
		if c.Chosen {
			mark = "yes"
		}
		rows = append(rows, []string{c.Move, probability, mark, string(c.Risk), c.Gate})
	}
	if rows != nil {
		out.Table("CANDIDATE PROBABILITY CHOSEN RISK GATE", rows)
	}
	if decision.Choice != "" {
		out.Line("Choice: %s", decision.Choice)
	}
	if decision.Question != nil {
		out.Line("It would ask: %s", decision.Question.Prompt)
	}
	if decision.Failure != nil {
		out.Line("It would fail: %v", decision.Failure)
	}
}
