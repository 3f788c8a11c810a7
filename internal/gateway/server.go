package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/streams"
)

// maxInFlight is for one host. Each of its phones has a call or two under way.
const maxInFlight = 2000

type server struct {
	conn   *nats.Conn
	js     jetstream.JetStream
	leases *leases

	keyBuckets, objectBuckets sync.Map // by name

	mu       sync.Mutex
	inFlight map[string]int // by host
	// latest is closed once the latest write to a key is done.
	latest map[place]chan struct{}
}

type place struct{ host, bucket, key string }

// Serve answers the hosts until ctx ends. The device pool must have been opened.
func Serve(ctx context.Context, conn *nats.Conn) error {
	js, err := streams.Open(ctx, conn)
	if err != nil {
		return err
	}
	s := &server{conn: conn, js: js, inFlight: map[string]int{}, latest: map[place]chan struct{}{}}
	if s.leases, err = followLeases(ctx, js); err != nil {
		return fmt.Errorf("reading the leases: %w", err)
	}
	if err := hostcall.Serve(ctx, conn, storeKind, func(host string, message *nats.Msg) { s.take(ctx, host, message) }); err != nil {
		return err
	}
	return conn.Flush()
}

// An exchange is one call. Its message is the latest of an object's transfer.
type exchange struct {
	call
	host    string
	message *nats.Msg
	chunks  *nats.Subscription
}

func (e *exchange) respond(with answer, err error) {
	if err != nil {
		with = answer{Failure: failureOf(err)}
	}
	_ = e.message.RespondMsg(pack("", with, with.body)) // the host times out without it
}

func (e *exchange) refuse() error {
	slog.Debug("a host was refused", "host", e.host, "verb", e.Verb, "bucket", e.Bucket, "key", e.Key)
	return fmt.Errorf("%.20s %.200q in %.40s is %w", e.Verb, e.Key, e.Bucket, store.ErrOutOfReach)
}

// take has a call wait for the earlier writes to its key, so that one that timed out cannot land after it. Nothing
// waits for a read: all of a host's phones read its name, and its heartbeat must not queue behind them.
func (s *server) take(ctx context.Context, host string, message *nats.Msg) {
	asked, err := unpack[call](message)
	e := &exchange{call: asked, host: host, message: message}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && s.inFlight[host] >= maxInFlight {
		err = fmt.Errorf("host %s has %d calls to the stores under way; look at fleetd's load and disk", host, maxInFlight)
	}
	if err != nil {
		e.respond(answer{}, err)
		return
	}
	s.inFlight[host]++
	at, done := place{host, e.Bucket, e.Key}, make(chan struct{})
	before := s.latest[at]
	if e.Verb.onKey() && e.Verb.writes() {
		s.latest[at] = done
	}
	go func() {
		if before != nil {
			<-before
		}
		e.respond(s.do(ctx, e))
		close(done)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.inFlight[host]--; s.latest[at] == done {
			delete(s.latest, at)
		}
	}()
}

func (s *server) do(ctx context.Context, e *exchange) (answer, error) {
	switch {
	case e.Bucket == leasesBucket:
		return s.leases.do(ctx, e)
	case e.Verb == listObjects:
		return s.list(ctx, e)
	case !s.may(e.host, e.call):
		return answer{}, e.refuse()
	case e.Verb.onKey():
		return s.doKey(ctx, e)
	default:
		return s.doObject(ctx, e)
	}
}

func (s *server) may(host string, asked call) bool {
	if asked.Bucket == namesBucket {
		return asked.Key == keyOf(host)
	}
	return store.HostMay(s.leases.tenancies(host), asked.Bucket, asked.Key, asked.Verb.writes())
}

func opened[T any](ctx context.Context, known *sync.Map, name string, open func(context.Context, string) (T, error)) (T, error) {
	if bucket, ok := known.Load(name); ok {
		return bucket.(T), nil
	}
	bucket, err := open(ctx, name)
	if err == nil {
		known.Store(name, bucket)
	}
	return bucket, err
}

func (s *server) doKey(ctx context.Context, e *exchange) (done answer, _ error) {
	bucket, err := opened(ctx, &s.keyBuckets, e.Bucket, s.js.KeyValue)
	if err != nil {
		return done, err
	}
	switch e.Verb {
	case getKey:
		var stored jetstream.KeyValueEntry
		if stored, err = bucket.Get(ctx, e.Key); err == nil {
			done = answer{Revision: stored.Revision(), body: stored.Value()}
		}
	case createKey:
		done.Revision, err = bucket.Create(ctx, e.Key, e.message.Data)
	case putKey:
		done.Revision, err = bucket.Put(ctx, e.Key, e.message.Data)
	case updateKey:
		done.Revision, err = bucket.Update(ctx, e.Key, e.message.Data, e.Revision)
	case purgeKey:
		err = bucket.Purge(ctx, e.Key)
	default:
		err = e.refuse()
	}
	return done, err
}
