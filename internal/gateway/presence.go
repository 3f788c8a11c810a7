package gateway

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/internal/hostcall"
)

// missedHeartbeats is as in the device pool.
const missedHeartbeats = 3

// Presence overhears the hosts' announcements. Each fleetd hears them all.
type Presence struct {
	mu    sync.Mutex
	hosts map[string]Heard
}

// Heard is a host's latest announcement.
type Heard struct {
	Version  string        `json:"version"`
	Interval time.Duration `json:"interval"`
	Phones   []struct{}    `json:"phones"`
	Problem  string        `json:"problem"`
	At       time.Time     `json:"-"`
}

// Live reports whether the host is still announcing.
func (h Heard) Live() bool { return time.Since(h.At) < missedHeartbeats*h.Interval }

// Overhear listens until ctx ends.
func Overhear(ctx context.Context, conn *nats.Conn) (*Presence, error) {
	p := &Presence{hosts: map[string]Heard{}}
	subscription, err := conn.Subscribe("fleet.announce.*", func(message *nats.Msg) {
		var said struct{ Value Heard }
		if host, ok := hostcall.Sender(message); ok && json.Unmarshal(message.Data, &said) == nil {
			said.Value.At = time.Now()
			p.mu.Lock()
			defer p.mu.Unlock()
			p.hosts[host] = said.Value
		}
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
	return p, err
}

// Hosts returns those heard since this fleetd started, by name.
func (p *Presence) Hosts() map[string]Heard {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.hosts)
}
