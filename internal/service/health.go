package service

import (
	"context"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Health is the part of the service that looks at hosts and at the fleet as a whole.
type Health struct {
	Service *Service
	Access  *Access
	Alerts  *health.Alerts
	// Ready returns why the server cannot take work, or nil.
	Ready func(context.Context) error
}

// Hosts is Access.Hosts with the hosts' holds.
func (h *Health) Hosts(ctx context.Context) ([]wire.Host, error) {
	hosts, err := h.Access.Hosts(ctx)
	for i, host := range hosts {
		hosts[i].Holds = h.Service.Tasks.Pool.HostHolds(host.Name)
	}
	return hosts, err
}

func (h *Health) host(ctx context.Context, name string) (wire.Host, error) {
	hosts, err := h.Hosts(ctx)
	if err != nil {
		return wire.Host{}, err
	}
	if at := slices.IndexFunc(hosts, func(host wire.Host) bool { return host.Name == name }); at >= 0 {
		return hosts[at], nil
	}
	// One that never joined is known only by its phones and holds until it reports.
	holds := h.Service.Tasks.Pool.HostHolds(name)
	if len(holds) > 0 || slices.ContainsFunc(h.Service.Tasks.Pool.Phones(), func(phone devicepool.Phone) bool { return phone.Host == name }) {
		return wire.Host{Name: name, State: wire.HostOffline, Holds: holds}, nil
	}
	return wire.Host{}, wire.NotFound("no host has that name; `fleetctl host list` shows them")
}

// DrainHost keeps new work off all of a host's phones, also those that it gets later.
func (h *Health) DrainHost(ctx context.Context, name string, asked wire.HostDrainRequest) (wire.Host, error) {
	reason := strings.Join(strings.Fields(asked.Reason), " ")
	access.Note(ctx, reason)
	return h.changeHost(ctx, name, func(ctx context.Context, by devicepool.Actor) error {
		return h.Service.Tasks.Pool.DrainHost(ctx, name, reason, by)
	})
}

// EnableHost ends DrainHost.
func (h *Health) EnableHost(ctx context.Context, name string) (wire.Host, error) {
	return h.changeHost(ctx, name, func(ctx context.Context, by devicepool.Actor) error {
		return h.Service.Tasks.Pool.EnableHost(ctx, name, by)
	})
}

func (h *Health) changeHost(ctx context.Context, name string, change func(context.Context, devicepool.Actor) error) (wire.Host, error) {
	host, err := h.host(ctx, name)
	if err == nil {
		err = change(context.WithoutCancel(ctx), devicepool.Actor{Kind: devicepool.ByPerson, Name: access.From(ctx).Name})
		host.Holds = h.Service.Tasks.Pool.HostHolds(name)
	}
	return host, err
}
