package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/cluster"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/hosting"
	"github.com/phonefleet/phonefleet/internal/server"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// join makes this fleetd one of those on an external NATS.
func (f *fleet) join(ctx context.Context, options server.Options, keys cluster.Keys, ports *listeners, host *localHost, rack hosting.Rack) error {
	direct := ports.site
	direct.Advertise = nil // that may be a load balancer's name
	member, err := options.Clusters.Join(ctx, cluster.Options{
		Keys: keys, PublicURL: options.Address, PeerURL: ports.url(cmp.Or(options.Config.PeerAddress, direct.Public())), PeerPin: f.addresses.Pin,
		Lead: server.Lead(options),
	})
	if err != nil {
		return err
	}
	stopServing := func() {}
	f.atStop(func() {
		stopServing()
		member.Close()
	})
	if host != nil {
		if err := f.startHost(ctx, options, rack, wire.Backends{Host: options.Config.HostName}); err != nil {
			return err
		}
	}
	stopServing = server.ServeMember(member, ports.api)
	return nil
}

func keysCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keys DIRECTORY",
		Short: "Make the keys that several fleetd share",
		Long: `Make the keys that several fleetd share, and keep those that are there.

Give each fleetd the directory with --keys-dir. It may be read-only.`,
		Example: `  fleetd keys /etc/phonefleet/keys`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := datadir.MakeKeys(args[0]); err != nil {
				return cli.Usage(fmt.Errorf("cannot make the keys: %w; choose a directory that you may write", err))
			}
			type made struct {
				Directory string   `json:"directory"`
				Files     []string `json:"files"`
			}
			out := cli.PrinterOf(command)
			cli.Show(out, made{args[0], datadir.KeyFiles}, func(keys made) {
				out.Line("%s holds %s. Give it to each fleetd with --keys-dir.", keys.Directory, strings.Join(keys.Files, ", "))
			})
			return nil
		},
	}
}
