package devicepool

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var (
	// ErrStaleLease means that the lease has ended. Trying again cannot help.
	ErrStaleLease = errors.New("stale lease")
	// ErrAlreadyAdmitted means that another process was allowed to send this very action.
	ErrAlreadyAdmitted = errors.New("action already admitted")
	// ErrNameTaken means that a running host already has the name.
	ErrNameTaken = errors.New("host name taken")
)

// A Host is a rack machine's side of the pool. Each action is admitted by a
// compare-and-set in JetStream, so a host that is cut off cannot act.
type Host struct {
	name          string
	instance      string
	conn          *nats.Conn
	leases, hosts jetstream.KeyValue

	mu sync.Mutex
	// seen spares Admit a read, by phone. It counts only if the store has the same revision.
	seen map[string]leaseRecord
}

// Join claims a host name for as long as conn is open. open is the KeyValue method of a JetStream, or what stands in for it.
func Join(ctx context.Context, conn *nats.Conn, name string, open func(ctx context.Context, bucket string) (jetstream.KeyValue, error)) (*Host, error) {
	leases, err := open(ctx, leasesBucket)
	if err != nil {
		return nil, err
	}
	// Two processes under one name would each confirm the other's leases.
	claim := "fleet.claim." + keyOf(name)
	claimCtx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	switch _, err := conn.RequestWithContext(claimCtx, claim, nil); {
	case errors.Is(err, context.DeadlineExceeded): // NATS takes a while to miss a process whose machine lost power
		return nil, fmt.Errorf("a fleethost or fleetd that ran as %q is still connected, and does not answer; if it is frozen, end it: %w", name, err)
	case err == nil:
		return nil, fmt.Errorf("%w: another fleethost or fleetd is running as %q; stop it, or choose another --host-name", ErrNameTaken, name)
	case !errors.Is(err, nats.ErrNoResponders):
		return nil, err
	}
	if _, err := conn.Subscribe(claim, func(message *nats.Msg) { _ = message.Respond(nil) }); err != nil {
		return nil, err
	}
	h := &Host{name: name, instance: rand.Text(), conn: conn, leases: leases, seen: map[string]leaseRecord{}}
	if h.hosts, err = open(ctx, hostsBucket); err != nil {
		return nil, err
	}
	return h, put(ctx, h.hosts, name, h.instance)
}

// checkName fails once another process has joined under the name, as one can while this one is cut off.
func (h *Host) checkName(ctx context.Context) error {
	entry, err := h.hosts.Get(ctx, keyOf(h.name))
	if errors.Is(err, jetstream.ErrKeyNotFound) { // the server was restored from a backup
		claim, _ := encode(h.instance) // it is a string
		if _, err = h.hosts.Create(ctx, keyOf(h.name), claim); err == nil || errors.Is(err, jetstream.ErrKeyExists) {
			entry, err = h.hosts.Get(ctx, keyOf(h.name))
		}
	}
	if err != nil {
		return err
	}
	owner, err := decode[string](entry.Value())
	if err == nil && owner != h.instance {
		return fmt.Errorf("%w: another fleethost or fleetd has joined as %q; give each its own --host-name", ErrNameTaken, h.name)
	}
	return err
}

// Announce replaces the host's list of phones, and returns once the pool has
// it. The next one is due within interval; zero says that the host is stopping.
// problem says why phones may be missing from the list.
func (h *Host) Announce(ctx context.Context, phones []Phone, problem string, interval time.Duration) error {
	if err := h.checkName(ctx); err != nil {
		return err
	}
	data, err := encode(announcement{Host: h.name, Version: version(), Interval: interval, Phones: phones, Problem: problem})
	if err != nil {
		return err
	}
	_, err = h.conn.RequestWithContext(ctx, announceSubject+"."+keyOf(h.name), data)
	return err
}

var version = sync.OnceValue(func() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return ""
})

// sentBy reports whether a request came on the host's own subject, and wants its reply in an inbox.
// NATS checks only the first, and a reply sent into a bucket would write there with the server's rights.
func sentBy(host string, message *nats.Msg) bool {
	return strings.HasSuffix(message.Subject, "."+keyOf(host)) &&
		(strings.HasPrefix(message.Reply, "fleet.inbox."+keyOf(host)+".") || strings.HasPrefix(message.Reply, nats.InboxPrefix))
}

