// Command fleetd is the Phonefleet server, with Temporal, its UI and NATS inside.
package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/web"
)

func main() {
	signal.Ignore(syscall.SIGPIPE) // a reader that leaves must not stop a task halfway
	go keepHeapLean()
	root := cli.Group(&cobra.Command{
		Use:   "fleetd",
		Short: "The Phonefleet server",
		Example: `  fleetd run --sim 1 "Open Settings and view battery information"
  fleetd dev --sim 3
  fleetd serve --data-dir /var/lib/phonefleet`,
	}, runCommand(), withClusterFlags(devCommand()), withClusterFlags(serveCommand()), keysCommand(), backupCommand(), withClusterFlags(restoreCommand()))
	defaults, flags := config.Defaults(), root.PersistentFlags()
	flags.String("listen", defaults.Listen, "serve the API and the dashboard at this `HOST:PORT`, and Temporal and NATS on that HOST; off loopback, always with TLS")
	flags.StringSlice("advertise", nil, "other machines reach fleetd by this `NAME[:PORT]` (may repeat; default: this machine's address)")
	flags.Bool("tls", false, "use TLS on loopback too")
	flags.String("tls-cert", "", "show this PEM certificate `FILE` (default: one from a CA that fleetd makes)")
	flags.String("tls-key", "", "the PEM key `FILE` of --tls-cert")
	flags.String("tls-ca", "", "the PEM `FILE` of the private CA that signed --tls-cert, for tokens to carry")
	flags.Bool("mcp-control", false, "let agents lease phones and call flow nodes over MCP")
	flags.Bool("mcp-dangerous", false, "let agents with an admin's token use the dangerous nodes over MCP")
	flags.Int("temporal-port", defaults.TemporalPort, "Temporal's `PORT`; 0 picks a free one")
	flags.Int("ui-port", defaults.UIPort, "the Temporal UI's `PORT`; 0 picks a free one")
	flags.Int("nats-port", defaults.NATSPort, "NATS's `PORT`; 0 picks a free one")
	flags.String("retention", "30d", "delete tasks and runs, with their events and artifacts, this `TIME` after their end; 0 keeps them")
	flags.Int("disk-cap-mb", 0, "start no new work once this many `MB` are stored (default: no cap)")
	flags.Int("min-free-disk-mb", defaults.MinFreeDiskMB, "start no new work while the disk has fewer `MB` free; 0 turns that off")
	cli.AddLogFlags(root)
	os.Exit(cli.Main(root))
}

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "serve",
		Short:   "Run the server alone; fleethost brings the phones",
		Example: `  fleetd serve --data-dir /var/lib/phonefleet --log-format json`,
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return serve(command, nil) },
	}
}

func devCommand() *cobra.Command {
	var host localHost
	command := &cobra.Command{
		Use:   "dev",
		Short: "Run the server and a host for this machine's phones",
		Example: `  fleetd dev
  fleetd dev --sim 3`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return serve(command, &host) },
	}
	host.addFlags(command)
	return command
}

func serve(command *cobra.Command, host *localHost) error {
	settings, err := cli.Settings(command, host.adjust(config.Defaults()))
	if err != nil {
		return err
	}
	running, err := start(command.Context(), settings, host, nil)
	if err != nil {
		return err
	}
	defer running.stop()
	out := cli.PrinterOf(command)
	cli.Show(out, running.addresses, func(at datadir.Addresses) {
		out.Line("fleetd is ready.")
		out.Line("  Dashboard    %s%s", at.URL, web.Root)
		out.Line("  API          %s", at.URL)
		if at.UI != "" {
			out.Line("  Temporal UI  %s", at.UI)
		}
		out.Line("  Data         %s", settings.DataDir)
		if running.host != nil {
			out.Line("  Phones       %d", len(running.host.Phones))
		}
	})
	return cli.Usage(running.host.Wait(command.Context()))
}
