package main

import (
	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
)

// withClusterFlags adds the flags for a Temporal and a NATS outside fleetd.
func withClusterFlags(command *cobra.Command) *cobra.Command {
	flags := command.Flags()
	flags.String("temporal-address", "", "use the Temporal cluster at this `HOST:PORT`, and embed none")
	flags.String("temporal-namespace", config.Defaults().TemporalNamespace, "the fleet's own `NAMESPACE` on that cluster")
	flags.Bool("temporal-tls", false, "use TLS to that cluster on loopback too")
	flags.String("temporal-ca", "", "the PEM `FILE` of the CA that vouches for it (default: the system's)")
	flags.String("temporal-cert", "", "show it this PEM client certificate `FILE`")
	flags.String("temporal-key", "", "the PEM key `FILE` of --temporal-cert")
	flags.String("temporal-api-key-file", "", "show it the API key in this `FILE`")
	flags.String("temporal-ui-url", "", "the `URL` of its UI, for links")
	flags.String("host-temporal-address", "", "hosts reach it at this `HOST:PORT` (default: --temporal-address)")
	flags.StringSlice("nats-url", nil, "use the NATS cluster with nodes at these `URLS`, and embed none; several fleetd may then run")
	flags.Int("nats-replicas", 0, "keep `N` copies of each bucket (default: 3 on a cluster, 1 on a lone server)")
	flags.String("nats-ca", "", "the PEM `FILE` of the CA that vouches for it (default: the system's)")
	flags.String("nats-cert", "", "show it this PEM client certificate `FILE`")
	flags.String("nats-key", "", "the PEM key `FILE` of --nats-cert")
	flags.String("nats-credentials", "", "log in with this `FILE`: a .creds file, an NKey seed, USER:PASSWORD or a token")
	flags.String("host-nats-credentials", "", "hosts log in with this `FILE`")
	flags.StringSlice("host-nats-url", nil, "hosts reach the cluster at these `URLS` (default: --nats-url)")
	flags.String("keys-dir", "", "take the keys that all fleetd share from this `DIRECTORY` (default: the data directory)")
	flags.Bool("replace-keys", false, "make this fleetd's keys and namespace the fleet's, once all others have stopped")
	flags.String("peer-address", "", "other fleetd reach this one's API at this `HOST:PORT` (default: this machine's address)")
	return command
}
