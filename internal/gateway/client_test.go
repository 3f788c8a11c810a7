package gateway

import (
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/internal/natstest"
)

func TestACallEndsWhenItsConnectionHasBeenReplaced(t *testing.T) {
	connect := natstest.Start(t)
	client, mute := Client{Conn: connect(), Host: "a"}, connect()
	if _, err := mute.Subscribe(client.subject(), func(*nats.Msg) { _ = client.Conn.ForceReconnect() }); err != nil || mute.Flush() != nil {
		t.Fatal(err)
	}
	if _, err := client.ask(t.Context(), client.subject(), time.Hour, call{Verb: getObject}, nil); !errors.Is(err, nats.ErrDisconnected) {
		t.Errorf("got %v, want %v", err, nats.ErrDisconnected)
	}
}
