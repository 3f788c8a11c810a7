package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func submitCommand() *cobra.Command {
	var submission cli.Submission
	command := &cobra.Command{
		Use:   "submit GOAL|FILE...",
		Short: "Submit a goal, a flow, a task file or a suite",
		Long:  "Submit a goal, a flow, a task file or a suite, and print its id. Several files form a suite.\nWith --wait, --junit or --report, follow it to its end.\n\n" + cli.ExitCodesHelp,
		Example: `  fleetctl submit --wait "Open Settings and view battery information"
  fleetctl submit --on model='Pixel*' --on api=30.. --expect-text "Battery Saver" "Open Settings and go to Battery"
  fleetctl submit --wait --json --idempotency-key "$BUILD_ID" examples/dark-theme.yaml
  fleetctl submit --tag smoke --junit junit.xml --report report examples/shop/suite.yaml`,
		RunE: run(func(ctx context.Context, s session) error {
			job, err := submission.Job(s.args)
			if err != nil {
				return err
			}
			return submission.Send(ctx, s.out, s.fleet, job)
		}),
	}
	submission.AddJobFlags(command)
	addWaitFlags(command, &submission)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("device", completeDevices))
	return command
}

func addWaitFlags(command *cobra.Command, submission *cli.Submission) {
	command.Flags().BoolVar(&submission.Wait, "wait", false, "print each step or case, and exit with the verdict")
	command.Flags().BoolVar(&submission.Detach, "detach", false, "under --wait, let an interrupt leave the work running")
}

// onTask makes a command take the id of one task or run.
func onTask(command *cobra.Command, do func(ctx context.Context, s session, id string) error) *cobra.Command {
	command.Args = one("task id")
	command.RunE = run(func(ctx context.Context, s session) error { return do(ctx, s, s.args[0]) })
	command.ValidArgsFunction = completeFrom(func(ctx context.Context, fleet *client.Client) (ids []cobra.Completion) {
		tasks, _ := fleet.List(ctx, wire.Filter{})
		for _, listed := range tasks {
			ids = append(ids, cobra.CompletionWithDesc(listed.ID, string(listed.Status)))
		}
		return ids
	})
	return command
}

func getCommand() *cobra.Command {
	var screenshot string
	var evidence int
	command := onTask(&cobra.Command{
		Use:   "get ID",
		Short: "Show a task or a run, with its evidence or why it waits",
		Example: `  fleetctl get --json "$id" | jq .verified
  fleetctl get --screenshot screen.png "$id"`,
	}, func(ctx context.Context, s session, id string) error {
		if cli.IsRun(id) && screenshot == "" {
			return getRun(ctx, s, id)
		}
		found, err := s.fleet.Task(ctx, id)
		if err == nil && screenshot != "" {
			var image []byte
			if image, err = s.fleet.Screenshot(ctx, id, evidence); err == nil {
				err = cli.Usage(os.WriteFile(screenshot, image, 0o600))
			}
		}
		return show(s, found, err, s.out.Task)
	})
	command.Flags().StringVar(&screenshot, "screenshot", "", "save the screen of its open question, or its last screen, in this `FILE`")
	command.Flags().IntVar(&evidence, "evidence", 0, "with --screenshot, save the screen of the `N`th evidence")
	return command
}

func eventsCommand() *cobra.Command {
	var after int
	command := onTask(&cobra.Command{
		Use:     "events ID",
		Short:   "Print a task's log so far",
		Example: `  fleetctl events --json "$id"    # one event a line`,
	}, func(ctx context.Context, s session, id string) error {
		events, err := s.fleet.Events(ctx, id, after)
		for _, event := range events {
			cli.Show(s.out, event, s.out.Event)
		}
		return err
	})
	command.Flags().IntVar(&after, "after", 0, "skip the events up to this seq")
	return command
}

func watchCommand() *cobra.Command {
	var reports cli.Reports
	command := onTask(&cobra.Command{
		Use:     "watch ID",
		Short:   "Follow a task or a run to its end",
		Long:    "Follow a task or a run to its end, also through restarts of fleetd. An interrupt leaves it running.\n\n" + cli.ExitCodesHelp,
		Example: `  fleetctl watch "$(fleetctl submit task.yaml)"`,
	}, func(ctx context.Context, s session, id string) error {
		if err := reports.Check(); err != nil {
			return err
		}
		return cli.Watch(ctx, s.out, s.fleet, id, reports)
	})
	reports.AddFlags(command)
	return command
}

func cancelCommand() *cobra.Command {
	return onTask(&cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a task or a run, and free its phones",
		Example: `  fleetctl cancel "$id"`,
	}, func(ctx context.Context, s session, id string) error {
		if cli.IsRun(id) {
			return cancelRun(ctx, s, id)
		}
		cancelled, err := s.fleet.Cancel(ctx, id)
		return show(s, cancelled, err, func(task.Task) { s.out.Line("Asked %s to stop.", id) })
	})
}

func retryCommand() *cobra.Command {
	var submission cli.Submission
	command := onTask(&cobra.Command{
		Use:     "retry ID",
		Short:   "Run a failed or cancelled task again, if it has not changed the phone",
		Example: `  fleetctl retry --wait "$id"`,
	}, func(ctx context.Context, s session, id string) error {
		queued, err := s.fleet.Retry(context.WithoutCancel(ctx), id)
		if err != nil {
			return err
		}
		return submission.Report(ctx, s.out, s.fleet, queued)
	})
	addWaitFlags(command, &submission)
	return command
}
