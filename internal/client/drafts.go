package client

import (
	"context"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/wire"
)

// DraftFlow has the server's chat model write a flow, which may take minutes.
func (c *Client) DraftFlow(ctx context.Context, request wire.DraftRequest) (wire.Draft, error) {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ResponseHeaderTimeout: wire.DraftTimeout + answerTimeout}
	defer transport.CloseIdleConnections()
	patient := &Client{settings: c.settings, http: &http.Client{Transport: transport}}
	return send[wire.DraftRequest, wire.Draft](ctx, patient, http.MethodPost, "/v1/flow-drafts", request)
}
