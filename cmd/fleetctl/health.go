package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	probeTimeout  = 5 * time.Second
	doctorTimeout = time.Minute
)

func healthCommand() *cobra.Command {
	var host, live bool
	command := &cobra.Command{
		Use:   "health",
		Short: "Exit with 0 if the server, or this machine's host, can take work, and else with 1",
		Long: `Exit with 0 if the server, or this machine's host, can take work, and else with 1.

It is meant for a container's check, and needs no token. A sick phone or a long
task does not fail it. To learn what is wrong with a fleet, use "fleetctl doctor".`,
		Example: `  fleetctl health
  fleetctl health --host --live --data-dir /var/lib/phonefleet`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := cli.Settings(command, config.Defaults())
			if err != nil {
				return err
			}
			if host {
				err = health.CheckPulse(settings.DataDir, live)
			} else {
				err = probe(command.Context(), client.New(settings), live)
			}
			type verdict struct {
				Healthy bool   `json:"healthy"`
				Reason  string `json:"reason,omitempty"`
			}
			out := cli.PrinterOf(command)
			if err != nil {
				cli.Show(out, verdict{Reason: err.Error()}, func(v verdict) { out.Line("unhealthy: %s", v.Reason) })
				return cli.ErrFailed
			}
			cli.Show(out, verdict{Healthy: true}, func(verdict) { out.Line("ok") })
			return nil
		},
	}
	command.Flags().BoolVar(&host, "host", false, "check the fleethost that uses the data directory, in place of the server")
	command.Flags().BoolVar(&live, "live", false, "check only that the process runs, for a check that restarts it")
	return command
}

func probe(ctx context.Context, fleet *client.Client, liveOnly bool) error {
	brief, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	err := fleet.Probe(brief, liveOnly)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("fleetd did not answer within %s; check the network and its machine's load, and restart it if this lasts", probeTimeout)
	}
	return err
}

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what is wrong with the server, a host, an adb key, a provider or a phone, and the remedy",
		Long: `Say what is wrong with the server, a host, an adb key, a provider or a phone, and the remedy.

It changes nothing. The exit code is 5 if it finds a problem. A warning is
something that a person asked for, or that passes by itself.`,
		Args: cobra.NoArgs,
		RunE: run(func(ctx context.Context, s session) error {
			diagnosis, err := diagnose(ctx, s.fleet)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err != nil {
				diagnosis = wire.Diagnose(wire.DoctorFinding{Part: wire.ServerPart, Severity: wire.Problem, Message: err.Error()})
			}
			cli.Show(s.out, diagnosis, func(wire.Diagnosis) {
				var rows [][]string
				for _, finding := range diagnosis.Findings {
					rows = append(rows, []string{string(finding.Severity), string(finding.Part), finding.Name, finding.Message})
				}
				s.out.Table("STATE PART NAME FINDING", rows)
			})
			if client.Refused(err) {
				return cli.ErrBadInput
			} else if !diagnosis.Healthy {
				return cli.ErrFleetFault
			}
			return nil
		}),
	}
}

// diagnose probes first, because a fleetd that has lost its stores cannot read a token.
func diagnose(ctx context.Context, fleet *client.Client) (wire.Diagnosis, error) {
	if err := probe(ctx, fleet, false); err != nil {
		return wire.Diagnosis{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, doctorTimeout)
	defer cancel()
	return fleet.Doctor(ctx)
}
