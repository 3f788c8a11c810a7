// Package connect opens a process's connections to Temporal and NATS, and
// keeps them through restarts of fleetd, also onto other ports.
package connect

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/phonefleet/phonefleet/internal/gateway"
	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const dialTimeout = 5 * time.Second

// Locate says where the backends are now. It is asked before every dial.
type Locate func(ctx context.Context) (wire.Backends, error)

// Backends are open connections.
type Backends struct {
	Temporal client.Client
	NATS     *nats.Conn
	// Buckets are how a host opens the stores.
	Buckets store.Buckets
}

// Dial connects to both backends.
func Dial(ctx context.Context, locate Locate) (*Backends, error) {
	first, err := locate(ctx)
	if err != nil {
		return nil, err
	}
	route := &route{locate: locate, secure: first.Trust != nil}
	route.token.Store(&first.Token)
	options := []nats.Option{
		nats.TokenHandler(func() string { return *route.token.Load() }),
		nats.IgnoreAuthErrorAbort(), // a restarted fleetd may give another token
		nats.SetCustomDialer(route),
		nats.Timeout(dialTimeout),
		nats.SkipHostLookup(),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(200 * time.Millisecond),
		nats.ReconnectBufSize(-1), // a write held back during a break must not land long after its caller gave up
		nats.PingInterval(5 * time.Second),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Debug("NATS reports trouble", "error", err) }),
	}
	if route.secure {
		options = append(options, nats.Secure(first.Trust), nats.TLSHandshakeFirst())
	}
	if first.Host != "" {
		options = append(options, nats.CustomInboxPrefix(hostcall.Inbox(first.Host)))
	}
	conn, err := nats.Connect("nats://"+first.NATS, options...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", first.NATS, err)
	}
	b := &Backends{NATS: conn, Buckets: gateway.Client{Conn: conn, Host: first.Host}}
	if first.Host == "" {
		b.Buckets, _ = jetstream.New(conn) // only an option could fail
	}
	if b.Temporal, err = dialTemporal(ctx, route, first); err != nil {
		conn.Close()
		return nil, fmt.Errorf("connecting to Temporal at %s: %w", first.Temporal, err)
	}
	return b, nil
}

// Close ends both connections.
func (b *Backends) Close() {
	b.Temporal.Close()
	b.NATS.Close()
}

func dialTemporal(ctx context.Context, route *route, first wire.Backends) (client.Client, error) {
	quickReturn := backoff.DefaultConfig
	quickReturn.BaseDelay, quickReturn.MaxDelay = 100*time.Millisecond, time.Second
	return client.DialContext(ctx, client.Options{
		HostPort:                "passthrough:///" + first.Temporal,
		Namespace:               task.Namespace,
		HeadersProvider:         route,
		Logger:                  log.NewStructuredLogger(slog.New(sdkLog{slog.Default().Handler()})),
		WorkerHeartbeatInterval: -1,
		ConnectionOptions: client.ConnectionOptions{TLS: first.Trust, DialOptions: []grpc.DialOption{
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: quickReturn, MinConnectTimeout: dialTimeout}),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
				return route.dial(ctx, func(now wire.Backends) string { return now.Temporal })
			}),
		}},
	})
}

// A route finds the backends anew for each dial, and shows the token that came with the latest answer.
type route struct {
	locate Locate
	secure bool
	token  atomic.Pointer[string]
}

func (r *route) dial(ctx context.Context, pick func(wire.Backends) string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	now, err := r.locate(ctx)
	if err != nil {
		return nil, err
	}
	if host, _, _ := net.SplitHostPort(pick(now)); !r.secure && !pki.IsLoopback(host) {
		return nil, fmt.Errorf("%s is another machine, and would get a token without TLS; turn TLS on there", pick(now))
	}
	r.token.Store(&now.Token)
	return new(net.Dialer).DialContext(ctx, "tcp", pick(now))
}

// Dial is for NATS.
func (r *route) Dial(string, string) (net.Conn, error) {
	return r.dial(context.Background(), func(now wire.Backends) string { return now.NATS })
}

// GetHeaders is for Temporal.
func (r *route) GetHeaders(context.Context) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + *r.token.Load()}, nil
}

// sdkLog keeps the SDK's routine reports at debug level. It calls every failed
// try of an activity an error, though the activities log those themselves.
type sdkLog struct{ slog.Handler }

func (h sdkLog) Handle(ctx context.Context, record slog.Record) error {
	if record.Level < slog.LevelError || record.Message == "Activity error." {
		record.Level = slog.LevelDebug
	}
	if !h.Enabled(ctx, record.Level) {
		return nil
	}
	return h.Handler.Handle(ctx, record)
}

func (h sdkLog) WithAttrs(attrs []slog.Attr) slog.Handler { return sdkLog{h.Handler.WithAttrs(attrs)} }
