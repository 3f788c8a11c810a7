// Package rawstream reads and rewrites the messages that lie under JetStream's buckets, for retention and backups.
package rawstream

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// timeHeader holds when a restored message was first stored, since the server stamps it anew.
const timeHeader = "Phonefleet-Time"

// meaningful are the headers that belong to a message's content, and not to its writing or reading.
var meaningful = []string{"KV-Operation", jetstream.MsgRollup, jetstream.MsgTTLHeader}

// ErrEnough ends a Read early, and without an error.
var ErrEnough = errors.New("enough")

// A Message is one entry of a stream. Its JSON is that of backups.
type Message struct {
	Subject string            `json:"subject"`
	Time    time.Time         `json:"time"`
	Header  map[string]string `json:"header,omitempty"`
	Data    []byte            `json:"data,omitempty"`
	Seq     uint64            `json:"-"`
}

// Deleted reports whether the message only says that a key is gone.
func (m Message) Deleted() bool { return m.Header["KV-Operation"] != "" }

// TimeOf returns when a message was first stored.
func TimeOf(stored *jetstream.RawStreamMsg) time.Time {
	if first, err := time.Parse(time.RFC3339Nano, stored.Header.Get(timeHeader)); err == nil {
		return first
	}
	return stored.Time.UTC()
}

// Next returns the first message from seq on whose subject fits, if there is one.
func Next(ctx context.Context, stream jetstream.Stream, filter string, seq uint64) (_ Message, found bool, _ error) {
	stored, err := stream.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(filter))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Message{}, false, nil
	} else if err != nil {
		return Message{}, false, err
	}
	message := Message{Subject: stored.Subject, Time: TimeOf(stored), Header: map[string]string{}, Data: stored.Data, Seq: stored.Sequence}
	for _, name := range meaningful {
		if value := stored.Header.Get(name); value != "" {
			message.Header[name] = value
		}
	}
	return message, true, nil
}

// Read visits the messages whose subjects fit, oldest first and with those that come meanwhile.
// It asks for each in turn, because a consumer on a replica that lags would miss some.
func Read(ctx context.Context, stream jetstream.Stream, filter string, visit func(Message) error) error {
	for seq := uint64(1); ; {
		message, found, err := Next(ctx, stream, filter, seq)
		if !found {
			return err
		}
		if err := visit(message); errors.Is(err, ErrEnough) {
			return nil
		} else if err != nil {
			return err
		}
		seq = message.Seq + 1
	}
}

// Drop removes a message without a trace, and spares any later one on its subject.
func Drop(ctx context.Context, stream jetstream.Stream, message Message) error {
	return stream.Purge(ctx, jetstream.WithPurgeSubject(message.Subject), jetstream.WithPurgeSequence(message.Seq+1))
}

// Again returns the message as it is published into another stream.
func (m Message) Again() *nats.Msg {
	again := &nats.Msg{Subject: m.Subject, Data: m.Data, Header: nats.Header{timeHeader: {m.Time.Format(time.RFC3339Nano)}}}
	for name, value := range m.Header {
		again.Header.Set(name, value)
	}
	return again
}
