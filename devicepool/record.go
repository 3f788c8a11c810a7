package devicepool

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	phonesBucket   = "phones"
	leasesBucket   = "leases"
	hostsBucket    = "hosts" // the process that has each host name
	queueBucket    = "queue"
	itemsBucket    = "items"
	markingsBucket = "markings" // holds and labels

	announceSubject = "fleet.announce"

	// format is the version of every record and message in this package.
	format = 1
)

// A Ticket is a workflow's place in the queue.
type Ticket struct {
	// Workflow identifies the ticket. A workflow waits for, or holds, one phone at a time.
	Workflow string `json:"workflow"`
	Run      string `json:"run"`
	Task     string `json:"task"`
	// Attempt rises when the same workflow queues again.
	Attempt  int       `json:"attempt"`
	On       Selector  `json:"on,omitempty"`
	Priority int       `json:"priority,omitempty"` // larger goes first
	Since    time.Time `json:"since"`              // then older
	// Avoid lists phones that it must not be granted.
	Avoid []string `json:"avoid,omitempty"`
	// Resources gives, for each name, the pool of which it needs an Item.
	Resources map[string]string `json:"resources,omitempty"`
}

// A Lease is one ticket's exclusive hold on a phone.
type Lease struct {
	Phone  string `json:"phone"`
	Host   string `json:"host"`
	Epoch  uint64 `json:"epoch"` // rises with each grant of the phone
	Ticket Ticket `json:"ticket"`
	// Items are the ticket's Resources, by name.
	Items map[string]Item `json:"items,omitempty"`
	// Intent is the latest action that the holder was allowed to send.
	Intent Intent `json:"intent,omitzero"`
}

// An Intent records that an action was about to be sent.
type Intent struct {
	Key string    `json:"key"`
	At  time.Time `json:"at"`
	// By is unique to the process that wrote it.
	By string `json:"by"`
}

type leaseState string

const (
	free    leaseState = "" // so that a phone with no record is free
	held    leaseState = "held"
	revoked leaseState = "revoked"
)

type leaseRecord struct {
	Lease
	State    leaseState `json:"state"`
	revision uint64
}

// An announcement is a host's whole list of phones.
type announcement struct {
	Host     string        `json:"host"`
	Version  string        `json:"version,omitempty"`
	Interval time.Duration `json:"interval"` // until the next one; zero from a host that is stopping
	Phones   []Phone       `json:"phones"`
	Problem  string        `json:"problem,omitempty"`
}

type envelope[T any] struct {
	Format int `json:"format"`
	Value  T   `json:"value"`
}

func encode[T any](value T) ([]byte, error) {
	return json.Marshal(envelope[T]{Format: format, Value: value})
}

func decode[T any](data []byte) (T, error) {
	var stored envelope[T]
	err := json.Unmarshal(data, &stored)
	if stored.Format > format {
		err = fmt.Errorf("a record has format %d and this version reads up to %d; upgrade Phonefleet", stored.Format, format)
	}
	return stored.Value, err
}

// keyOf makes any name a valid key or subject token.
func keyOf(name string) string { return base64.RawURLEncoding.EncodeToString([]byte(name)) }

func put[T any](ctx context.Context, bucket jetstream.KeyValue, name string, value T) error {
	data, err := encode(value)
	if err != nil {
		return err
	}
	_, err = bucket.Put(ctx, keyOf(name), data)
	return err
}

func loadAll[T any](ctx context.Context, bucket jetstream.KeyValue) ([]T, error) {
	watcher, err := bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return nil, err
	}
	defer func() { _ = watcher.Stop() }()
	var values []T
	for entry := range watcher.Updates() {
		if entry == nil {
			return values, nil
		}
		value, err := decode[T](entry.Value())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", bucket.Bucket(), err)
		}
		values = append(values, value)
	}
	return nil, fmt.Errorf("reading %s was cut short", bucket.Bucket())
}

func decodeLease(entry jetstream.KeyValueEntry) (leaseRecord, error) {
	record, err := decode[leaseRecord](entry.Value())
	record.revision = entry.Revision()
	return record, err
}

func readLease(ctx context.Context, leases jetstream.KeyValue, phone string) (leaseRecord, error) {
	entry, err := leases.Get(ctx, keyOf(phone))
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return leaseRecord{Lease: Lease{Phone: phone}}, nil
	}
	if err != nil {
		return leaseRecord{}, err
	}
	return decodeLease(entry)
}

// changeLease applies change to the latest record by compare-and-set, unless
// change declines, and returns the record as it then stands.
func changeLease(ctx context.Context, leases jetstream.KeyValue, phone string, change func(*leaseRecord) bool) (leaseRecord, error) {
	for {
		record, err := readLease(ctx, leases, phone)
		if err != nil || !change(&record) {
			return record, err
		}
		if record, err = swapLease(ctx, leases, record); !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return record, err
		}
	}
}

// swapLease is the only way a lease record is written. It fails unless the record's revision is the latest.
func swapLease(ctx context.Context, leases jetstream.KeyValue, record leaseRecord) (leaseRecord, error) {
	data, err := encode(record)
	if err == nil {
		record.revision, err = leases.Update(ctx, keyOf(record.Phone), data, record.revision)
	}
	return record, err
}

// freeLease ends a revoked lease.
func freeLease(ctx context.Context, leases jetstream.KeyValue, lease Lease) (leaseRecord, error) {
	return changeLease(ctx, leases, lease.Phone, func(record *leaseRecord) bool {
		if record.State != revoked || record.Epoch != lease.Epoch {
			return false
		}
		record.State = free
		return true
	})
}

// pause reports whether ctx outlived the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
