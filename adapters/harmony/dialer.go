package harmony

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

const redialPause = 2 * time.Second

// A dialer keeps phones on the network connected. One that is slow to answer
// holds up neither the others nor the listing.
type dialer struct {
	client hdc.Client
	// busy holds a token for each address while it is dialled, and for a pause after.
	busy      map[string]chan struct{}
	addresses []string
	calls     sync.WaitGroup
}

func newDialer(client hdc.Client, addresses []string) *dialer {
	d := &dialer{client: client, addresses: addresses, busy: map[string]chan struct{}{}}
	for _, address := range addresses {
		d.busy[address] = make(chan struct{}, 1)
	}
	return d
}

// tend dials the addresses that need it. It returns entries with a row for each
// address that has none, so that a phone which never answers is seen to be missing.
func (d *dialer) tend(ctx context.Context, entries []hdc.Entry) []hdc.Entry {
	for _, address := range d.addresses {
		i := slices.IndexFunc(entries, func(entry hdc.Entry) bool { return entry.Key == address })
		if i < 0 {
			i, entries = len(entries), append(entries, hdc.Entry{Key: address, Transport: "TCP", State: hdc.Offline})
		}
		if state := entries[i].State; state != hdc.Connected && state != hdc.Unauthorized && isDialable(address) {
			d.dial(ctx, address)
		}
	}
	return entries
}

func (d *dialer) dial(ctx context.Context, address string) {
	select {
	case d.busy[address] <- struct{}{}:
		d.calls.Go(func() {
			defer func() { <-d.busy[address] }()
			// The next listing shows what came of it.
			_ = d.client.Connect(ctx, address)
			_ = hdc.Pause(ctx, redialPause)
		})
	default:
	}
}

func (d *dialer) wait() { d.calls.Wait() }

func isDialable(address string) bool {
	parsed, err := netip.ParseAddrPort(address)
	return err == nil && parsed.Port() != 0 && parsed.Addr().Zone() == ""
}
