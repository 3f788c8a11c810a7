package gateway

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/hostcall"
)

// A Client opens buckets for a confined host. Opening one creates nothing and cannot fail.
type Client struct {
	Conn *nats.Conn
	Host string
}

// KeyValue returns a bucket of keys.
func (c Client) KeyValue(_ context.Context, bucket string) (jetstream.KeyValue, error) {
	return keys{client: c, bucket: bucket}, nil
}

// CreateKeyValue is KeyValue.
func (c Client) CreateKeyValue(ctx context.Context, config jetstream.KeyValueConfig) (jetstream.KeyValue, error) {
	return c.KeyValue(ctx, config.Bucket)
}

// CreateObjectStore returns a bucket of objects.
func (c Client) CreateObjectStore(_ context.Context, config jetstream.ObjectStoreConfig) (jetstream.ObjectStore, error) {
	return objects{client: c, bucket: config.Bucket}, nil
}

func (c Client) subject() string { return hostcall.Subject(storeKind, c.Host) }

func (c Client) ask(ctx context.Context, subject string, timeout time.Duration, asked call, body []byte) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// The answer to a call goes down with its connection, so a restart of fleetd need not cost the whole timeout.
	reconnects := c.Conn.Stats().Reconnects
	cutOff := func() bool { return c.Conn.Stats().Reconnects != reconnects }
	defer time.AfterFunc(slowCall, func() {
		for !cutOff() && clock.Pause(ctx, slowCall) { //nolint:revive // waiting is the point
		}
		cancel()
	}).Stop()
	message, err := c.Conn.RequestMsgWithContext(ctx, pack(subject, asked, body))
	if err != nil && cutOff() {
		return answer{}, nats.ErrDisconnected
	} else if err != nil {
		return answer{}, err
	}
	got, err := unpack[answer](message)
	if got.body = message.Data; got.Failure != nil {
		err = got.Failure
	}
	return got, err
}

type keys struct {
	unsupportedKeys
	client Client
	bucket string
}

func (k keys) ask(ctx context.Context, asked call, body []byte) (answer, error) {
	asked.Bucket = k.bucket
	return k.client.ask(ctx, k.client.subject(), keyTimeout, asked, body)
}

func (k keys) Bucket() string { return k.bucket }

func (k keys) Get(ctx context.Context, key string) (jetstream.KeyValueEntry, error) {
	got, err := k.ask(ctx, call{Verb: getKey, Key: key}, nil)
	if err != nil {
		return nil, err
	}
	return entry{In: k.bucket, Name: key, Data: got.body, Seq: got.Revision}, nil
}

func (k keys) Create(ctx context.Context, key string, value []byte, _ ...jetstream.KVCreateOpt) (uint64, error) {
	got, err := k.ask(ctx, call{Verb: createKey, Key: key}, value)
	return got.Revision, err
}

func (k keys) Put(ctx context.Context, key string, value []byte) (uint64, error) {
	got, err := k.ask(ctx, call{Verb: putKey, Key: key}, value)
	return got.Revision, err
}

func (k keys) Update(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	got, err := k.ask(ctx, call{Verb: updateKey, Key: key, Revision: revision}, value)
	return got.Revision, err
}

func (k keys) Purge(ctx context.Context, key string, _ ...jetstream.KVDeleteOpt) error {
	_, err := k.ask(ctx, call{Verb: purgeKey, Key: key}, nil)
	return err
}

// WatchAll serves the leases only, and gives those of the host that are revoked. It sends
// no nil after the stored ones, and ends at the first error.
func (k keys) WatchAll(ctx context.Context, _ ...jetstream.WatchOpt) (jetstream.KeyWatcher, error) {
	ctx, stop := context.WithCancel(ctx)
	w := watcher{updates: make(chan jetstream.KeyValueEntry), stop: stop}
	go func() {
		defer close(w.updates)
		for after := uint64(0); ; {
			var changed []entry
			got, err := k.ask(ctx, call{Verb: watchKeys, Revision: after}, nil)
			if err != nil || json.Unmarshal(got.body, &changed) != nil {
				return
			}
			after = got.Revision
			for _, next := range changed {
				select {
				case w.updates <- next:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return w, nil
}

type watcher struct {
	updates chan jetstream.KeyValueEntry
	stop    context.CancelFunc
}

func (w watcher) Updates() <-chan jetstream.KeyValueEntry { return w.updates }

func (w watcher) Stop() error {
	w.stop()
	return nil
}
