package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/cluster"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/deciding"
	"github.com/phonefleet/phonefleet/internal/embedded"
	"github.com/phonefleet/phonefleet/internal/embedded/broker"
	"github.com/phonefleet/phonefleet/internal/hosting"
	"github.com/phonefleet/phonefleet/internal/server"
	"github.com/phonefleet/phonefleet/internal/telemetry"
	"github.com/phonefleet/phonefleet/internal/webhook"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// A fleet is everything that one fleetd runs.
type fleet struct {
	addresses datadir.Addresses
	token     string
	host      *hosting.Host
	stops     []func()
}

func (f *fleet) stop() {
	for _, stop := range slices.Backward(f.stops) {
		stop()
	}
}

func (f *fleet) atStop(stop func()) { f.stops = append(f.stops, stop) }

func (f *fleet) closeAtStop(what string, closePart func() error) {
	f.atStop(func() {
		if err := closePart(); err != nil && !errors.Is(err, net.ErrClosed) {
			slog.Warn("did not stop cleanly", "part", what, "error", err)
		}
	})
}

// start refuses all that it can before it creates anything. beforePhones may be nil.
func start(ctx context.Context, settings config.Config, host *localHost, beforePhones func(*server.Server) error) (_ *fleet, err error) {
	f := &fleet{}
	defer func() {
		if err != nil {
			f.stop()
		}
	}()
	options := server.Options{Config: settings}
	if options.Agent, err = deciding.New(settings, os.Getenv); err != nil {
		return nil, cli.Usage(err)
	}
	if options.Webhook, err = webhook.New(settings.WebhookURL, settings.WebhookSecret); err != nil {
		return nil, cli.Usage(err)
	}
	given, err := givenCertificate(settings)
	if err != nil {
		return nil, cli.Usage(err)
	}
	if options.Clusters, err = cluster.Describe(settings); err != nil {
		return nil, cli.Usage(err)
	}
	if err := datadir.Check(settings.DataDir); err != nil {
		return nil, cli.Usage(err)
	}
	stopTelemetry, err := telemetry.Start(ctx, "fleetd", settings.LogLevel, settings.LogFormat)
	if err != nil {
		return nil, cli.Usage(err)
	}
	f.atStop(stopTelemetry)
	ports, err := listen(settings)
	if err != nil {
		return nil, cli.Usage(err)
	}
	f.closeAtStop("API", ports.api.Close)
	rack, err := f.rack(settings, host)
	if err != nil {
		return nil, err
	}
	if settings.KeysDir != "" {
		if err := datadir.CopyKeys(settings.KeysDir, settings.DataDir, settings.ReplaceKeys); err != nil {
			return nil, cli.Usage(err)
		}
	}
	dir, err := datadir.Open(settings.DataDir)
	if err != nil {
		return nil, cli.Usage(err)
	}
	f.closeAtStop("data directory", dir.Close)

	if err := ports.secure(settings.TLS, dir, given); err != nil {
		return nil, cli.Usage(err)
	}
	keys := cluster.Keys{SecretsKey: dir.SecretsKey, AdminToken: dir.Token, Pin: ports.pin()}
	if options.Clusters != nil {
		f.addresses.Temporal, f.addresses.UI = settings.TemporalAddress, settings.TemporalUIURL
		if keys.NamespaceID, err = options.Clusters.PrepareTemporal(ctx, dir.SecretsKey); err != nil {
			return nil, err
		}
	}
	if ports.authority != nil {
		f.addresses.Pin = ports.authority.Local().Pin
	}
	if len(settings.NATSURL) == 0 {
		if err := f.startBackends(&options, dir, ports); err != nil {
			return nil, err
		}
	}
	f.token, f.addresses.URL = dir.Token, ports.url(ports.site.Local(int(ports.site.Bound.Port())))
	if err := dir.Publish(f.addresses); err != nil {
		return nil, err
	}
	options.Token, options.SecretsKey = dir.Token, dir.SecretsKey
	options.Address, options.Pin = ports.url(ports.site.Public()), ports.pin()
	options.TemporalUI = f.addresses.UI
	options.NoTriggers = beforePhones != nil // a one-shot run carries out nothing unseen
	if len(settings.NATSURL) > 0 {
		return f, f.join(ctx, options, keys, ports, host, rack)
	}
	running, err := server.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	f.atStop(running.Close)
	if beforePhones != nil {
		if err := beforePhones(running); err != nil {
			return nil, err
		}
	}
	if host != nil {
		backends := running.Confine(options.Backends, settings.HostName)
		if err := f.startHost(ctx, options, rack, backends); err != nil {
			return nil, err
		}
	}
	// Only now, so that whoever gets an answer from /ready also finds the phones.
	running.Serve(ports.api)
	return f, nil
}

func (f *fleet) startHost(ctx context.Context, options server.Options, rack hosting.Rack, backends wire.Backends) (err error) {
	locate := func(context.Context) (wire.Backends, error) { return options.Clusters.Own(backends), nil }
	if f.host, err = hosting.Start(ctx, options.Config, rack, locate); err == nil {
		f.atStop(f.host.Close)
	}
	return err
}

// startBackends runs NATS beside the API, and Temporal unless that is external, and notes them in options.
func (f *fleet) startBackends(options *server.Options, dir *datadir.Dir, ports *listeners) (err error) {
	// The key never leaves this process. It is derived, so that the passes that it signs outlive a restart but not admin.token.
	derive := hmac.New(sha256.New, []byte(dir.SecretsKey))
	derive.Write([]byte("backends " + dir.Token))
	options.Doors = &access.Doors{Key: hex.EncodeToString(derive.Sum(nil))}

	settings, ip := options.Config, ports.site.BindIP()
	nats, err := broker.Start(broker.Options{Dir: datadir.NATSPath(dir.Path), IP: ip, Port: settings.NATSPort, TLS: ports.tls(), Doors: options.Doors})
	if err != nil {
		return err
	}
	f.atStop(nats.Stop)
	f.addresses.NATS = ports.site.Local(nats.Port())
	options.Shared = wire.Backends{NATS: ":" + strconv.Itoa(nats.Port()), TLS: ports.authority != nil}
	options.Backends = wire.Backends{NATS: f.addresses.NATS, Token: options.Doors.Key}
	if ports.authority != nil {
		options.Backends.Trust, err = ports.authority.Local().Config()
	}
	if err != nil || options.Clusters != nil {
		return err
	}
	temporal, err := embedded.Start(embedded.Options{
		Database: datadir.TemporalPath(dir.Path), IP: ip, Port: settings.TemporalPort, UIPort: settings.UIPort, TLS: ports.tls(), Doors: options.Doors,
	})
	if errors.Is(err, embedded.ErrOtherSchema) {
		return cli.Usage(err)
	} else if err != nil {
		return err
	}
	f.closeAtStop("Temporal", temporal.Stop)
	f.addresses.Temporal, f.addresses.UI = ports.site.Local(temporal.Port), temporal.UI
	options.Shared.Temporal, options.Backends.Temporal = ":"+strconv.Itoa(temporal.Port), f.addresses.Temporal
	return nil
}
