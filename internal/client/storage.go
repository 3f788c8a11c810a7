package client

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Storage says what the fleet stores, and how much more it may.
func (c *Client) Storage(ctx context.Context) (wire.Storage, error) {
	return call[wire.Storage](ctx, c, request{method: http.MethodGet, path: "/v1/storage"})
}

// Prune deletes what ended longer ago than age.
func (c *Client) Prune(ctx context.Context, age time.Duration) (wire.Pruned, error) {
	return send[wire.PruneRequest, wire.Pruned](ctx, c.patient(24*time.Hour), http.MethodPost, "/v1/storage/prune", wire.PruneRequest{OlderThan: task.Duration(age)})
}

// Backup streams a backup of the stores.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.open(ctx, request{method: http.MethodPost, path: "/v1/storage/backup"})
}
