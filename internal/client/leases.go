package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func leasePath(id, rest string) string { return "/v1/leases/" + segment(id) + rest }

// TakeLease queues for a phone to use by hand.
func (c *Client) TakeLease(ctx context.Context, asked wire.LeaseRequest) (wire.Lease, error) {
	return send[wire.LeaseRequest, wire.Lease](ctx, c, http.MethodPost, "/v1/leases", asked)
}

// Lease reads a lease. While that is queued, the server first waits for up to wait.
func (c *Client) Lease(ctx context.Context, id string, wait time.Duration) (wire.Lease, error) {
	return call[wire.Lease](ctx, c, request{method: http.MethodGet, path: leasePath(id, ""), query: url.Values{"wait": {strconv.Itoa(int(wait.Seconds()))}}})
}

// Leases lists the phones in people's hands.
func (c *Client) Leases(ctx context.Context) ([]wire.Lease, error) {
	return call[[]wire.Lease](ctx, c, request{method: http.MethodGet, path: "/v1/leases"})
}

// ExtendLease makes a lease last at least this long from now.
func (c *Client) ExtendLease(ctx context.Context, id string, by time.Duration) (wire.Lease, error) {
	return send[wire.Extension, wire.Lease](ctx, c, http.MethodPost, leasePath(id, "/extend"), wire.Extension{For: task.Duration(by)})
}

// ReleaseLease gives a phone back.
func (c *Client) ReleaseLease(ctx context.Context, id string) (wire.Lease, error) {
	return call[wire.Lease](ctx, c, request{method: http.MethodPost, path: leasePath(id, "/release")})
}

// Control runs one flow node on a leased phone.
func (c *Client) Control(ctx context.Context, id string, command wire.Command) (wire.CommandResult, error) {
	return send[wire.Command, wire.CommandResult](ctx, c, http.MethodPost, leasePath(id, "/commands"), command)
}

// Shell runs a command line on a leased phone.
func (c *Client) Shell(ctx context.Context, id, line string) (adapters.ShellResult, error) {
	return send[wire.ShellRequest, adapters.ShellResult](ctx, c, http.MethodPost, leasePath(id, "/shell"), wire.ShellRequest{Command: line})
}

// ADBPhone describes the phone behind a lease's tunnel.
func (c *Client) ADBPhone(ctx context.Context, id string) (wire.ADBPhone, error) {
	return call[wire.ADBPhone](ctx, c, request{method: http.MethodPost, path: leasePath(id, "/adb")})
}

// OpenADB returns a stream to one service of a leased phone's adbd. It is closed when ctx ends.
func (c *Client) OpenADB(ctx context.Context, id, service string) (io.ReadWriteCloser, error) {
	asked, err := json.Marshal(wire.ADBRequest{Service: []byte(service)})
	if err != nil {
		return nil, err
	}
	body, err := c.open(ctx, request{method: http.MethodPost, path: leasePath(id, "/adb/streams"), body: bytes.NewReader(asked), upgrade: wire.ADBProtocol})
	if err != nil {
		return nil, err
	}
	stream, upgraded := body.(io.ReadWriteCloser)
	if !upgraded {
		_ = body.Close()
		return nil, fmt.Errorf("%w: the connection was not upgraded; let any proxy in between pass the Upgrade header", ErrUnreachable)
	}
	return watchedStream{stream, context.AfterFunc(ctx, func() { _ = stream.Close() })}, nil
}

type watchedStream struct {
	io.ReadWriteCloser
	unwatch func() bool
}

func (w watchedStream) Close() error {
	w.unwatch()
	return w.ReadWriteCloser.Close()
}
