package server

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/gateway"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// openDoors lets hosts in.
func (s *Server) openDoors(ctx context.Context, options Options) (err error) {
	ctx, s.closeDoors = context.WithCancel(context.WithoutCancel(ctx))
	s.access = &service.Access{
		Store: s.tasks.Store, AdminToken: options.Token, Address: options.Address, Pin: options.Pin, Shared: options.Shared, Doors: options.Doors,
		Clusters: options.Clusters.ForHosts, Servers: options.Servers,
	}
	if s.access.Presence, err = gateway.Overhear(ctx, s.backends.NATS); err == nil {
		err = gateway.Serve(ctx, s.backends.NATS)
	}
	if err == nil && options.Doors != nil {
		options.Doors.Consult(s.access.CheckPass)
	}
	if err != nil {
		s.closeDoors()
	}
	return err
}

// Confine returns the backends as the host inside fleetd may use them, which is as any other host may.
func (s *Server) Confine(backends wire.Backends, host string) wire.Backends {
	return s.access.Confine(backends, host)
}
