package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// PushBuild uploads what the server lacks of the apps, and makes them the newest build under a name.
func (c *Client) PushBuild(ctx context.Context, name string, apps []task.Package) (task.Build, error) {
	if err := c.Upload(ctx, apps); err != nil {
		return task.Build{}, err
	}
	return send[wire.PushBuild, task.Build](ctx, c, http.MethodPost, "/v1/builds", wire.PushBuild{Name: name, Apps: apps})
}

// Builds lists the builds under a name, or under every name if it is empty. The newest comes first.
func (c *Client) Builds(ctx context.Context, name string) ([]task.Build, error) {
	return call[[]task.Build](ctx, c, request{method: http.MethodGet, path: "/v1/builds", query: url.Values{"name": {name}}})
}

// DeleteBuilds forgets every build under a name.
func (c *Client) DeleteBuilds(ctx context.Context, name string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: "/v1/builds", query: url.Values{"name": {name}}})
	return err
}
