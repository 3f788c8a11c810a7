package client

import (
	"context"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func flowPath(name, rest string) string { return "/v1/flows/" + segment(name) + rest }

// SaveFlow stores the spec's flow under a name, with the rest as its tasks' settings.
func (c *Client) SaveFlow(ctx context.Context, name string, spec task.Spec) (wire.StoredFlow, error) {
	return send[task.Spec, wire.StoredFlow](ctx, c, http.MethodPut, flowPath(name, ""), spec)
}

// Flows lists the stored flows.
func (c *Client) Flows(ctx context.Context) ([]wire.StoredFlow, error) {
	return call[[]wire.StoredFlow](ctx, c, request{method: http.MethodGet, path: "/v1/flows"})
}

// Flow reads a stored flow, with its text.
func (c *Client) Flow(ctx context.Context, name string) (wire.StoredFlow, error) {
	return call[wire.StoredFlow](ctx, c, request{method: http.MethodGet, path: flowPath(name, "")})
}

// DeleteFlow disables a flow and forgets it.
func (c *Client) DeleteFlow(ctx context.Context, name string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: flowPath(name, "")})
	return err
}

// EnableFlow arms a flow's trigger, or runs a flow without one once.
func (c *Client) EnableFlow(ctx context.Context, name string, options wire.Enable) (wire.StoredFlow, error) {
	return send[wire.Enable, wire.StoredFlow](ctx, c, http.MethodPost, flowPath(name, "/enable"), options)
}

// DisableFlow ends a flow's trigger, and cancels the runs that it started.
func (c *Client) DisableFlow(ctx context.Context, name string) (wire.StoredFlow, error) {
	return call[wire.StoredFlow](ctx, c, request{method: http.MethodPost, path: flowPath(name, "/disable")})
}
