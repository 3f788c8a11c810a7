package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/internal/clock"
)

const (
	peersSubject = "fleetd.peers" // outside fleet.>, which hosts may use
	peerInterval = time.Second
	peerSilence  = 30 * time.Second
)

// peers are the URLs at which people and hosts reach each fleetd.
type peers struct {
	mu    sync.Mutex
	heard map[string]time.Time
}

// meet tells the others of this fleetd, and listens to them, until ctx ends.
func meet(ctx context.Context, conn *nats.Conn, own string) (*peers, error) {
	p := &peers{heard: map[string]time.Time{own: time.Now()}}
	if _, err := conn.Subscribe(peersSubject, func(message *nats.Msg) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.heard[string(message.Data)] = time.Now()
	}); err != nil {
		return nil, err
	}
	go func() {
		for more := true; more; more = clock.Pause(ctx, peerInterval) {
			_ = conn.Publish(peersSubject, []byte(own)) // the next one makes up for it
		}
	}()
	return p, nil
}

func (p *peers) urls() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.heard, func(_ string, at time.Time) bool { return time.Since(at) > peerSilence })
	return slices.Sorted(maps.Keys(p.heard))
}
