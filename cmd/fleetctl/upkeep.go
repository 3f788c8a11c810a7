package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func rebootCommand() *cobra.Command {
	var wait bool
	command := holdCommand(&cobra.Command{
		Use:   "reboot [DEVICE...]",
		Short: "Restart phones, each once its task has ended",
		Example: `  fleetctl device reboot R58M123ABC --wait
  fleetctl device reboot --on host=rack-2 --on state='!offline'`,
	}, func(ctx context.Context, s session, phones []devicepool.Phone) (err error) {
		if wait {
			if phones, err = awaitReboots(ctx, s, phones); err != nil {
				return err
			}
		}
		err = showStates(ctx, s, phones)
		for _, phone := range phones {
			if slices.ContainsFunc(phone.Holds, func(hold devicepool.Hold) bool {
				return hold.By.Kind == devicepool.ByReboot && hold.State == devicepool.Quarantined
			}) {
				err = cli.ErrFleetFault
			}
		}
		return err
	})
	command.Flags().BoolVar(&wait, "wait", false, "return once the phones are back; exit with 5 if one is not")
	return command
}

func awaitReboots(ctx context.Context, s session, ordered []devicepool.Phone) ([]devicepool.Phone, error) {
	return awaitPhones(ctx, s, ordered, func(phone devicepool.Phone) (string, error) {
		if _, rebooting := health.Rebooting(phone); rebooting {
			return phone.ID + " to restart", nil
		}
		return "", nil
	})
}

func drainHostCommand() *cobra.Command {
	var reason string
	var wait bool
	command := &cobra.Command{
		Use:     "drain NAME",
		Short:   "Keep new work off all of a host's phones, and let their tasks finish",
		Example: `  fleetctl host drain rack-2 --reason "kernel update" --wait`,
		Args:    one("host's name"),
		RunE: run(func(ctx context.Context, s session) error {
			host, err := s.fleet.DrainHost(ctx, s.args[0], reason)
			if err == nil && wait {
				var phones []devicepool.Phone
				if phones, err = s.fleet.Devices(ctx); err == nil {
					_, err = awaitIdle(ctx, s, slices.DeleteFunc(phones, func(p devicepool.Phone) bool { return p.Host != host.Name }))
				}
			}
			if err == nil {
				cli.Show(s.out, host, func(wire.Host) {
					s.out.Line("%s takes no new work until `fleetctl host enable %[1]s`.", host.Name)
				})
			}
			return err
		}),
	}
	command.Flags().StringVar(&reason, "reason", "", "why, as `TEXT` for others and the audit trail")
	command.Flags().BoolVar(&wait, "wait", false, "return once nothing runs on the host")
	return command
}

func enableHostCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "enable NAME",
		Short: "Return a drained host to work. Holds on single phones stay",
		Args:  one("host's name"),
		RunE: run(func(ctx context.Context, s session) error {
			host, err := s.fleet.EnableHost(ctx, s.args[0])
			if err == nil {
				cli.Show(s.out, host, func(wire.Host) { s.out.Line("%s is %s, and not drained.", host.Name, host.State) })
			}
			return err
		}),
	}
}
