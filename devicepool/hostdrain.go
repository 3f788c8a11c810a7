package devicepool

import (
	"context"
	"slices"
)

// hostMarking, before a host's name, is the key of the marking that all its phones share.
const hostMarking = "\x00host/"

// DrainHost holds every phone of a host, also those that it gets later.
func (p *Pool) DrainHost(ctx context.Context, host, reason string, by Actor) error {
	return p.hold(ctx, hostMarking+host, Hold{State: Draining, Reason: reason, By: by, Host: host})
}

// EnableHost ends DrainHost, and leaves the holds on single phones.
func (p *Pool) EnableHost(ctx context.Context, host string, by Actor) error {
	return p.Enable(ctx, hostMarking+host, by)
}

// HostHolds returns the holds that are on a whole host.
func (p *Pool) HostHolds(host string) []Hold {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.markings[hostMarking+host].Holds)
}

// Idle reports whether this host has no lease of the phone, held or yet to be confirmed.
func (h *Host) Idle(ctx context.Context, phone string) (bool, error) {
	if err := h.checkName(ctx); err != nil {
		return false, err
	}
	record, err := readLease(ctx, h.leases, phone)
	return err == nil && (record.State == free || record.Host != h.name), err
}
