// Package natstest gives a test the real embedded NATS.
package natstest

import (
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/internal/embedded/broker"
)

// Start runs a server until the test ends, and returns a function that connects to it.
func Start(t testing.TB) (connect func() *nats.Conn) {
	t.Helper()
	const token = "test"
	server, err := broker.Start(t.TempDir(), 0, token)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return func() *nats.Conn {
		t.Helper()
		conn, err := nats.Connect(server.Address(), nats.Token(token))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(conn.Close)
		return conn
	}
}
