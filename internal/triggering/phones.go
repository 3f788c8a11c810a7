package triggering

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/phonewatch"
	"github.com/phonefleet/phonefleet/internal/trigger"
)

// Hosts ask what to watch, and report what they saw. The server asks a host for a phone's time zone.
const (
	watchKind  = "trigger-watch"
	reportKind = "trigger-report"
	zoneKind   = "trigger-zone"
)

// A watch is one kind of event on one phone.
type watch struct {
	Phone string       `json:"phone"`
	Type  trigger.Type `json:"type"`
}

// A report is an event, or why none can be seen.
type report struct {
	trigger.Event
	Trouble string `json:"trouble,omitempty"`
}

// watched returns the phones on which an enabling's trigger listens.
func (e *enabling) watched(phones []devicepool.Phone) []devicepool.Phone {
	if e.Disabled || !e.Trigger.OnPhone() {
		return nil
	}
	fitting, _ := devicepool.Selector(e.Watch).Filter(phones) // none, if a label has gone from the fleet
	return slices.DeleteFunc(fitting, func(p devicepool.Phone) bool { return phonewatch.Supports(p.Platform, string(e.Trigger.Type)) != nil })
}

func (k *Keeper) watches(_ context.Context, host string, _ struct{}) (watches []watch, _ error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if len(k.enabled) == 0 {
		return nil, nil
	}
	phones := k.Tasks.Pool.Phones()
	for _, e := range k.enabled {
		for _, phone := range e.watched(phones) {
			// The host knows best which are ready: after a restart here, all seem offline for a moment.
			if w := (watch{phone.ID, e.Trigger.Type}); phone.Host == host && phone.State != devicepool.Quarantined && !slices.Contains(watches, w) {
				watches = append(watches, w)
			}
		}
	}
	return watches, nil
}

func (k *Keeper) hear(ctx context.Context, host string, heard report) (_ struct{}, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	phones, event := k.Tasks.Pool.Phones(), heard.Tidied()
	for _, e := range k.enabled {
		switch {
		case e.Trigger.Type != event.Type || !slices.ContainsFunc(e.watched(phones), func(p devicepool.Phone) bool { return p.ID == event.Phone && p.Host == host }):
		case heard.Trouble != "":
			err = errors.Join(err, k.putLaneLocked(ctx, e, e.lane(event.Phone), fmt.Sprintf("the phone could not be watched: %.500s", heard.Trouble)))
		case e.Trigger.Wants(event):
			err = errors.Join(err, k.admitLocked(ctx, e, event))
		}
	}
	return struct{}{}, err
}

// ZoneOf asks a phone, through its host, for its time zone.
func (k *Keeper) ZoneOf(ctx context.Context, phone devicepool.Phone) (string, error) {
	return exchange[string, string](ctx, phone.ID, func(ctx context.Context, request []byte) (*nats.Msg, error) {
		return hostcall.Ask(ctx, k.NATS, zoneKind, phone.Host, request)
	})
}

type answer[T any] struct {
	Value T      `json:"value"`
	Error string `json:"error,omitempty"`
}

// ask is a host's call to the server.
func ask[In, Out any](ctx context.Context, conn *nats.Conn, kind, host string, in In) (Out, error) {
	return exchange[In, Out](ctx, in, func(ctx context.Context, request []byte) (*nats.Msg, error) {
		return conn.RequestWithContext(ctx, hostcall.Subject(kind, host), request)
	})
}

func exchange[In, Out any](ctx context.Context, in In, send func(context.Context, []byte) (*nats.Msg, error)) (Out, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var got answer[Out]
	request, err := json.Marshal(in)
	if err != nil {
		return got.Value, err
	}
	message, err := send(ctx, request)
	if err == nil {
		err = json.Unmarshal(message.Data, &got)
	}
	if err == nil && got.Error != "" {
		err = errors.New(got.Error)
	}
	return got.Value, err
}

// serve answers every host's ask until ctx ends.
func serve[In, Out any](ctx context.Context, conn *nats.Conn, kind string, handle func(ctx context.Context, host string, in In) (Out, error)) error {
	return hostcall.Serve(ctx, conn, kind, func(host string, message *nats.Msg) {
		go respond(ctx, message, func(ctx context.Context, in In) (Out, error) { return handle(ctx, host, in) })
	})
}

func respond[In, Out any](ctx context.Context, message *nats.Msg, handle func(context.Context, In) (Out, error)) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var in In
	var reply answer[Out]
	err := json.Unmarshal(message.Data, &in)
	if err == nil {
		reply.Value, err = handle(ctx, in)
	}
	if err != nil {
		reply.Error = err.Error()
	}
	if data, err := json.Marshal(reply); err == nil {
		_ = message.Respond(data) // the asker times out without it
	}
}