// Check returns the current lease, or ErrStaleLease unless the workflow run
// holds the phone on this host with this epoch.
func (h *Host) Check(ctx context.Context, phone string, epoch uint64, run string) (Lease, error) {
	if err := h.checkName(ctx); err != nil {
		return Lease{}, err
	}
	record, err := readLease(ctx, h.leases, phone)
	if err != nil {
		return Lease{}, err
	}
	h.remember(record)
	return record.Lease, h.fence(record, epoch, run)
}

func (h *Host) remember(record leaseRecord) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seen[record.Phone] = record
}

// Admit writes the intent to send one action into the lease record. The action
// may be sent if, and only if, it returns nil. The caller must not admit again
// a key that it has sent.
func (h *Host) Admit(ctx context.Context, lease Lease, key string) error {
	refusal := h.checkName(ctx)
	if refusal != nil {
		return refusal
	}
	admit := func(record *leaseRecord) bool {
		if record.Intent.Key == key && record.Intent.By != h.instance {
			refusal = ErrAlreadyAdmitted
		} else {
			refusal = h.fence(*record, lease.Epoch, lease.Ticket.Run)
		}
		record.Intent = Intent{Key: key, At: time.Now(), By: h.instance}
		return refusal == nil
	}
	h.mu.Lock()
	record := h.seen[lease.Phone]
	h.mu.Unlock()
	err := error(jetstream.ErrKeyRevisionMismatch)
	if admit(&record) {
		record, err = swapLease(ctx, h.leases, record)
	}
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		record, err = changeLease(ctx, h.leases, lease.Phone, admit)
	}
	if err = cmp.Or(err, refusal); err == nil {
		h.remember(record)
	}
	return err
}

func (h *Host) fence(record leaseRecord, epoch uint64, run string) error {
	if record.State != held || record.Epoch != epoch || record.Host != h.name || record.Ticket.Run != run {
		return fmt.Errorf("%s: the lease with epoch %d has ended, and the epoch is now %d: %w", record.Phone, epoch, record.Epoch, ErrStaleLease)
	}
	return nil
}

// ConfirmRevocations frees this host's revoked leases until ctx ends, each once
// drain has returned nil to say that nothing is in flight. It covers phones
// that have been unplugged, and leases revoked while the host was away.
func (h *Host) ConfirmRevocations(ctx context.Context, drain func(context.Context, Lease) error) {
	var confirming sync.WaitGroup
	defer confirming.Wait()
	for pause(ctx, 0) {
		err := h.watchRevocations(ctx, func(lease Lease) {
			confirming.Go(func() {
				persist(ctx, lease, func() error {
					// A revocation can be seen twice, and the phone may have its next holder by the second time.
					if now, err := readLease(ctx, h.leases, lease.Phone); err != nil || now.State != revoked || now.Epoch != lease.Epoch {
						return err
					}
					if err := cmp.Or(drain(ctx, lease), h.checkName(ctx)); err != nil {
						return err
					}
					_, err := freeLease(ctx, h.leases, lease)
					return err
				})
			})
		})
		if err != nil && pause(ctx, retryDelay) {
			slog.Debug("watching the leases again", "error", err)
		}
	}
}

// watchRevocations returns when the connection comes back after a break. A new
// watch starts at once, where the old one would take many seconds to notice.
func (h *Host) watchRevocations(ctx context.Context, onRevoked func(Lease)) error {
	reconnected := h.conn.StatusChanged(nats.CONNECTED)
	defer h.conn.RemoveStatusListener(reconnected)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watcher, err := h.leases.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	for {
		select {
		case <-reconnected:
			return nil
		case entry, open := <-watcher.Updates():
			if !open {
				return errors.New("the watch ended")
			}
			if entry == nil {
				continue
			}
			if record, err := decodeLease(entry); err != nil {
				slog.Error("a lease record is unreadable", "error", err)
			} else if record.State == revoked && record.Host == h.name {
				onRevoked(record.Lease)
			}
		}
	}
}
