package gateway

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/store"
)

// These are devicepool's, which exports nothing of how it stores.
const (
	leasesBucket = "leases"
	namesBucket  = "hosts"

	free, held, revoked = "", "held", "revoked"
)

func keyOf(name string) string { return base64.RawURLEncoding.EncodeToString([]byte(name)) }

type lease struct {
	devicepool.Lease
	State  string `json:"state"`
	stored entry
	format int
}

// An envelope is a lease as it is stored.
type envelope struct {
	Format int   `json:"format"`
	Value  lease `json:"value"`
}

func decodeLease(stored entry) (lease, error) {
	var record envelope
	err := json.Unmarshal(stored.Data, &record)
	record.Value.stored, record.Value.format = stored, record.Format
	return record.Value, err
}

// leases is a copy of the bucket. A host's reads and writes update it, so it is never behind the host.
type leases struct {
	bucket jetstream.KeyValue

	mu    sync.Mutex
	byKey map[string]lease
	// byHost caches tenancies, which nearly every call needs. Its slices are never changed.
	byHost map[string][]store.Tenancy
	// watched is the revision up to which the copy has every change, and revocation is closed when a lease is next revoked.
	watched    uint64
	revocation chan struct{}
}

func followLeases(ctx context.Context, js jetstream.JetStream) (_ *leases, err error) {
	l := &leases{byKey: map[string]lease{}, byHost: map[string][]store.Tenancy{}, revocation: make(chan struct{})}
	if l.bucket, err = js.KeyValue(ctx, leasesBucket); err != nil {
		return nil, err
	}
	watcher, err := l.bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return nil, err
	}
	follow := func() (caughtUp bool) {
		for stored := range watcher.Updates() {
			if stored == nil {
				return true
			}
			record := l.note(stored)
			l.mu.Lock()
			if l.watched = stored.Revision(); record.State == revoked {
				close(l.revocation)
				l.revocation = make(chan struct{})
			}
			l.mu.Unlock()
		}
		return false
	}
	if !follow() {
		return nil, errors.New("it was cut short")
	}
	go follow()
	return l, nil
}

func (l *leases) note(stored jetstream.KeyValueEntry) lease {
	l.mu.Lock()
	known := l.byKey[stored.Key()]
	l.mu.Unlock()
	if known.stored.Seq == stored.Revision() {
		return known
	}
	record, _ := decodeLease(entry{In: leasesBucket, Name: stored.Key(), Data: stored.Value(), Seq: stored.Revision()}) // the pool logs it
	l.keep(record)
	return record
}

func (l *leases) keep(record lease) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if before := l.byKey[record.stored.Name]; record.stored.Seq > before.stored.Seq {
		l.byKey[record.stored.Name] = record
		if record.Host != before.Host || record.tenancy() != before.tenancy() {
			delete(l.byHost, before.Host)
			delete(l.byHost, record.Host)
		}
	}
}

func (l *leases) tenancies(host string) []store.Tenancy {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byHost[host] == nil {
		for _, record := range l.byKey {
			if record.Host == host {
				l.byHost[host] = append(l.byHost[host], record.tenancy())
			}
		}
	}
	return l.byHost[host]
}

func (l lease) tenancy() store.Tenancy {
	return store.Tenancy{Phone: l.Phone, Task: l.Ticket.Task, Attempt: l.Ticket.Attempt, Ended: l.State == free}
}

func (l *leases) do(ctx context.Context, e *exchange) (answer, error) {
	switch e.Verb {
	case getKey:
		stored, err := l.bucket.Get(ctx, e.Key)
		if err != nil {
			return answer{}, err
		}
		if l.note(stored).Host != e.host { // to this host, the phone has no lease
			return answer{}, jetstream.ErrKeyNotFound
		}
		return answer{Revision: stored.Revision(), body: stored.Value()}, nil
	case updateKey:
		return l.update(ctx, e)
	case watchKeys:
		return l.watch(ctx, e)
	default:
		return answer{}, e.refuse()
	}
}

func (l *leases) update(ctx context.Context, e *exchange) (done answer, err error) {
	l.mu.Lock()
	before := l.byKey[e.Key]
	l.mu.Unlock()
	if before.stored.Seq != e.Revision {
		return done, jetstream.ErrKeyRevisionMismatch
	}
	asked, err := decodeLease(entry{Data: e.message.Data})
	after := before
	after.Intent, after.State = asked.Intent, asked.State
	admits, confirms := before.State == held && after.State == held, before.State == revoked && after.State == free
	if err != nil || before.Host != e.host || !admits && !confirms || !reflect.DeepEqual(asked.Lease, after.Lease) {
		return done, e.refuse()
	}
	// Encoded anew, so that nothing is stored which was not checked.
	if after.stored.Data, err = json.Marshal(envelope{before.format, after}); err != nil {
		return done, err
	}
	if after.stored.Seq, err = l.bucket.Update(ctx, e.Key, after.stored.Data, e.Revision); err != nil {
		return done, err
	}
	l.keep(after)
	return answer{Revision: after.stored.Seq}, nil
}

// watch returns the host's leases that were revoked after a revision, once there are any or watchWait has passed.
func (l *leases) watch(ctx context.Context, e *exchange) (done answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, watchWait)
	defer cancel()
	var changed []entry
	for len(changed) == 0 && ctx.Err() == nil {
		l.mu.Lock()
		for _, record := range l.byKey {
			if record.State == revoked && record.Host == e.host && record.stored.Seq > e.Revision && record.stored.Seq <= l.watched {
				changed = append(changed, record.stored)
			}
		}
		next := l.revocation
		done.Revision = max(e.Revision, l.watched)
		l.mu.Unlock()
		if len(changed) == 0 {
			select {
			case <-next:
			case <-ctx.Done():
			}
		}
	}
	slices.SortFunc(changed, bySeq)
	done.body, err = json.Marshal(changed)
	return done, err
}
