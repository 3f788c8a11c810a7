// Command fleethost runs on a rack machine and lends its phones to a Phonefleet server.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/hosting"
	"github.com/phonefleet/phonefleet/internal/telemetry"
)

func main() {
	var join string
	root := &cobra.Command{
		Use:   "fleethost",
		Short: "Lend this machine's phones to a fleet",
		Long: `Lend this machine's phones to a fleet.

The host dials fleetd and opens no port to the network. It waits for a fleetd
that is not up yet, and follows one that restarts.`,
		Example: `  fleethost --host-name rack-1 --labels pool=nightly
  fleethost --server http://127.0.0.1:7470 --join "$(cat admin.token)" --adb-server 127.0.0.1:5038`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := cli.Settings(command, config.Defaults())
			if err != nil {
				return err
			}
			settings.Token = cmp.Or(join, settings.Token)
			return run(command.Context(), cli.PrinterOf(command), settings)
		},
	}
	hosting.AddFlags(root.Flags())
	cli.AddLogFlags(root)
	root.Flags().StringVar(&join, "join", "", "the `TOKEN` that admits this host (default: as fleetctl finds it)")
	root.Flags().String("server", "", "fleetd's `URL` (default: the fleetd on this machine)")
	root.Flags().String("token-file", "", "read the token from this `FILE`")
	root.Flags().String("metrics-listen", "", "serve Prometheus metrics at this loopback `HOST:PORT`")
	os.Exit(cli.Main(root))
}

func run(ctx context.Context, out cli.Printer, settings config.Config) error {
	rack, err := hosting.RackOf(settings)
	if err != nil {
		return cli.Usage(err)
	}
	if len(rack.Drivers) == 0 {
		return cli.Usage(errors.New("every device server is off, so this host could have no phones; give --adb-server or --hdc-server"))
	}
	stopTelemetry, err := telemetry.Start(ctx, "fleethost", settings.LogLevel, settings.LogFormat)
	if err != nil {
		return cli.Usage(err)
	}
	defer stopTelemetry()
	if settings.MetricsListen != "" {
		listener, err := net.Listen("tcp", settings.MetricsListen)
		if err != nil {
			return cli.Usage(fmt.Errorf("%w; free that port, or choose another --metrics-listen", err))
		}
		metrics := &http.Server{Handler: telemetry.MetricsHandler(), ReadHeaderTimeout: 10 * time.Second}
		go func() { _ = metrics.Serve(listener) }()
		defer func() { _ = metrics.Close() }()
	}

	fleet := client.New(settings)
	if err := awaitServer(ctx, fleet); err != nil {
		return err
	}
	host, err := hosting.Start(ctx, settings, rack, fleet.Backends)
	if errors.Is(err, devicepool.ErrNameTaken) {
		return cli.Usage(err)
	} else if err != nil {
		return err
	}
	defer host.Close()
	type joined struct {
		Host    string             `json:"host"`
		Devices []devicepool.Phone `json:"devices"`
	}
	cli.Show(out, joined{Host: settings.HostName, Devices: host.Phones}, func(joined) {
		out.Line("Joined as %s. Phones attached: %d", settings.HostName, len(host.Phones))
	})
	return cli.Usage(host.Wait(ctx))
}

// awaitServer lets racks and server boot in any order. A refusal, such as of the token, ends the wait.
func awaitServer(ctx context.Context, fleet *client.Client) error {
	for told := false; ; told = true {
		_, err := fleet.Backends(ctx)
		if !errors.Is(err, client.ErrUnreachable) {
			return err
		}
		if !told {
			slog.Warn("waiting for fleetd", "error", err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(500 * time.Millisecond):
		}
	}
}
