package health

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/internal/hostcall"
)

const (
	permitKind   = "recover"
	pinKind      = "pin"
	unlockedKind = "unlocked"
	orderKind    = "reboot"
	keyKind      = "adbkey"

	callTimeout = 5 * time.Second
)

// A Permit asks for one step of a phone's recovery.
type Permit struct {
	Phone string `json:"phone"`
	Step  Step   `json:"step"`
	// RebootsPerHour is the host's own setting. The server counts, so a host that keeps restarting gets no more.
	RebootsPerHour int `json:"reboots_per_hour"`
}

// An Order is a person's wish for one reboot, which Given tells from the next.
type Order struct {
	Phone string    `json:"phone"`
	Given time.Time `json:"given"`
	By    string    `json:"by"`
}

// An OrderState says how an Order stands.
type OrderState struct {
	Done    bool   `json:"done,omitempty"`
	Failure string `json:"failure,omitempty"`
}

type none struct{}

type reply[T any] struct {
	Value T      `json:"value"`
	Error string `json:"error,omitempty"`
}

// exchange sends a request by send. The error is the answerer's, or says that nobody answered.
func exchange[Out, In any](ctx context.Context, whom string, in In, send func(context.Context, []byte) (*nats.Msg, error)) (out Out, _ error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	request, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	message, err := send(ctx, request)
	if err != nil {
		return out, fmt.Errorf("%s did not answer (%w)", whom, err)
	}
	var answer reply[Out]
	if json.Unmarshal(message.Data, &answer) != nil { // the error could quote a PIN
		return out, fmt.Errorf("the answer of %s is unreadable; run one version everywhere", whom)
	}
	if answer.Error != "" {
		return out, errors.New(answer.Error)
	}
	return answer.Value, nil
}

func askHost[Out, In any](ctx context.Context, conn *nats.Conn, kind, host string, in In) (Out, error) {
	return exchange[Out](ctx, "host "+host, in, func(ctx context.Context, request []byte) (*nats.Msg, error) {
		return hostcall.Ask(ctx, conn, kind, host, request)
	})
}

func askServer[Out, In any](ctx context.Context, line Line, kind string, in In) (Out, error) {
	return exchange[Out](ctx, "fleetd", in, func(ctx context.Context, request []byte) (*nats.Msg, error) {
		return line.Conn.RequestWithContext(ctx, hostcall.Subject(kind, line.Host), request)
	})
}

func answer[In, Out any](message *nats.Msg, handle func(In) (Out, error)) {
	var in In
	var out reply[Out]
	err := json.Unmarshal(message.Data, &in)
	if err == nil {
		out.Value, err = handle(in)
	}
	if err != nil {
		out.Error = err.Error()
	}
	if data, err := json.Marshal(out); err == nil {
		_ = message.Respond(data) // the asker times out without it
	}
}

// A Line is a host's way to the Warden.
type Line struct {
	Conn *nats.Conn
	Host string
}

// Permit returns nil if the step may be taken now.
func (l Line) Permit(ctx context.Context, asked Permit) error {
	_, err := askServer[none](ctx, l, permitKind, asked)
	return err
}

// Serve answers the server's questions until ctx ends.
func (l Line) Serve(ctx context.Context, carer *Carer) error {
	for kind, handle := range map[string]nats.MsgHandler{
		orderKind: func(message *nats.Msg) {
			answer(message, func(asked Order) (OrderState, error) { return carer.Order(ctx, asked), nil })
		},
		keyKind: func(message *nats.Msg) {
			answer(message, func(none) (ADBKey, error) { return findADBKey(), nil })
		},
	} {
		subscription, err := l.Conn.Subscribe(hostcall.Subject(kind, l.Host), handle)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() })
	}
	return nil
}
