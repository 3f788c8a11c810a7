package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Resources lists the items of a pool, or of all if its name is empty.
func (c *Client) Resources(ctx context.Context, pool string) ([]devicepool.Item, error) {
	return call[[]devicepool.Item](ctx, c, request{method: http.MethodGet, path: "/v1/resources", query: url.Values{"pool": {pool}}})
}

// AddResources adds items to a pool.
func (c *Client) AddResources(ctx context.Context, pool string, items []wire.NewItem) ([]devicepool.Item, error) {
	return send[[]wire.NewItem, []devicepool.Item](ctx, c, http.MethodPost, "/v1/resources/"+segment(pool), items)
}

// RemoveResources removes the named items of a pool, or all of them.
func (c *Client) RemoveResources(ctx context.Context, pool string, ids []string, all bool) ([]devicepool.Item, error) {
	return call[[]devicepool.Item](ctx, c, request{method: http.MethodDelete, path: "/v1/resources/" + segment(pool), query: url.Values{"id": ids, "all": {strconv.FormatBool(all)}}})
}
