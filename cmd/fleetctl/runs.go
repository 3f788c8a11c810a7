package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	runs "github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func reportCommand() *cobra.Command {
	var reports cli.Reports
	command := onTask(&cobra.Command{
		Use:     "report ID",
		Short:   "Summarise a run or a task, and write its JUnit file and HTML report",
		Long:    "Summarise a run or a task as it stands, and write its JUnit file and HTML report. It exits with 0 whatever the verdict; `watch` exits with that.",
		Example: `  fleetctl report "$run" --junit junit.xml --report report`,
	}, func(ctx context.Context, s session, id string) error {
		if err := reports.Check(); err != nil {
			return err
		}
		return reports.Write(ctx, s.out, s.fleet, id)
	})
	reports.AddFlags(command)
	return command
}

func getRun(ctx context.Context, s session, id string) error {
	found, err := s.fleet.Run(ctx, id)
	return show(s, found, err, s.out.Run)
}

func cancelRun(ctx context.Context, s session, id string) error {
	cancelled, err := s.fleet.CancelRun(ctx, id)
	return show(s, cancelled, err, func(runs.Run) { s.out.Line("Asked %s to stop.", id) })
}

func listRuns(ctx context.Context, s session, filter wire.Filter) error {
	if filter.Device != "" || filter.Run != "" {
		return cli.Usage(errors.New("--device and --run choose tasks; leave out --runs"))
	}
	listed, err := s.fleet.Runs(ctx, filter)
	return show(s, listed, err, func([]runs.Run) {
		var rows [][]string
		for _, r := range listed {
			rows = append(rows, []string{r.ID, fmt.Sprintf("%.50s", r.Suite), string(r.Status), r.CreatedAt.Local().Format(time.DateTime), cli.Tally(r.Counts)})
		}
		s.out.Table("RUN SUITE STATUS SUBMITTED CASES", rows)
	})
}

func historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "history SUITE",
		Short:   "Show each case's pass rate and flakiness over a suite's recent runs",
		Long:    "Show each case's pass rate and flakiness over a suite's recent runs.\n\nRUNS has a letter for each, oldest first: P passed, K flaky, F failed.",
		Example: `  fleetctl history nightly --json | jq '.cases[] | select(.flakiness > 0.1)'`,
		Args:    one("suite's name"),
		RunE: run(func(ctx context.Context, s session) error {
			history, err := s.fleet.SuiteHistory(ctx, s.args[0])
			return show(s, history, err, func(history runs.SuiteHistory) { printHistory(s.out, history) })
		}),
	}
}

func printHistory(out cli.Printer, history runs.SuiteHistory) {
	percent := func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
	var rows [][]string
	for _, c := range history.Cases {
		rows = append(rows, []string{c.Name, c.Cell, percent(c.PassRate), percent(c.Flakiness), time.Duration(c.Duration).Round(100 * time.Millisecond).String(), c.Verdicts})
	}
	out.Table("CASE CELL PASSED FLAKY TIME RUNS", rows)
	for _, build := range history.LastGood {
		out.Line("Last good build: %s (%.12s)", build.Name, build.Digest)
	}
}
