package client

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/wire"
)

// Invite makes a string with which one host can join.
func (c *Client) Invite(ctx context.Context, asked wire.InvitationRequest) (wire.Invitation, error) {
	return send[wire.InvitationRequest, wire.Invitation](ctx, c, http.MethodPost, "/v1/host-tokens", asked)
}

// Join trades the client's token, which is a join string, for a host's own.
func (c *Client) Join(ctx context.Context, asked wire.JoinRequest) (wire.Joined, error) {
	return send[wire.JoinRequest, wire.Joined](ctx, c, http.MethodPost, "/v1/join", asked)
}

// Hosts lists the hosts.
func (c *Client) Hosts(ctx context.Context) ([]wire.Host, error) {
	return call[[]wire.Host](ctx, c, request{method: http.MethodGet, path: "/v1/hosts"})
}

// RevokeHost ends a host's token.
func (c *Client) RevokeHost(ctx context.Context, name string) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{method: http.MethodDelete, path: "/v1/hosts/" + segment(name)})
}

// Backends asks how to reach Temporal and NATS. With an admin's token and no HostName in the settings, the answer is unconfined.
func (c *Client) Backends(ctx context.Context) (wire.Backends, error) {
	query := url.Values{"host": {c.settings.HostName}, "protocol": {strconv.Itoa(wire.Protocol)}}
	backends, err := call[wire.Backends](ctx, c, request{method: http.MethodGet, path: "/v1/backends", query: query})
	if err != nil {
		return backends, err
	}
	c.learn(backends.Servers)
	to, err := c.target()
	if err != nil {
		return backends, err
	}
	for _, address := range []*string{&backends.Temporal, &backends.NATS} {
		if host, port, err := net.SplitHostPort(*address); err == nil {
			*address = net.JoinHostPort(cmp.Or(host, to.url.Hostname()), port)
		}
	}
	if backends.TLS {
		backends.Trust, err = to.trust.Config()
	}
	return backends, err
}

// DrainHost keeps new work off a host's phones.
func (c *Client) DrainHost(ctx context.Context, name, reason string) (wire.Host, error) {
	return send[wire.HostDrainRequest, wire.Host](ctx, c, http.MethodPost, "/v1/hosts/"+segment(name)+"/drain", wire.HostDrainRequest{Reason: reason})
}

// EnableHost ends DrainHost.
func (c *Client) EnableHost(ctx context.Context, name string) (wire.Host, error) {
	return call[wire.Host](ctx, c, request{method: http.MethodPost, path: "/v1/hosts/" + segment(name) + "/enable"})
}
