package main

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func hostCommand() *cobra.Command {
	return cli.Group(&cobra.Command{Use: "host", Short: "Join, list, drain and revoke rack machines"},
		inviteCommand(), drainHostCommand(), enableHostCommand(),
		&cobra.Command{
			Use:   "list",
			Short: "List the hosts",
			Args:  cobra.NoArgs,
			RunE: run(func(ctx context.Context, s session) error {
				hosts, err := s.fleet.Hosts(ctx)
				return show(s, hosts, err, func(hosts []wire.Host) { s.out.Table("NAME STATE VERSION PHONES SEEN", hostRows(hosts)) })
			}),
		},
		&cobra.Command{
			Use:   "revoke NAME",
			Short: "Cut a host off at once. Its tasks move on as if it were lost",
			Args:  one("host's name"),
			RunE: run(func(ctx context.Context, s session) error {
				revoked, err := s.fleet.RevokeHost(ctx, s.args[0])
				return show(s, revoked, err, func(wire.Host) { s.out.Line("Revoked %s.", revoked.Name) })
			}),
		})
}

func inviteCommand() *cobra.Command {
	var name string
	var expires lifetime
	command := &cobra.Command{
		Use:   "token",
		Short: "Print a string with which one machine can join",
		Example: `  fleetctl host token
  fleetctl host token --name rack-3 --expires 2d`,
		Args: cobra.NoArgs,
		RunE: run(func(ctx context.Context, s session) error {
			invitation, err := s.fleet.Invite(ctx, wire.InvitationRequest{Name: name, ExpiresIn: task.Duration(expires)})
			if err != nil {
				return err
			}
			cli.Show(s.out, invitation, func(wire.Invitation) {
				s.out.Line("%s", invitation.Value)
				s.out.Note("Give this to `fleethost --join` on one machine, before %s. It leads to %s.", invitation.ExpiresAt.Local().Format(time.DateTime), invitation.Server)
				if server, err := url.Parse(invitation.Server); err == nil && pki.IsLoopback(server.Hostname()) {
					s.out.Note("Other machines cannot reach that address. For them, start fleetd with --listen 0.0.0.0:7470.")
				}
			})
			return nil
		}),
	}
	command.Flags().StringVar(&name, "name", "", "the `NAME` that the host will have, in place of a silent one of that name (default: the host chooses)")
	command.Flags().Var(&expires, "expires", "end the string after this `TIME`, up to 30d (default: 1h)")
	return command
}

func hostRows(hosts []wire.Host) (rows [][]string) {
	for _, host := range hosts {
		seen := "not since fleetd started"
		if !host.LastSeen.IsZero() {
			seen = host.LastSeen.Local().Format(time.DateTime)
		}
		state := string(host.State)
		if len(host.Holds) > 0 {
			state += ", drained"
		}
		rows = append(rows, []string{host.Name, state, host.Version, strconv.Itoa(host.Phones), seen})
	}
	return rows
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
			return show(s, host, err, func(wire.Host) {
				s.out.Line("%s takes no new work until `fleetctl host enable %[1]s`.", host.Name)
			})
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
			return show(s, host, err, func(wire.Host) { s.out.Line("%s is %s, and not drained.", host.Name, host.State) })
		}),
	}
}
