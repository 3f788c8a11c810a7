package connect

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
	"go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// refreshInterval is how soon a renewed credential is used, and a host hears that it was revoked.
const refreshInterval = 3 * time.Second

var errFenced = errors.New("this fleetd cannot be sure that it still leads")

// DialNATS connects to NATS alone, and takes renewed credentials until ctx ends.
func DialNATS(ctx context.Context, locate Locate) (*nats.Conn, error) {
	route, err := newRoute(ctx, locate)
	if err != nil {
		return nil, err
	}
	conn, err := route.dialNATS()
	if err == nil {
		go route.refresh(ctx)
	}
	return conn, err
}

// DialTemporal connects to Temporal alone, for a short while.
func DialTemporal(ctx context.Context, backends wire.Backends) (client.Client, error) {
	route, _ := newRoute(ctx, func(context.Context) (wire.Backends, error) { return backends, nil })
	return route.dialTemporal(ctx)
}

// refresh keeps asking where the backends are. An external one stays up without fleetd, so no dial would ask.
func (r *route) refresh(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(refreshInterval):
		}
		asking, cancel := context.WithTimeout(ctx, dialTimeout)
		_, _ = r.update(asking) // the last answer holds meanwhile
		cancel()
	}
}

// external is one cluster as it was last described.
type external struct {
	route *route
	pick  func(*wire.Backends) *wire.Cluster
}

func temporalOf(backends *wire.Backends) *wire.Cluster { return backends.ExternalTemporal }
func natsOf(backends *wire.Backends) *wire.Cluster     { return backends.ExternalNATS }

func (e external) now() *wire.Cluster {
	return cmp.Or(e.pick(e.route.latest.Load()), e.pick(&e.route.first))
}

// Dial is for NATS.
func (e external) Dial(_, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
	defer cancel()
	return e.dial(ctx, address)
}

func (e external) dial(ctx context.Context, address string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(address); !e.pick(&e.route.first).TLS && !pki.IsLoopback(host) {
		return nil, fmt.Errorf("%s is another machine, and would be used without TLS", address)
	}
	holds := e.route.first.Fence
	if holds != nil && !holds() {
		return nil, errFenced
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err == nil && holds != nil {
		conn = &fenced{Conn: conn, holds: holds}
	}
	return conn, err
}

// trust returns nil for a cluster without TLS.
func (e external) trust() *tls.Config {
	first := e.now()
	if !first.TLS {
		return nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if first.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(first.CA)) // fleetd checked it, and an empty pool trusts nobody
	}
	if first.Cert != "" {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			now := e.now()
			pair, err := tls.X509KeyPair([]byte(now.Cert), []byte(now.Key))
			return &pair, err
		}
	}
	return config
}

func (e external) temporal(options *client.Options) func(context.Context, string) (net.Conn, error) {
	first := e.now()
	options.HostPort, options.Namespace, options.Identity = passthrough+first.Addresses[0], first.Namespace, first.Identity
	options.HeadersProvider = nil // a pass is no business of another server
	options.ConnectionOptions.TLS, options.ConnectionOptions.TLSDisabled = e.trust(), !first.TLS
	if first.Login != "" {
		options.Credentials = client.NewAPIKeyDynamicCredentials(func(context.Context) (string, error) { return e.now().Login, nil })
	}
	return e.dial
}

func (e external) nats() (options []nats.Option) {
	options = []nats.Option{
		nats.SetCustomDialer(e), nats.Name(e.now().Identity),
		nats.IgnoreDiscoveredServers(), // the addresses that nodes know each other by may be out of a host's reach
		nats.PingInterval(2 * time.Second),
	}
	if trust := e.trust(); trust != nil {
		options = append(options, nats.Secure(trust))
	}
	sign := func(nonce []byte) ([]byte, error) {
		pair, err := nkeys.ParseDecoratedUserNKey([]byte(e.now().Login))
		if err != nil {
			return nil, err
		}
		return pair.Sign(nonce)
	}
	login := e.now().Login
	pair, notSeed := nkeys.ParseDecoratedUserNKey([]byte(login))
	switch {
	case strings.Contains(login, "USER JWT"):
		return append(options, nats.UserJWT(func() (string, error) { return nkeys.ParseDecoratedJWT([]byte(e.now().Login)) }, sign))
	case notSeed == nil:
		public, _ := pair.PublicKey() // a seed has one
		return append(options, nats.Nkey(public, sign))
	case strings.Contains(login, ":"):
		return append(options, nats.UserInfoHandler(func() (user, password string) {
			user, password, _ = strings.Cut(e.now().Login, ":")
			return user, password
		}))
	default:
		return append(options, nats.TokenHandler(func() string { return e.now().Login }))
	}
}

// A fenced connection breaks rather than carry a word from a fleetd that may have been replaced.
type fenced struct {
	net.Conn
	holds func() bool
}

func (f *fenced) Write(data []byte) (int, error) {
	if !f.holds() {
		_ = f.Close()
		return 0, errFenced
	}
	return f.Conn.Write(data)
}
