package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func listCommand() *cobra.Command {
	var filter wire.Filter
	var statuses []string
	var since string
	var runs bool
	command := &cobra.Command{
		Use:   "list",
		Short: "List tasks or runs, newest first",
		Example: `  fleetctl list --status queued,running
  fleetctl list --status failed --since 2d --json
  fleetctl list --runs --suite nightly`,
		Args: cobra.NoArgs,
		RunE: run(func(ctx context.Context, s session) (err error) {
			for _, status := range statuses {
				filter.Status = append(filter.Status, task.Status(strings.ToLower(strings.TrimSpace(status))))
			}
			if filter.Since, err = parseSince(since, time.Now()); err != nil {
				return cli.Usage(err)
			}
			if runs {
				return listRuns(ctx, s, filter)
			}
			tasks, err := s.fleet.List(ctx, filter)
			return show(s, tasks, err, func(tasks []task.Task) { s.out.Table("TASK STATUS PHONE STEPS SUBMITTED GOAL NOTE", taskRows(tasks)) })
		}),
	}
	command.Flags().StringSliceVar(&statuses, "status", nil, fmt.Sprintf("only tasks with this `STATUS`: %v", task.Statuses))
	command.Flags().StringVar(&filter.Device, "device", "", "only tasks on the phone with this `ID` or serial")
	command.Flags().StringVar(&since, "since", "", "only tasks submitted since this `TIME`: 90m, 2d, 2026-01-31 or RFC 3339")
	command.Flags().StringVar(&filter.Suite, "suite", "", "only the attempts, or runs, of the suite with this `NAME`")
	command.Flags().StringVar(&filter.Run, "run", "", "only the attempts of the run with this `ID`")
	command.Flags().BoolVar(&runs, "runs", false, "list runs in place of tasks")
	command.Flags().IntVar(&filter.Limit, "limit", wire.DefaultListLimit, "at most this many tasks")
	cli.Complete(command, "status", task.Statuses)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("device", completeDevices))
	return command
}

func taskRows(tasks []task.Task) (rows [][]string) {
	for _, t := range tasks {
		note := t.Reason
		if t.Failure != nil {
			note = string(t.Failure.Category)
		}
		rows = append(rows, []string{t.ID, string(t.Status), t.Device, strconv.Itoa(t.Steps),
			t.CreatedAt.Local().Format(time.DateTime), fmt.Sprintf("%.50s", cmp.Or(t.Spec.Name, t.Spec.Title())), note})
	}
	return rows
}
