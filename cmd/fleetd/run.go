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
	"github.com/phonefleet/phonefleet/internal/server"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func runCommand() *cobra.Command {
	var host localHost
	var submission cli.Submission
	command := &cobra.Command{
		Use:   "run GOAL|FILE...",
		Short: "Start everything, run a task or a suite, print it and exit",
		Long: `Start everything, run a task or a suite, print it and exit.

It picks free ports unless they are given, and waits a minute for a phone. With
--sim it keeps nothing unless --data-dir is given.

` + cli.ExitCodesHelp,
		Example: `  fleetd run --sim 1 "Open Settings and view battery information"
  fleetd run --device emulator-5554 --json examples/dark-theme.yaml
  fleetd run --sim 2 --sim-harmony 2 --report report examples/shop/suite.yaml`,
		RunE: func(command *cobra.Command, args []string) error {
			submission.Wait = true
			job, err := submission.Job(args)
			if err != nil {
				return err
			}
			return runOnce(command, &host, &submission, job)
		},
	}
	host.addFlags(command)
	submission.AddJobFlags(command)
	command.Flags().Bool("wait", true, "has no effect, since run always waits")
	cobra.CheckErr(command.Flags().MarkHidden("wait"))
	return command
}

func runOnce(command *cobra.Command, host *localHost, submission *cli.Submission, job cli.Job) error {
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
	if settings.TemporalAddress != "" {
		return cli.Usage(errors.New("`fleetd run` is a fleet of its own, and cannot share a cluster; use `fleetctl submit`, or leave temporal_address out"))
	}
	ctx := command.Context()
	if !host.simulates() {
		slog.SetDefault(slog.New(slog.DiscardHandler)) // the error says all that the survey would log
		if err := requirePhone(ctx, settings); err != nil {
			return err
		}
	}
	out := cli.PrinterOf(command)
	running, err := start(ctx, settings, host, func(s *server.Server) error { return clearLeftovers(ctx, out, s) })
	if err != nil {
		return err
	}
	defer running.stop()
	for _, spec := range job.Tasks() {
		spec.Tags = append(spec.Tags, runTag)
		// A run does not ask on the terminal, and nobody else knows of this fleetd.
		spec.NoQuestions = spec.NoQuestions || job.Run != nil || !cli.OnTerminal()
	}
	out.Note("Temporal UI, while this runs: %s", running.addresses.UI)
	err = submission.Send(ctx, out, client.New(config.Config{DataDir: settings.DataDir, Server: running.addresses.URL, Token: running.token}), job)
	if job.Run != nil && errors.Is(err, cli.ErrFailed) {
		out.Note("This fleetd now ends, so fleetctl cannot reach it. Use `fleetd run` in place of `fleetctl submit`, and --report DIR to keep the evidence.")
	}
	return err
}

// runTag marks the tasks of `fleetd run`, which nobody waits for once it has gone.
const runTag = "fleetd-run"

// clearLeftovers keeps a one-shot run from carrying out, unseen, what an earlier fleetd left open.
func clearLeftovers(ctx context.Context, out cli.Printer, s *server.Server) error {
	tasks, runs := s.Tasks(), s.Runs().Unfinished()
	for _, id := range runs {
		input, err := s.Runs().Input(ctx, id)
		if err != nil {
			return err
		}
		if !slices.Contains(input.Spec.Cases[0].Task.Tags, runTag) {
			return notOurs("runs", id)
		}
	}
	unfinished := wire.Filter{Status: []task.Status{task.Queued, task.Running, task.Recovering, task.WaitingForUser}}
	for _, id := range tasks.Find(unfinished) {
		record, err := tasks.Store.Task(ctx, id)
		if err != nil {
			return err
		}
		if !slices.Contains(record.Task.Spec.Tags, runTag) {
			return notOurs("tasks", id)
		}
	}
	for _, id := range runs {
		out.Note("Cancelling %s, which an earlier `fleetd run` left unfinished.", id)
		if err := s.Runs().Cancel(ctx, id, "because the `fleetd run` that waited for it had gone"); err != nil {
			return err
		}
	}
	for _, id := range tasks.Find(unfinished) { // a run may have added attempts until it was cancelled
		out.Note("Cancelling %s, which an earlier `fleetd run` left unfinished.", id)
		if err := tasks.Abandon(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

func notOurs(kind, id string) error {
	return cli.Usage(fmt.Errorf("the data directory has unfinished %s, such as %s, which this run would carry out too; finish or cancel them under `fleetd dev`, or choose another --data-dir", kind, id))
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
