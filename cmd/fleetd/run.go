package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/hosting"
	"github.com/phonefleet/phonefleet/internal/task"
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
	running, err := start(ctx, settings, host)
	if err != nil {
		return err
	}
	defer running.stop()
	out := cli.PrinterOf(command)
	out.Note("Temporal UI, while this runs: %s", running.addresses.UI)
	return submission.Send(ctx, out, client.New(config.Config{Server: running.addresses.URL, Token: running.token}), spec)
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
