// Package connect opens a process's connections to Temporal and NATS, and
// keeps them through restarts of fleetd, also onto other ports.
package connect

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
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

const (
	dialTimeout = 5 * time.Second
	passthrough = "passthrough:///" // gRPC hands the address to our dialer as it is
)

// Locate says where the backends are now. It is asked before every dial.
type Locate func(ctx context.Context) (wire.Backends, error)

// Backends are open connections.
type Backends struct {
	Temporal client.Client
	NATS     *nats.Conn
	// Buckets are how a host opens the stores.
	Buckets store.Buckets

	stopRefreshing context.CancelFunc
}

// Dial connects to both backends.
func Dial(ctx context.Context, locate Locate) (_ *Backends, err error) {
	route, err := newRoute(ctx, locate)
	if err != nil {
		return nil, err
	}
	b := &Backends{}
	if b.NATS, err = route.dialNATS(); err != nil {
		return nil, err
	}
	if b.Buckets = (gateway.Client{Conn: b.NATS, Host: route.first.Host}); route.first.Host == "" {
		b.Buckets, _ = jetstream.New(b.NATS) // only an option could fail
	}
	if b.Temporal, err = route.dialTemporal(ctx); err != nil {
		b.NATS.Close()
		return nil, err
	}
	ctx, b.stopRefreshing = context.WithCancel(context.WithoutCancel(ctx))
	if route.first.ExternalTemporal != nil {
		go route.refresh(ctx)
	}
	return b, nil
}

// Close ends both connections.
func (b *Backends) Close() {
	b.stopRefreshing()
	b.Temporal.Close()
	b.NATS.Close()
}

// A route finds the backends anew for each dial, and shows the credentials that came with the latest answer.
type route struct {
	locate Locate
	first  wire.Backends
	latest atomic.Pointer[wire.Backends]
}

func newRoute(ctx context.Context, locate Locate) (r *route, err error) {
	r = &route{locate: locate}
	r.first, err = r.update(ctx)
	return r, err
}

func (r *route) update(ctx context.Context) (wire.Backends, error) {
	now, err := r.locate(ctx)
	if err == nil {
		r.latest.Store(&now)
	}
	return now, err
}

func (r *route) dialNATS() (*nats.Conn, error) {
	options := []nats.Option{
		nats.IgnoreAuthErrorAbort(), // a restarted fleetd may give another token
		nats.Timeout(dialTimeout),
		nats.SkipHostLookup(),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(200 * time.Millisecond),
		nats.ReconnectBufSize(-1), // a write held back during a break must not land long after its caller gave up
		nats.PingInterval(5 * time.Second),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Debug("NATS reports trouble", "error", err) }),
	}
	if r.first.Host != "" {
		options = append(options, nats.CustomInboxPrefix(hostcall.Inbox(r.first.Host)))
	}
	addresses := []string{r.first.NATS}
	if cluster := r.first.ExternalNATS; cluster != nil {
		addresses, options = cluster.Addresses, append(options, external{r, natsOf}.nats()...)
	} else {
		options = append(options, nats.SetCustomDialer(r), nats.TokenHandler(func() string { return r.latest.Load().Token }))
		if r.first.Trust != nil {
			options = append(options, nats.Secure(r.first.Trust), nats.TLSHandshakeFirst())
		}
	}
	conn, err := nats.Connect("nats://"+strings.Join(addresses, ",nats://"), options...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", strings.Join(addresses, ", "), err)
	}
	return conn, nil
}

func (r *route) dialTemporal(ctx context.Context) (client.Client, error) {
	options := client.Options{
		HostPort:                passthrough + r.first.Temporal,
		Namespace:               task.Namespace,
		HeadersProvider:         r,
		Logger:                  log.NewStructuredLogger(slog.New(sdkLog{slog.Default().Handler()})),
		WorkerHeartbeatInterval: -1,
		ConnectionOptions:       client.ConnectionOptions{TLS: r.first.Trust},
	}
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return r.dial(ctx, func(now wire.Backends) string { return now.Temporal })
	}
	if r.first.ExternalTemporal != nil {
		dial = external{r, temporalOf}.temporal(&options)
	}
	options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{} // payloads are small, as they carry references
	quickReturn := backoff.DefaultConfig
	quickReturn.BaseDelay, quickReturn.MaxDelay = 100*time.Millisecond, time.Second
	options.ConnectionOptions.DialOptions = []grpc.DialOption{
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: quickReturn, MinConnectTimeout: dialTimeout}), grpc.WithContextDialer(dial),
		grpc.WithChainUnaryInterceptor(pollWhenConnected),
	}
	dialled, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("connecting to Temporal at %s: %w", strings.TrimPrefix(options.HostPort, passthrough), err)
	}
	return dialled, nil
}

// dial reaches an embedded backend.
func (r *route) dial(ctx context.Context, pick func(wire.Backends) string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	now, err := r.update(ctx)
	if err != nil {
		return nil, err
	}
	if host, _, _ := net.SplitHostPort(pick(now)); r.first.Trust == nil && !pki.IsLoopback(host) {
		return nil, fmt.Errorf("%s is another machine, and would get a token without TLS; turn TLS on there", pick(now))
	}
	return new(net.Dialer).DialContext(ctx, "tcp", pick(now))
}

// Dial is for NATS.
func (r *route) Dial(string, string) (net.Conn, error) {
	return r.dial(context.Background(), func(now wire.Backends) string { return now.NATS })
}

// pollWhenConnected has a worker's poll wait for the connection. One that failed
// would back off, and leave its phone idle for up to 7 s after an outage.
func pollWhenConnected(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if strings.HasSuffix(method, "/PollActivityTaskQueue") || strings.HasSuffix(method, "/PollWorkflowTaskQueue") {
		options = append(options, grpc.WaitForReady(true))
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

// GetHeaders is for Temporal.
func (r *route) GetHeaders(context.Context) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + r.latest.Load().Token}, nil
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
