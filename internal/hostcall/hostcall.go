// Package hostcall carries requests between fleetd and one host over NATS.
//
// A host may use only the subjects fleet.KIND.HOST and those below them, so
// the subject of a message proves which host sent it. NATS does not check the
// subject that a request names for its reply: answer a host through Serve,
// which does, and ask one through Ask, whose reply the host may publish.
package hostcall

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"strings"

	"github.com/nats-io/nats.go"
)

// Subject is where requests of one kind travel, to or from one host. kind holds no dot.
func Subject(kind, host string) string {
	return "fleet." + kind + "." + base64.RawURLEncoding.EncodeToString([]byte(host))
}

// Subjects are all that a host may publish and subscribe to.
func Subjects(host string) []string { return []string{Subject("*", host), Subject("*", host) + ".>"} }

// Inbox is the prefix of the subjects on which a host gets its replies.
func Inbox(host string) string { return Subject("inbox", host) }

// Sender returns the host that a request came from. It is not ok if the
// reply would go anywhere but to an inbox, such as into a bucket.
func Sender(message *nats.Msg) (host string, ok bool) {
	parts := strings.SplitN(message.Subject, ".", 4)
	if len(parts) < 3 {
		return "", false
	}
	name, err := base64.RawURLEncoding.DecodeString(parts[2])
	host = string(name)
	// A host that is not confined has the usual inbox. One that is cannot learn another's.
	return host, err == nil && (strings.HasPrefix(message.Reply, Inbox(host)+".") || strings.HasPrefix(message.Reply, nats.InboxPrefix))
}

// Serve hands every host's requests of a kind to handle, one at a time, until
// ctx ends. It joins no queue group, where a leader that froze or lost its
// machine would take a share of the requests for minutes after it was replaced.
func Serve(ctx context.Context, conn *nats.Conn, kind string, handle func(host string, message *nats.Msg)) error {
	subscription, err := conn.Subscribe("fleet."+kind+".*", func(message *nats.Msg) {
		if host, ok := Sender(message); ok {
			handle(host, message)
		}
	})
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
	return err
}

// Ask sends a request from fleetd to a host, which answers with Respond.
func Ask(ctx context.Context, conn *nats.Conn, kind, host string, request []byte) (*nats.Msg, error) {
	replies, err := conn.SubscribeSync(Subject("reply", host) + "." + rand.Text())
	if err != nil {
		return nil, err
	}
	defer func() { _ = replies.Unsubscribe() }()
	if err := conn.PublishRequest(Subject(kind, host), replies.Subject, request); err != nil {
		return nil, err
	}
	return replies.NextMsgWithContext(ctx)
}
