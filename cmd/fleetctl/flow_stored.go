package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func storedFlowCommands() []*cobra.Command {
	return []*cobra.Command{saveFlowCommand(), listFlowsCommand(), showFlowCommand(), deleteFlowCommand(), enableFlowCommand(), disableFlowCommand()}
}

func saveFlowCommand() *cobra.Command {
	var submission cli.Submission
	command := &cobra.Command{
		Use:   "save NAME FILE",
		Short: "Store a flow under a name, with the settings of its tasks",
		Long:  "Store a flow under a name, with the settings of its tasks. FILE is a flow, or a task file with `flow:`. Saving runs nothing.",
		Example: `  fleetctl flow save sign-in flows/sign-in.json --app com.example.shop --secret password=SHOP_PASSWORD
  fleetctl submit --wait --flow sign-in --input user=qa`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 || !taskfile.IsPath(args[1]) {
				return errors.New("give a name, and then a file that ends in .json, .yaml or .yml")
			}
			args[0] = strings.TrimSpace(args[0])
			return task.ValidateFlowName(args[0])
		},
		RunE: run(func(ctx context.Context, s session) error {
			spec, err := submission.Spec(s.args[1:])
			if err != nil {
				return err
			}
			if err := s.fleet.Upload(ctx, spec.Install); err != nil {
				return err
			}
			saved, err := s.fleet.SaveFlow(ctx, s.args[0], spec)
			return showFlow(s, saved, err, func() { s.out.Line("Saved %s.", saved.Name) })
		}),
	}
	submission.AddTaskFlags(command)
	return command
}

func showFlow(s session, shown wire.StoredFlow, err error, forPerson func()) error {
	if err != nil {
		return err
	}
	for _, warning := range shown.Warnings {
		s.out.Note("Warning: %s", warning)
	}
	cli.Show(s.out, shown, func(wire.StoredFlow) { forPerson() })
	return nil
}

func flowState(shown wire.StoredFlow) string {
	if shown.Enabled {
		return "enabled"
	}
	return "disabled"
}

func flowTrigger(shown wire.StoredFlow) string {
	return strings.TrimSpace(shown.Trigger + " " + shown.TimeZone)
}

func listFlowsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the stored flows",
		Args:  cobra.NoArgs,
		RunE: run(func(ctx context.Context, s session) error {
			flows, err := s.fleet.Flows(ctx)
			if err != nil {
				return err
			}
			var rows [][]string
			for _, f := range flows {
				rows = append(rows, []string{f.Name, flowState(f), flowTrigger(f), strconv.Itoa(len(f.Running)), f.SavedAt.Local().Format(time.DateTime), f.SavedBy})
			}
			cli.Show(s.out, flows, func([]wire.StoredFlow) { s.out.Table("NAME STATE TRIGGER RUNNING SAVED BY", rows) })
			return nil
		}),
	}
}

// onFlow makes a command take one stored flow's name.
func onFlow(command *cobra.Command, do func(ctx context.Context, s session, name string) error) *cobra.Command {
	command.Args = one("stored flow's name")
	command.RunE = run(func(ctx context.Context, s session) error { return do(ctx, s, s.args[0]) })
	command.ValidArgsFunction = completeFrom(func(ctx context.Context, fleet *client.Client) (names []cobra.Completion) {
		flows, _ := fleet.Flows(ctx)
		for _, listed := range flows {
			names = append(names, cobra.CompletionWithDesc(listed.Name, flowState(listed)))
		}
		return names
	})
	return command
}

func showFlowCommand() *cobra.Command {
	return onFlow(&cobra.Command{
		Use:     "show NAME",
		Short:   "Show a stored flow: its settings, what its trigger last did, and its text",
		Example: `  fleetctl flow show --json sign-in | jq -r .source > sign-in.json`,
	}, func(ctx context.Context, s session, name string) error {
		shown, err := s.fleet.Flow(ctx, name)
		return showFlow(s, shown, err, func() { printStoredFlow(s.out, shown) })
	})
}

func printStoredFlow(out cli.Printer, shown wire.StoredFlow) {
	out.Field("Flow", shown.Name)
	out.Field("Saved", shown.SavedAt.Local().Format(time.DateTime)+" by "+shown.SavedBy)
	out.Field("State", flowState(shown))
	out.Field("Runs as", shown.EnabledBy)
	out.Field("Trigger", flowTrigger(shown))
	shown.Spec.Flow = nil
	var settings strings.Builder
	cli.Show(cli.Printer{Out: &settings, JSON: true}, shown.Spec, nil)
	out.Field("Settings", strings.TrimPrefix(strings.TrimSpace(settings.String()), "{}"))
	out.Field("Running", strings.Join(shown.Running, " "))
	for _, event := range shown.Latest {
		out.Field("Latest", fmt.Sprintf("%s %s: %s", event.Time.Local().Format(time.DateTime), cmp.Or(event.Device, "event"), event.Outcome))
	}
	out.Line("")
	for line := range strings.Lines(shown.Source) {
		out.Line("%s", strings.TrimSuffix(line, "\n"))
	}
}

func deleteFlowCommand() *cobra.Command {
	return onFlow(&cobra.Command{Use: "delete NAME", Short: "Disable a stored flow and forget it"}, func(ctx context.Context, s session, name string) error {
		type deleted struct {
			Name string `json:"name"`
		}
		err := s.fleet.DeleteFlow(ctx, name)
		return show(s, deleted{name}, err, func(deleted) { s.out.Line("Deleted %s.", name) })
	})
}

func enableFlowCommand() *cobra.Command {
	var options wire.Enable
	command := onFlow(&cobra.Command{
		Use:     "enable NAME",
		Short:   "Arm a stored flow's trigger, or run a flow without one once",
		Example: `  fleetctl flow enable --time-zone Asia/Shanghai morning-check`,
	}, func(ctx context.Context, s session, name string) error {
		enabled, err := s.fleet.EnableFlow(ctx, name, options)
		return showFlow(s, enabled, err, func() {
			s.out.Line("Enabled %s: %s.", name, cmp.Or(flowTrigger(enabled), "it has no trigger, so it runs once"))
			for _, id := range enabled.Running {
				s.out.Line("%s", id)
			}
		})
	})
	command.Flags().StringVar(&options.TimeZone, "time-zone", "", "the `ZONE` of a timer with a time of day, such as Asia/Shanghai (default: that of the flow's phones)")
	return command
}

func disableFlowCommand() *cobra.Command {
	return onFlow(&cobra.Command{Use: "disable NAME", Short: "End a stored flow's trigger, and cancel the runs that it started"}, func(ctx context.Context, s session, name string) error {
		disabled, err := s.fleet.DisableFlow(ctx, name)
		return showFlow(s, disabled, err, func() { s.out.Line("Disabled %s.", name) })
	})
}
