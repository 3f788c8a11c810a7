package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/hosting"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/server"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func runCommand() *cobra.Command {
	var host localHost
	var submission cli.Submission
	command := &cobra.Command{
		Use:   "run GOAL|FILE",
		Short: "Start everything, run one task, print it and exit",
		Long: `Start everything, run one task, print it and exit.

It picks free ports unless they are given, and waits a minute for a phone. With
--sim it keeps nothing unless --data-dir is given.

` + cli.ExitCodesHelp,
		Example: `  fleetd run --sim 1 "Open Settings and view battery information"
  fleetd run --device emulator-5554 --json examples/dark-theme.yaml`,
		RunE: func(command *cobra.Command, args []string) error {
			submission.Wait = true
			spec, err := submission.Spec(args)
			if err != nil {
				return err
			}
			return runOnce(command, &host, &submission, spec)
		},
	}
	host.addFlags(command)
	submission.AddFlags(command)
	command.Flags().Bool("wait", true, "has no effect, since run always waits")
	cobra.CheckErr(command.Flags().MarkHidden("wait"))
	return command
}

func runOnce(command *cobra.Command, host *localHost, submission *cli.Submission, spec task.Spec) error {
	defaults := host.adjust(config.Defaults())
	defaults.Listen, defaults.TemporalPort, defaults.UIPort, defaults.NATSPort = "127.0.0.1:0", 0, 0, 0
	defaults.LogLevel, defaults.QueueTimeout = "error", time.Minute
	if host.simulates() {
		scratch, err := os.MkdirTemp("", "phonefleet-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		defaults.DataDir = filepath.Join(scratch, "data")
	}
	settings, err := cli.Settings(command, defaults)
	if err != nil {
		return err
	}
	ctx := command.Context()
	if !host.simulates() {
		slog.SetDefault(slog.New(slog.DiscardHandler)) // the error says all that the survey would log
		if err := requirePhone(ctx, settings); err != nil {
			return err
		}
	}
	out := cli.PrinterOf(command)
	running, err := start(ctx, settings, host, func(s *server.Server) error { return clearLeftovers(ctx, out, s.Tasks()) })
	if err != nil {
		return err
	}
	defer running.stop()
	spec.Tags = append(spec.Tags, runTag)
	spec.NoQuestions = spec.NoQuestions || !cli.OnTerminal()
	out.Note("Temporal UI, while this runs: %s", running.addresses.UI)
	return submission.Send(ctx, out, client.New(config.Config{Server: running.addresses.URL, Token: running.token}), spec)
}

// runTag marks the tasks of `fleetd run`, which nobody waits for once it has gone.
const runTag = "fleetd-run"

// clearLeftovers keeps a one-shot run from carrying out, unseen, what an earlier fleetd left open.
func clearLeftovers(ctx context.Context, out cli.Printer, tasks *lifecycle.Tasks) error {
	open := tasks.Find(wire.Filter{Status: []task.Status{task.Queued, task.Running, task.Recovering, task.WaitingForUser}})
	for _, id := range open {
		record, err := tasks.Store.Task(ctx, id)
		if err != nil {
			return err
		}
		if !slices.Contains(record.Task.Spec.Tags, runTag) {
			return cli.Usage(fmt.Errorf("the data directory has unfinished tasks, such as %s, which this run would carry out too; finish or cancel them under `fleetd dev`, or choose another --data-dir", id))
		}
	}
	for _, id := range open {
		out.Note("Cancelling %s, which an earlier `fleetd run` left unfinished.", id)
		if err := tasks.Abandon(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// requirePhone says why no phone can take a task, before anything is started or stored.
func requirePhone(ctx context.Context, settings config.Config) error {
	rack, err := hosting.RackOf(settings)
	if err != nil {
		return cli.Usage(err)
	}
	list := hosting.Survey(ctx, settings, rack)
	why := cmp.Or(list.Problem, "plug one in and turn on USB debugging")
	for _, phone := range list.Phones {
		if phone.State == devicepool.Ready {
			return nil
		}
		why = fmt.Sprintf("%s is %s: %s", phone.ID, phone.State, phone.Reason)
	}
	return errors.New("no phone is ready: " + why + "; or try a simulated one with --sim 1")
}
