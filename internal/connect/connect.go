// Package connect opens a process's connections to Temporal and NATS, and
// keeps them through restarts of fleetd, also onto other ports.
package connect

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/nats-io/nats.go"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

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
}

// Dial connects to both backends.
func Dial(ctx context.Context, locate Locate) (*Backends, error) {
	first, err := locate(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect("nats://"+first.NATS,
		nats.Token(first.Token),
		nats.SetCustomDialer(natsDialer{locate}),
		nats.SkipHostLookup(),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(200*time.Millisecond),
		nats.ReconnectBufSize(-1), // a write held back during a break must not land long after its caller gave up
		nats.PingInterval(5*time.Second),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Debug("NATS reports trouble", "error", err) }),
	)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", first.NATS, err)
	}
	temporal, err := dialTemporal(ctx, locate, first)
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("connecting to Temporal at %s: %w", first.Temporal, err)
	}
	return &Backends{Temporal: temporal, NATS: conn}, nil
}

// Close ends both connections.
func (b *Backends) Close() {
	b.Temporal.Close()
	b.NATS.Close()
}

func dialTemporal(ctx context.Context, locate Locate, first wire.Backends) (client.Client, error) {
	quickReturn := backoff.DefaultConfig
	quickReturn.BaseDelay, quickReturn.MaxDelay = 100*time.Millisecond, time.Second
	return client.DialContext(ctx, client.Options{
		HostPort:                "passthrough:///" + first.Temporal,
		Namespace:               task.Namespace,
		HeadersProvider:         bearer(first.Token),
		Logger:                  log.NewStructuredLogger(slog.New(sdkLog{slog.Default().Handler()})),
		WorkerHeartbeatInterval: -1,
		ConnectionOptions: client.ConnectionOptions{DialOptions: []grpc.DialOption{
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: quickReturn, MinConnectTimeout: dialTimeout}),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
				return dial(ctx, locate, func(now wire.Backends) string { return now.Temporal })
			}),
		}},
	})
}

func dial(ctx context.Context, locate Locate, pick func(wire.Backends) string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	now, err := locate(ctx)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "tcp", pick(now))
}

type natsDialer struct{ locate Locate }

func (d natsDialer) Dial(string, string) (net.Conn, error) {
	return dial(context.Background(), d.locate, func(now wire.Backends) string { return now.NATS })
}

type bearer string

func (token bearer) GetHeaders(context.Context) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(token)}, nil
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
