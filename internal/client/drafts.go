package client

import (
	"context"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/wire"
)

// DraftFlow has the server's chat model write a flow, which may take minutes.
func (c *Client) DraftFlow(ctx context.Context, request wire.DraftRequest) (wire.Draft, error) {
	return send[wire.DraftRequest, wire.Draft](ctx, c.patient(wire.DraftTimeout), http.MethodPost, "/v1/flow-drafts", request)
}
