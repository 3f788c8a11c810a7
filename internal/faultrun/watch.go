package faultrun

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/clock"
)

// LeaseState is as the pool stores it.
type LeaseState string

// The states of a lease.
const (
	Free    LeaseState = ""
	Held    LeaseState = "held"
	Revoked LeaseState = "revoked"
)

// A LeaseRecord is one write to the bucket of leases.
type LeaseRecord struct {
	devicepool.Lease
	State LeaseState `json:"state"`
	// Revision counts the writes of all phones, so a missing number is a write that was not seen.
	Revision uint64    `json:"-"`
	At       time.Time `json:"-"` // by the clock of the NATS server
}

// A LeaseWatch collects the writes of leases. The bucket keeps only a phone's latest, so it misses some in an outage.
type LeaseWatch struct {
	mu   sync.Mutex
	seen map[uint64]LeaseRecord
}

// WatchLeases watches until ctx ends. The connection must be one that is not confined to a host.
func WatchLeases(ctx context.Context, conn *nats.Conn) *LeaseWatch {
	w := &LeaseWatch{seen: map[uint64]LeaseRecord{}}
	go func() {
		reconnected := conn.StatusChanged(nats.CONNECTED)
		defer conn.RemoveStatusListener(reconnected)
		for more := true; more; more = clock.Pause(ctx, 20*time.Millisecond) {
			w.follow(ctx, conn, reconnected)
		}
	}()
	return w
}

func (w *LeaseWatch) follow(ctx context.Context, conn *nats.Conn, reconnected <-chan nats.Status) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { // a watch would take many seconds to notice that its server is a new one
		select {
		case <-reconnected:
			cancel()
		case <-ctx.Done():
		}
	}()
	js, _ := jetstream.New(conn) // only an option could fail
	bucket, err := js.KeyValue(ctx, "leases")
	if err != nil {
		return
	}
	watcher, err := bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	for err == nil {
		select {
		case <-ctx.Done():
			return
		case entry, open := <-watcher.Updates():
			if !open {
				return
			} else if entry != nil {
				w.note(entry)
			}
		}
	}
}

func (w *LeaseWatch) note(entry jetstream.KeyValueEntry) {
	var stored struct{ Value LeaseRecord }
	if json.Unmarshal(entry.Value(), &stored) != nil {
		return // the judge then finds inputs without a lease
	}
	stored.Value.Revision, stored.Value.At = entry.Revision(), entry.Created()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.seen[entry.Revision()] = stored.Value
}

// Records returns the writes seen so far, oldest first. It is never nil.
func (w *LeaseWatch) Records() []LeaseRecord {
	w.mu.Lock()
	defer w.mu.Unlock()
	records := make([]LeaseRecord, 0, len(w.seen))
	for _, revision := range slices.Sorted(maps.Keys(w.seen)) {
		records = append(records, w.seen[revision])
	}
	return records
}

// Open returns the leases whose phones have not been freed, oldest first.
func Open(records []LeaseRecord) []LeaseRecord {
	latest := map[string]uint64{}
	for _, record := range records {
		latest[record.Phone] = record.Revision
	}
	return slices.DeleteFunc(slices.Clone(records), func(r LeaseRecord) bool { return r.State == Free || r.Revision != latest[r.Phone] })
}
