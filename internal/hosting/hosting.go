// Package hosting puts a host together from its configuration, for fleethost
// and for the host inside fleetd.
package hosting

import (
	"context"
	"sync"

	"github.com/phonefleet/phonefleet/activities"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/roster"
	"github.com/phonefleet/phonefleet/internal/wiring"
)

// A Host is running until it is closed.
type Host struct {
	// Phones were attached at the start, and Problem says why some may be missing.
	Phones  []devicepool.Phone
	Problem string

	ended   chan error
	stop    context.CancelFunc
	running sync.WaitGroup
}

// Start returns once the server has heard of the attached phones.
func Start(ctx context.Context, settings config.Config, rack Rack, locate connect.Locate) (*Host, error) {
	backends, err := connect.Dial(ctx, locate)
	if err != nil {
		return nil, err
	}
	started := make(chan error, 2)
	h := &Host{ended: started}
	var runCtx context.Context
	runCtx, h.stop = context.WithCancel(context.WithoutCancel(ctx))
	h.running.Go(func() {
		defer backends.Close()
		started <- activities.RunHost(runCtx, wiring.Host{
			Config: settings, Backends: backends, Drivers: rack.Drivers, Apps: rack.Apps, Heard: rack.Heard,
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

// Wait returns nil once ctx ends, or why the host had to stop before that. A nil Host just waits.
func (h *Host) Wait(ctx context.Context) error {
	var ended chan error
	if h != nil {
		ended = h.ended
	}
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

// Close returns once the actions in flight have finished and, with a drain timeout, the tasks.
func (h *Host) Close() {
	h.stop()
	h.running.Wait()
}

// Survey lists the attached phones once, without a server.
func Survey(ctx context.Context, settings config.Config, rack Rack) roster.List {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	attached := roster.New(rack.Drivers, settings.HostName, settings.Labels)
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
