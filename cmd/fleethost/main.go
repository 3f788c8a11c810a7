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
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/hosting"
	"github.com/phonefleet/phonefleet/internal/joining"
	"github.com/phonefleet/phonefleet/internal/telemetry"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func main() {
	var join string
	root := &cobra.Command{
		Use:   "fleethost",
		Short: "Lend this machine's phones to a fleet",
		Long: `Lend this machine's phones to a fleet.

The host dials fleetd and opens no port to the network. It waits for a fleetd
that is not up yet, and follows one that restarts. Once it has joined, it keeps
a token of its own in the data directory, and needs --join no more.`,
		Example: `  fleethost --join pfj_...    # the string that "fleetctl host token" printed
  fleethost --host-name rack-1 --labels pool=nightly --adb-server 127.0.0.1:5038`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			settings, err := cli.Settings(command, config.Defaults())
			if err != nil {
				return err
			}
			settings.Token = cmp.Or(strings.TrimSpace(join), settings.Token)
			return run(command.Context(), cli.PrinterOf(command), settings)
		},
	}
	hosting.AddFlags(root.Flags())
	cli.AddLogFlags(root)
	root.Flags().StringVar(&join, "join", "", "the `STRING` from fleetctl host token, or an admin's token (default: as last time, or as fleetctl finds it)")
	root.Flags().String("server", "", "fleetd's `URL`, or several with commas between (default: the one that was joined, or the one on this machine)")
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

	pulse, stopPulse := health.KeepPulse(settings.DataDir, settings.Heartbeat)
	defer stopPulse()
	rack.Heard = pulse.Heard

	if settings, err = awaitServer(ctx, settings); err != nil {
		return err
	}
	admitted, turnAway := context.WithCancelCause(ctx)
	defer turnAway(nil)
	fleet := client.New(settings)
	var firstTLS atomic.Pointer[bool]
	host, err := keepStarting(admitted, settings, rack, func(ctx context.Context) (wire.Backends, error) {
		backends, err := fleet.Backends(ctx)
		// A revoked token or an unfit protocol will not mend itself.
		if refusal, ok := errors.AsType[*wire.Refusal](err); ok && (refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusConflict) {
			turnAway(err)
		}
		if err == nil && !firstTLS.CompareAndSwap(nil, new(backends.TLS)) && *firstTLS.Load() != backends.TLS {
			turnAway(errors.New("fleetd has turned TLS on or off; start fleethost again"))
		}
		return backends, err
	})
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
	if err := host.Wait(admitted); err != nil || ctx.Err() != nil {
		return cli.Usage(err)
	}
	return context.Cause(admitted)
}

// keepStarting outlasts an outage that begins as the host starts, and the connection that its last process left behind.
func keepStarting(ctx context.Context, settings config.Config, rack hosting.Rack, locate connect.Locate) (*hosting.Host, error) {
	for told := ""; ; {
		host, err := hosting.Start(ctx, settings, rack, locate)
		if err == nil || errors.Is(err, devicepool.ErrNameTaken) {
			return host, err
		}
		if ctx.Err() == nil && err.Error() != told {
			slog.Warn("this host cannot start yet, and keeps trying", "error", err)
			told = err.Error()
		}
		if !clock.Pause(ctx, time.Second) {
			return nil, context.Cause(ctx)
		}
	}
}

// awaitServer lets racks and server boot in any order. A refusal, such as of the token, ends the wait.
func awaitServer(ctx context.Context, given config.Config) (config.Config, error) {
	for told := false; ; told = true {
		settings, err := joining.Settle(ctx, given)
		if err == nil {
			_, err = client.New(settings).Backends(ctx)
		}
		refusal, _ := errors.AsType[*wire.Refusal](err)
		if !errors.Is(err, client.ErrUnreachable) && (refusal == nil || refusal.Status != http.StatusServiceUnavailable) {
			return settings, err
		}
		if !told {
			slog.Warn("waiting for fleetd", "error", err)
		}
		if !clock.Pause(ctx, 500*time.Millisecond) {
			return settings, ctx.Err()
		}
	}
}
