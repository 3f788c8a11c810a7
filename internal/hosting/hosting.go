// Package hosting puts a host together from its configuration, for fleethost
// and for the host inside fleetd.
package hosting

import (
	"context"
	"sync"

	"github.com/spf13/pflag"

	"github.com/phonefleet/phonefleet/activities"
	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/android"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/roster"
)

// AddFlags adds the flags of a host's settings.
func AddFlags(flags *pflag.FlagSet) {
	defaults := config.Defaults()
	flags.String("adb-server", defaults.ADBServer, "the adb server, as `HOST:PORT` or off")
	flags.String("hdc-server", defaults.HDCServer, "the hdc server, as `HOST:PORT` or off")
	flags.String("host-name", "", "this host's `NAME` in the fleet (default: the machine's name)")
	flags.StringToString("labels", nil, "labels for this host's phones, as `key=value,...`")
}

// Drivers returns the drivers of the platforms that are not off.
func Drivers(settings config.Config) []adapters.Driver {
	var drivers []adapters.Driver
	if settings.ADBServer != config.Off {
		drivers = append(drivers, android.New(android.Options{Server: settings.ADBServer, CommandTimeout: settings.CommandTimeout}))
	}
	return drivers
}

// A Host is running until it is closed.
type Host struct {
	// Phones were attached at the start, and Problem says why some may be missing.
	Phones  []devicepool.Phone
	Problem string

	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start returns once the server has heard of the attached phones.
func Start(ctx context.Context, settings config.Config, drivers []adapters.Driver, locate connect.Locate) (*Host, error) {
	backends, err := connect.Dial(ctx, locate)
	if err != nil {
		return nil, err
	}
	h := &Host{}
	var runCtx context.Context
	runCtx, h.stop = context.WithCancel(context.WithoutCancel(ctx))
	started := make(chan error, 2)
	h.running.Go(func() {
		defer backends.Close()
		started <- activities.RunHost(runCtx, activities.HostOptions{
			Config: settings, Backends: backends, Drivers: drivers,
			Announced: func(phones []devicepool.Phone, problem string) {
				h.Phones, h.Problem = phones, problem
				started <- nil
			},
		})
	})
	select {
	case err = <-started:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		h.Close()
		return nil, err
	}
	return h, nil
}

// Close returns once the actions in flight have finished.
func (h *Host) Close() {
	h.stop()
	h.running.Wait()
}

// Survey lists the attached phones once, without a server.
func Survey(ctx context.Context, settings config.Config) roster.List {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attached := roster.New(Drivers(settings), settings.HostName, settings.Labels)
	running.Go(func() { attached.Run(ctx) })
	for {
		if list := attached.List(); list.Complete || ctx.Err() != nil {
			return list
		}
		select {
		case <-attached.Changed():
		case <-ctx.Done():
		}
	}
}
