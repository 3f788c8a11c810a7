// Package remote lets the server ask a host, over NATS, for a look at a phone.
// Nothing here can change a phone, so it needs no lease.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/hostcall"
)

// timeout leaves room for a capture to wait behind one of the running task's.
const timeout = time.Minute

// A Look asks for a View.
type Look struct {
	// Holder is the task that has the phone leased, whose secrets must be masked.
	Holder   string `json:"holder,omitempty"`
	Phone    string `json:"phone"`
	WithApps bool   `json:"with_apps,omitempty"`
}

// A View is what a phone shows, and if they were asked for, its apps.
type View struct {
	Screen adapters.Screen `json:"screen"`
	Apps   []adapters.App  `json:"apps,omitempty"`
}

type screenReply struct {
	View
	Error string `json:"error,omitempty"`
}

const screenKind = "screen"

// Screen asks a host what a phone shows.
func Screen(ctx context.Context, conn *nats.Conn, host string, look Look) (View, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := json.Marshal(look)
	if err != nil {
		return View{}, err
	}
	message, err := hostcall.Ask(ctx, conn, screenKind, host, request)
	if err != nil {
		return View{}, err
	}
	var reply screenReply
	if err := json.Unmarshal(message.Data, &reply); err != nil {
		return View{}, err
	}
	if reply.Error != "" {
		return View{}, errors.New(reply.Error)
	}
	return reply.View, nil
}

// ServeScreens answers Screen until ctx ends.
func ServeScreens(ctx context.Context, conn *nats.Conn, host string, look func(context.Context, Look) (View, error)) error {
	answer := func(message *nats.Msg) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		var request Look
		var reply screenReply
		err := json.Unmarshal(message.Data, &request)
		if err == nil {
			reply.View, err = look(ctx, request)
		}
		if err == nil {
			err = respond(message, reply)
		}
		if err != nil {
			_ = respond(message, screenReply{Error: err.Error()}) // the asker times out without it
		}
	}
	// One slow phone must not hold up the others.
	subscription, err := conn.Subscribe(hostcall.Subject(screenKind, host), func(message *nats.Msg) { go answer(message) })
	if err == nil {
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
	return err
}

func respond(message *nats.Msg, reply screenReply) error {
	data, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	return message.Respond(data)
}
