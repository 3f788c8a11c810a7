package secrets

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A plain request is never stored, unlike anything in JetStream or Temporal.
const (
	kind    = "secrets"
	timeout = 5 * time.Second
)

type handover struct {
	Opened
	Error    string `json:"error,omitempty"`
	Unusable bool   `json:"unusable,omitempty"`
}

// Serve hands a host the secrets of a task that holds one of its phones, for as long as conn is open.
func (v *Vault) Serve(conn *nats.Conn, pool *devicepool.Pool) error {
	return hostcall.Serve(context.Background(), conn, kind, func(host string, message *nats.Msg) {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		var reply handover
		var err error
		if reply.Opened, err = v.openFor(ctx, host, message.Data, pool); err != nil {
			reply.Error, reply.Unusable = err.Error(), errors.Is(err, ErrUnusable)
		}
		if data, err := json.Marshal(reply); err == nil {
			_ = message.Respond(data) // the host asks again
		}
	})
}

func (v *Vault) openFor(ctx context.Context, host string, request []byte, pool *devicepool.Pool) (Opened, error) {
	var call task.Call
	if err := json.Unmarshal(request, &call); err != nil {
		return Opened{}, err
	}
	phones := pool.Phones()
	at := slices.IndexFunc(phones, func(p devicepool.Phone) bool {
		return p.ID == call.Lease.Phone && p.Host == host && p.Holder == call.Task && p.Holder != ""
	})
	if at < 0 {
		return Opened{}, fmt.Errorf("%s does not hold %s on host %s", call.Task, call.Lease.Phone, host)
	}
	record, err := v.store.Task(ctx, call.Task)
	if err != nil {
		return Opened{}, err
	}
	return v.Open(ctx, record.Task.Equipped().InputsOn(string(phones[at].Platform)))
}

// Fetch asks the server for the secrets of the task that holds a phone.
func Fetch(ctx context.Context, conn *nats.Conn, call task.Call) (Opened, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := json.Marshal(call)
	if err != nil {
		return Opened{}, err
	}
	message, err := conn.RequestWithContext(ctx, hostcall.Subject(kind, call.Lease.Host), request)
	if err != nil {
		return Opened{}, fmt.Errorf("fetching the task's secrets: %w", err)
	}
	var reply handover
	switch err := json.Unmarshal(message.Data, &reply); {
	case err != nil:
		return Opened{}, errors.New("the server's answer about the task's secrets is unreadable; upgrade fleethost")
	case reply.Unusable:
		return Opened{}, task.Fail(task.UnsupportedTask, "SECRET_MISSING", "%s", reply.Error)
	case reply.Error != "":
		return Opened{}, errors.New(reply.Error)
	}
	return reply.Opened, nil
}
