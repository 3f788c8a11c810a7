package client

import (
	"context"
	"io"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/task"
)

// Artifacts lists a task's evidence: the steps' pictures in order, and then the rest.
func (c *Client) Artifacts(ctx context.Context, id string) ([]task.Artifact, error) {
	return call[[]task.Artifact](ctx, c, request{method: http.MethodGet, path: taskPath(id, "/artifacts")})
}

// Artifact streams one artifact. The caller closes it.
func (c *Client) Artifact(ctx context.Context, id, name string) (io.ReadCloser, error) {
	return c.open(ctx, request{method: http.MethodGet, path: taskPath(id, "/artifacts/"+segment(name))})
}
