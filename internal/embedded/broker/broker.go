// Package broker embeds NATS with JetStream. It stands apart from package
// embedded so that tests can run it without compiling the Temporal server.
package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/pki"
)

// maxPayload fits the largest screen that a host sends in one reply.
const maxPayload = 8 << 20

const handshakeSeconds = 10

// A Broker is a running NATS server.
type Broker struct {
	server *server.Server
	doors  *access.Doors
}

// Options say where the server keeps its data and listens. Port 0 picks a free one.
type Options struct {
	Dir   string
	IP    string
	Port  int
	TLS   *tls.Config // may be nil on loopback
	Doors *access.Doors
}

// Start returns once the server takes connections.
func Start(options Options) (*Broker, error) {
	if options.TLS == nil && !pki.IsLoopback(options.IP) {
		return nil, fmt.Errorf("NATS would serve the network at %q without TLS", options.IP)
	}
	broker := &Broker{doors: options.Doors}
	nats, err := server.NewServer(&server.Options{
		ServerName: "phonefleet",
		Host:       options.IP,
		Port:       cmp.Or(options.Port, server.RANDOM_PORT),
		MaxPayload: maxPayload,
		NoSigs:     true,
		JetStream:  true,
		StoreDir:   options.Dir,
		SyncAlways: true, // leases and the journal must outlive a power cut
		// Its own limit, three quarters of the disk, would fail running tasks before ours refuses new ones.
		JetStreamMaxStore: 1 << 60,

		CustomClientAuthentication: broker,
		AuthTimeout:                handshakeSeconds,
		TLSConfig:                  options.TLS,
		TLSHandshakeFirst:          options.TLS != nil,
		TLSTimeout:                 handshakeSeconds,
		DisableJetStreamBanner:     true,
	})
	if err != nil {
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	fatal := make(chan error, 1)
	nats.SetLogger(logger{fatal: fatal}, false, false)
	broker.server = nats
	nats.Start()
	select {
	case err = <-fatal:
	default:
		if nats.ReadyForConnections(time.Minute) {
			return broker, nil
		}
		err = errors.New("it was not ready within a minute")
	}
	broker.Stop()
	return nil, fmt.Errorf("starting NATS: %w", err)
}

// Check admits a client, confines a host to its own subjects, and cuts the connection when its pass ends.
func (b *Broker) Check(client server.ClientAuthentication) bool {
	pass, ok := b.doors.Admit(client.GetOpts().Token)
	if !ok {
		return false
	}
	if pass.Host != "" {
		own := hostcall.Subjects(pass.Host)
		client.RegisterUser(&server.User{Username: pass.Host, Permissions: &server.Permissions{
			Publish: &server.SubjectPermission{Allow: own}, Subscribe: &server.SubjectPermission{Allow: own},
		}})
	}
	id := client.GetID()
	context.AfterFunc(pass.Valid, func() { _ = b.server.DisconnectClientByID(id) }) // it may have left
	return true
}

// Port is the one that it listens on.
func (b *Broker) Port() int { return b.server.Addr().(*net.TCPAddr).Port }

// Stop returns once everything is on disk.
func (b *Broker) Stop() {
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

type logger struct{ fatal chan<- error }

func (logger) Noticef(string, ...any) {}
func (logger) Debugf(string, ...any)  {}
func (logger) Tracef(string, ...any)  {}

func (logger) Warnf(format string, args ...any) {
	slog.Debug(fmt.Sprintf(format, args...), "component", "nats")
}

func (logger) Errorf(format string, args ...any) {
	text, level := fmt.Sprintf(format, args...), slog.LevelWarn
	if strings.Contains(strings.ToLower(text), "authentication") || strings.Contains(text, "TLS handshake") {
		level = slog.LevelDebug // strangers must not fill the log
	}
	slog.Log(context.Background(), level, text, "component", "nats")
}

func (l logger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
		slog.Error(fmt.Sprintf(format, args...), "component", "nats")
	}
}
