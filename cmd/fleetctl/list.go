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
			if err == nil {
				cli.Show(s.out, tasks, func(tasks []task.Task) { s.out.Table("TASK STATUS PHONE STEPS SUBMITTED GOAL NOTE", taskRows(tasks)) })
			}
			return err
		}),
	}
	command.Flags().StringSliceVar(&statuses, "status", nil, fmt.Sprintf("only tasks with this `STATUS`: %v", task.Statuses))
	command.Flags().StringVar(&filter.Device, "device", "", "only tasks on the phone with this `ID` or serial")
	command.Flags().StringVar(&since, "since", "", "only tasks submitted since this `TIME`: 90m, 2d, 2026-01-31 or RFC 3339")
	command.Flags().StringVar(&filter.Suite, "suite", "", "only the attempts, or runs, of the suite with this `NAME`")
	command.Flags().StringVar(&filter.Run, "run", "", "only the attempts of the run with this `ID`")
	command.Flags().BoolVar(&runs, "runs", false, "list runs in place of tasks")
	command.Flags().IntVar(&filter.Limit, "limit", wire.DefaultListLimit, "at most this many tasks")
	var names []string
	for _, status := range task.Statuses {
		names = append(names, string(status))
	}
	cli.Complete(command, "status", names)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("device", completeDevices))
	return command
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.Atoi(count); err == nil && days >= 0 {
			return now.AddDate(0, 0, -days), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since %.60q is not a time; write it like 90m, 2d or 2026-01-31", text)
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
