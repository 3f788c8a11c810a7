package devicepool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Options connect a Pool to the workflows that wait in it. The functions are
// called again after an error, and again after a restart.
type Options struct {
	// Grace is how long a leased phone may be away before its holder is told.
	Grace time.Duration
	// Granted tells a waiter that it holds a phone.
	Granted func(ctx context.Context, lease Lease, phone Phone) error
	// Lost tells a holder that its phone has been away for the whole Grace.
	Lost func(ctx context.Context, lease Lease, reason string) error
	// AwaitClose returns nil once the ticket's workflow run has closed.
	AwaitClose func(ctx context.Context, ticket Ticket) error
	// JetStream, unless it is nil, creates the buckets, as it must where they need replicas.
	JetStream jetstream.JetStream
}

// A Pool is the server's side: inventory, queue and allocator. One runs per fleet.
type Pool struct {
	options                   Options
	phones, leases, queueKeys jetstream.KeyValue
	markingKeys, itemKeys     jetstream.KeyValue
	wake                      chan struct{}
	ctx                       context.Context // ends the background work
	stop                      context.CancelFunc
	background                sync.WaitGroup

	// writing orders grants against Enqueue and Release. Take it before mu.
	writing sync.Mutex
	// doubted is the phone of a grant that failed, and may have been stored all the same.
	doubted string

	mu        sync.Mutex
	inventory inventory
	queue     queue
	markings  map[string]marking            // by phone
	items     map[string][]Item             // by pool, in the order of their ids
	records   map[string]leaseRecord        // by phone
	watchers  map[string]context.CancelFunc // of held leases, by phone
	holders   map[string]string             // the phone that each workflow holds
}

// Open loads the stored inventory, queue and leases, and starts allocating.
func Open(ctx context.Context, conn *nats.Conn, options Options) (*Pool, error) {
	p := &Pool{
		options:   options,
		wake:      make(chan struct{}, 1),
		inventory: newInventory(),
		queue:     queue{byWorkflow: map[string]*waiter{}},
		markings:  map[string]marking{},
		items:     map[string][]Item{},
		records:   map[string]leaseRecord{},
		watchers:  map[string]context.CancelFunc{},
		holders:   map[string]string{},
	}
	p.ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := p.start(ctx, conn); err != nil {
		p.Close()
		return nil, fmt.Errorf("opening the device pool: %w", err)
	}
	return p, nil
}

// Close stops allocating. Leases and the queue stay stored.
func (p *Pool) Close() {
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.background.Wait()
}

func (p *Pool) start(ctx context.Context, conn *nats.Conn) error {
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	if p.options.JetStream != nil {
		js = p.options.JetStream
	}
	for name, bucket := range map[string]*jetstream.KeyValue{
		phonesBucket: &p.phones, leasesBucket: &p.leases, queueBucket: &p.queueKeys, markingsBucket: &p.markingKeys, itemsBucket: &p.itemKeys,
	} {
		if *bucket, err = js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name}); err != nil {
			return err
		}
	}
	if _, err := js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: hostsBucket}); err != nil {
		return err
	}
	if err := p.load(ctx); err != nil {
		return err
	}
	if err := p.followLeases(); err != nil {
		return err
	}
	subscription, err := conn.Subscribe(announceSubject+".*", p.hear)
	if err != nil {
		return err
	}
	context.AfterFunc(p.ctx, func() { _ = subscription.Unsubscribe() })
	p.background.Go(p.allocate)
	return conn.Flush()
}

func (p *Pool) load(ctx context.Context) error {
	phones, err := loadAll[Phone](ctx, p.phones)
	if err != nil {
		return err
	}
	for _, phone := range phones {
		p.inventory.known[phone.ID] = phone
	}
	markings, err := loadAll[marking](ctx, p.markingKeys)
	if err != nil {
		return err
	}
	for _, m := range markings {
		p.markings[m.Phone] = m
	}
	items, err := loadAll[Item](ctx, p.itemKeys)
	if err != nil {
		return err
	}
	for _, item := range items {
		p.keepItemLocked(item)
	}
	tickets, err := loadAll[Ticket](ctx, p.queueKeys)
	if err != nil {
		return err
	}
	for _, ticket := range tickets {
		stored, err := newWaiter(ticket)
		if err != nil {
			return err
		}
		p.queue.add(stored)
	}
	return nil
}

// followLeases returns once the stored leases are known, and keeps up with the hosts' writes.
func (p *Pool) followLeases() error {
	watcher, err := p.leases.WatchAll(p.ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	for entry := range watcher.Updates() {
		if entry == nil {
			p.background.Go(func() { p.keepFollowing(watcher) })
			return nil
		}
		record, err := decodeLease(entry)
		if err != nil {
			return err
		}
		p.note(record)
	}
	return errors.New("reading the leases was cut short")
}

func (p *Pool) keepFollowing(watcher jetstream.KeyWatcher) {
	for entry := range watcher.Updates() {
		record, err := decodeLease(entry)
		if err != nil {
			slog.Error("a lease record is unreadable", "error", err)
			continue
		}
		p.note(record)
	}
}

// note takes in a lease record, whether it comes from our own write or from the watch.
func (p *Pool) note(record leaseRecord) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.records[record.Phone]
	if record.revision <= before.revision || p.ctx.Err() != nil {
		return
	}
	p.records[record.Phone] = record
	if record.State == before.State && record.Epoch == before.Epoch {
		return
	}
	if before.State == held {
		p.watchers[record.Phone]()
		delete(p.watchers, record.Phone)
		if p.holders[before.Ticket.Workflow] == record.Phone {
			delete(p.holders, before.Ticket.Workflow)
		}
	}
	if record.State == held {
		p.holders[record.Ticket.Workflow] = record.Phone
		p.watchLocked(record.Lease)
	}
	p.nudge()
}

func (p *Pool) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}
