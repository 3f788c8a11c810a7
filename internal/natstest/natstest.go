// Package natstest gives a test the real embedded NATS.
package natstest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/embedded/broker"
	"github.com/phonefleet/phonefleet/internal/hostcall"
)

// Start runs a server until the test ends, and returns a function that connects to it.
func Start(t testing.TB) (connect func() *nats.Conn) {
	t.Helper()
	connectAs := StartWithHosts(t)
	return func() *nats.Conn { return connectAs("") }
}

// StartWithHosts is Start, but a connection for a name other than "" is confined as that host's is.
func StartWithHosts(t testing.TB) (connectAs func(host string) *nats.Conn) {
	t.Helper()
	const token = "test"
	doors := &access.Doors{Key: token}
	doors.Consult(func(shown string) (access.Pass, bool) {
		host, ok := strings.CutPrefix(shown, token)
		return access.Pass{Host: host, Valid: context.WithoutCancel(t.Context())}, ok
	})
	server, err := broker.Start(broker.Options{Dir: t.TempDir(), IP: "127.0.0.1", Doors: doors})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return func(host string) *nats.Conn {
		t.Helper()
		options := []nats.Option{nats.Token(token + host)}
		if host != "" {
			options = append(options, nats.CustomInboxPrefix(hostcall.Inbox(host)))
		}
		conn, err := nats.Connect(fmt.Sprintf("127.0.0.1:%d", server.Port()), options...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(conn.Close)
		return conn
	}
}

// Buckets opens buckets on a connection that is not confined.
func Buckets(conn *nats.Conn) func(context.Context, string) (jetstream.KeyValue, error) {
	return func(ctx context.Context, name string) (jetstream.KeyValue, error) {
		js, err := jetstream.New(conn)
		if err != nil {
			return nil, err
		}
		return js.KeyValue(ctx, name)
	}
}
