package main

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type recordingKey struct {
	Key string `json:"key"`
}

func recordingCommands() []*cobra.Command {
	return []*cobra.Command{
		exportCommand(),
		{
			Use:   "accept TASK",
			Short: "Make a task's repair the recording of its goal",
			Args:  one("task id"),
			RunE: run(func(ctx context.Context, s session) error {
				repaired, err := s.fleet.AcceptRepair(ctx, s.args[0])
				return show(s, repaired, err, func(task.Task) { s.out.Line("Accepted. Later tasks replay the repair of %s.", repaired.ID) })
			}),
		},
		{
			Use:   "recordings",
			Short: "List the goals that have been learned",
			Args:  cobra.NoArgs,
			RunE: run(func(ctx context.Context, s session) error {
				all, err := s.fleet.Recordings(ctx)
				return show(s, all, err, func(all []wire.Recording) {
					s.out.Table("KEY PLATFORM LANGUAGE APP TASK SINCE GOAL", recordingRows(all))
				})
			}),
		},
		{
			Use:   "forget KEY",
			Short: "Have a goal learned afresh",
			Args:  one("key, as `fleetctl flow recordings` shows it"),
			RunE: run(func(ctx context.Context, s session) error {
				err := s.fleet.ForgetRecording(ctx, s.args[0])
				return show(s, recordingKey{s.args[0]}, err, func(recordingKey) { s.out.Line("Forgot %s.", s.args[0]) })
			}),
		},
	}
}

func recordingRows(all []wire.Recording) (rows [][]string) {
	for _, r := range all {
		rows = append(rows, []string{r.Key, r.Platform, r.Language, r.App, r.Task, r.Since.Local().Format(time.DateTime), r.Goal})
	}
	return rows
}

func exportCommand() *cobra.Command {
	var file string
	command := &cobra.Command{
		Use:     "export TASK",
		Short:   "Write the flow that a task ran, learned or proposed",
		Example: "  fleetctl flow export task-3f2a9c1e07b45d68a0c2 -o dark-theme.json",
		Args:    one("task id"),
		RunE: run(func(ctx context.Context, s session) error {
			exported, err := s.fleet.ExportFlow(ctx, s.args[0])
			if err != nil {
				return err
			}
			if len(exported.Called) > 0 {
				s.out.Note("The flow calls %s, which `flow export --json` holds too.", strings.Join(slices.Sorted(maps.Keys(exported.Called)), ", "))
			}
			if file == "" {
				cli.Show(s.out, exported, func(wire.ExportedFlow) { _, err = s.out.Out.Write([]byte(exported.Source)) })
				return err
			}
			if err := os.WriteFile(file, []byte(exported.Source), 0o644); err != nil { //nolint:gosec // a flow holds no secret
				return cli.Usage(err)
			}
			cli.Show(s.out, exported, func(wire.ExportedFlow) { s.out.Line("Wrote %s.", file) })
			return nil
		}),
	}
	command.Flags().StringVarP(&file, "output", "o", "", "write to this `FILE`, and not to standard output")
	return command
}
