package client

import (
	"context"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Recordings lists the goals that have been learned.
func (c *Client) Recordings(ctx context.Context) ([]wire.Recording, error) {
	return call[[]wire.Recording](ctx, c, request{method: http.MethodGet, path: "/v1/recordings"})
}

// ForgetRecording has a goal learned afresh.
func (c *Client) ForgetRecording(ctx context.Context, key string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: "/v1/recordings/" + segment(key)})
	return err
}

// AcceptRepair makes a task's repair the recording.
func (c *Client) AcceptRepair(ctx context.Context, id string) (task.Task, error) {
	return call[task.Task](ctx, c, request{method: http.MethodPost, path: taskPath(id, "/accept")})
}

// ExportFlow returns the flow that a task ran, learned or proposed.
func (c *Client) ExportFlow(ctx context.Context, id string) (wire.ExportedFlow, error) {
	return call[wire.ExportedFlow](ctx, c, request{method: http.MethodGet, path: taskPath(id, "/flow")})
}
