package main

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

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
				if err == nil {
					cli.Show(s.out, hosts, func(hosts []wire.Host) { s.out.Table("NAME STATE VERSION PHONES SEEN", hostRows(hosts)) })
				}
				return err
			}),
		},
		&cobra.Command{
			Use:   "revoke NAME",
			Short: "Cut a host off at once. Its tasks move on as if it were lost",
			Args:  one("host's name"),
			RunE: run(func(ctx context.Context, s session) error {
				revoked, err := s.fleet.RevokeHost(ctx, s.args[0])
				if err == nil {
					cli.Show(s.out, revoked, func(wire.Host) { s.out.Line("Revoked %s.", revoked.Name) })
				}
				return err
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
		rows = append(rows, []string{host.Name, state, cmp.Or(host.Version, "-"), strconv.Itoa(host.Phones), seen})
	}
	return rows
}
