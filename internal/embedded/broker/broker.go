// Package broker embeds NATS with JetStream. It stands apart from package
// embedded so that tests can run it without compiling the Temporal server.
package broker

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// maxPayload fits the largest screen that a host sends in one reply.
const maxPayload = 8 << 20

// A Broker is a running NATS server on loopback.
type Broker struct{ server *server.Server }

// Start returns once the server takes connections. Port 0 picks a free one.
func Start(dir string, port int, token string) (*Broker, error) {
	if port == 0 {
		port = server.RANDOM_PORT
	}
	nats, err := server.NewServer(&server.Options{
		ServerName:    "phonefleet",
		Host:          "127.0.0.1",
		Port:          port,
		Authorization: token,
		MaxPayload:    maxPayload,
		NoSigs:        true,
		JetStream:     true,
		StoreDir:      dir,
		SyncAlways:    true, // leases and the journal must outlive a power cut

		DisableJetStreamBanner: true,
	})
	if err != nil {
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	fatal := make(chan error, 1)
	nats.SetLogger(logger{fatal: fatal}, false, false)
	nats.Start()
	broker := &Broker{server: nats}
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

// Address is the HOST:PORT that clients dial.
func (b *Broker) Address() string { return b.server.Addr().String() }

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
	slog.Warn(fmt.Sprintf(format, args...), "component", "nats")
}

func (l logger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
		slog.Error(fmt.Sprintf(format, args...), "component", "nats")
	}
}
