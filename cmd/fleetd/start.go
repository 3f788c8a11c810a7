package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/cli"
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
	if err := datadir.Check(settings.DataDir); err != nil {
		return nil, cli.Usage(err)
	}
	stopTelemetry, err := telemetry.Start(ctx, "fleetd", settings.LogLevel, settings.LogFormat)
	if err != nil {
		return nil, cli.Usage(err)
	}
	f.atStop(stopTelemetry)
	listener, err := listen(settings)
	if err != nil {
		return nil, cli.Usage(err)
	}
	f.closeAtStop("API", listener.Close)
	rack, err := f.rack(settings, host)
	if err != nil {
		return nil, err
	}
	dir, err := datadir.Open(settings.DataDir)
	if err != nil {
		return nil, cli.Usage(err)
	}
	f.closeAtStop("data directory", dir.Close)

	backends, err := f.startBackends(settings, dir)
	if err != nil {
		return nil, err
	}
	f.token, f.addresses.URL = dir.Token, "http://"+listener.Addr().String()
	if err := dir.Publish(f.addresses); err != nil {
		return nil, err
	}
	options.Token, options.SecretsKey, options.Backends = dir.Token, dir.SecretsKey, backends
	options.TemporalUI = f.addresses.UI
	options.NoTriggers = beforePhones != nil // a one-shot run carries out nothing unseen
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
		locate := func(context.Context) (wire.Backends, error) { return backends, nil }
		if f.host, err = hosting.Start(ctx, settings, rack, locate); err != nil {
			return nil, err
		}
		f.atStop(f.host.Close)
	}
	// Only now, so that whoever gets an answer from /ready also finds the phones.
	running.Serve(listener)
	return f, nil
}

// listen opens the API's port, and makes sure that the other fixed ports are free.
func listen(settings config.Config) (net.Listener, error) {
	const busy = "%w; stop what uses that port, or choose another with %s (port 0 picks a free one)"
	api, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf(busy, err, "--listen")
	}
	for flag, port := range map[string]int{"--temporal-port": settings.TemporalPort, "--ui-port": settings.UIPort, "--nats-port": settings.NATSPort} {
		probe, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
		if err != nil {
			_ = api.Close()
			return nil, fmt.Errorf(busy, err, flag)
		}
		defer func() { _ = probe.Close() }() // held until the end, which catches a port that is given twice
	}
	return api, nil
}

func (f *fleet) startBackends(settings config.Config, dir *datadir.Dir) (wire.Backends, error) {
	// Hosts hold this token, and must not be able to work out the admin's from it.
	derive := hmac.New(sha256.New, []byte(dir.Token))
	derive.Write([]byte("backends"))
	token := hex.EncodeToString(derive.Sum(nil))

	nats, err := broker.Start(filepath.Join(dir.Path, "nats"), settings.NATSPort, token)
	if err != nil {
		return wire.Backends{}, err
	}
	f.atStop(nats.Stop)
	temporal, err := embedded.Start(embedded.Options{
		Database: filepath.Join(dir.Path, "temporal.db"), Port: settings.TemporalPort, UIPort: settings.UIPort, Token: token,
	})
	if errors.Is(err, embedded.ErrOtherSchema) {
		return wire.Backends{}, cli.Usage(err)
	} else if err != nil {
		return wire.Backends{}, err
	}
	f.closeAtStop("Temporal", temporal.Stop)
	f.addresses.NATS, f.addresses.Temporal, f.addresses.UI = nats.Address(), temporal.Address, temporal.UI
	return wire.Backends{Temporal: temporal.Address, NATS: nats.Address(), Token: token}, nil
}
