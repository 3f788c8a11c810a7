package streams

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A Scanner is a replicated bucket. A watch on it may miss the latest writes, and Scan does not.
type Scanner interface {
	// Scan visits the values whose keys fit the pattern, in the order of their last writes.
	Scan(ctx context.Context, pattern string, visit func(value []byte, revision uint64) error) error
}

type keys struct {
	jetstream.KeyValue
	stream jetstream.Stream
}

type write struct {
	key      string
	value    []byte
	revision uint64
	deletes  bool
}

// Scan asks the stream's leader, at a round trip for each key. Of a whole bucket it first takes what any replica has.
func (k keys) Scan(ctx context.Context, pattern string, visit func([]byte, uint64) error) (err error) {
	var writes []write
	if pattern == jetstream.AllKeys {
		if writes, err = k.readReplica(ctx); err != nil {
			return err
		}
	}
	for prefix := "$KV." + k.Bucket() + "."; ; {
		next := uint64(1)
		if len(writes) > 0 {
			next += writes[len(writes)-1].revision
		}
		message, err := k.stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(prefix+pattern))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		} else if err != nil {
			return err
		}
		deletes := message.Header.Get("KV-Operation") != ""
		writes = append(writes, write{strings.TrimPrefix(message.Subject, prefix), message.Data, message.Sequence, deletes})
	}
	latest := map[string]uint64{} // a key that is written meanwhile comes by twice
	for _, w := range writes {
		latest[w.key] = w.revision
	}
	for _, w := range writes {
		if w.deletes || latest[w.key] != w.revision {
			continue
		}
		if err := visit(w.value, w.revision); err != nil {
			return fmt.Errorf("%s %s: %w", k.Bucket(), w.key, err)
		}
	}
	return nil
}

func (k keys) readReplica(ctx context.Context) (writes []write, _ error) {
	watcher, err := k.WatchAll(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = watcher.Stop() }()
	for entry := range watcher.Updates() {
		if entry == nil {
			return writes, nil
		}
		writes = append(writes, write{entry.Key(), entry.Value(), entry.Revision(), entry.Operation() != jetstream.KeyValuePut})
	}
	return nil, errors.Join(fmt.Errorf("reading the %s store was cut short", k.Bucket()), ctx.Err())
}

func (k keys) WatchAll(ctx context.Context, options ...jetstream.WatchOpt) (jetstream.KeyWatcher, error) {
	return k.Watch(ctx, jetstream.AllKeys, options...)
}

// Watch outlives the node that serves it. The client's own gives up for good if the cluster refuses to move it once.
func (k keys) Watch(ctx context.Context, pattern string, options ...jetstream.WatchOpt) (jetstream.KeyWatcher, error) {
	ctx, stop := context.WithCancel(ctx)
	source, err := k.KeyValue.Watch(ctx, pattern, options...)
	if err != nil {
		stop()
		return nil, err
	}
	w := &watcher{updates: make(chan jetstream.KeyValueEntry), stop: stop}
	go func() {
		defer close(w.updates)
		for w.relay(ctx, source); pause(ctx); {
			if source, err = k.KeyValue.Watch(ctx, pattern, append(slices.Clip(options), jetstream.ResumeFromRevision(w.seen+1))...); err == nil {
				w.relay(ctx, source)
			} else if errors.Is(err, nats.ErrConnectionClosed) {
				return
			}
			slog.Debug("watching a bucket again", "bucket", k.Bucket(), "error", err)
		}
	}()
	return w, nil
}

type watcher struct {
	updates  chan jetstream.KeyValueEntry
	stop     context.CancelFunc
	seen     uint64
	caughtUp bool // the nil that follows the stored values has been sent
}

// relay empties the source even after ctx has ended, or its goroutine would block for good.
func (w *watcher) relay(ctx context.Context, source jetstream.KeyWatcher) {
	for entry := range source.Updates() {
		switch {
		case entry != nil:
			w.seen = entry.Revision()
		case w.caughtUp:
			continue
		default:
			w.caughtUp = true
		}
		select {
		case w.updates <- entry:
		case <-ctx.Done():
		}
	}
}

func (w *watcher) Updates() <-chan jetstream.KeyValueEntry { return w.updates }

func (w *watcher) Stop() error {
	w.stop()
	return nil
}

func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(500 * time.Millisecond):
		return true
	}
}
