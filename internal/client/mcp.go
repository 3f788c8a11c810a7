package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/wire"
)

// MCP sends one JSON-RPC request to /mcp, and returns the response.
func (c *Client) MCP(ctx context.Context, message []byte) (json.RawMessage, error) {
	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	if c.settings.Token == "" && c.settings.TokenFile == "" {
		header.Set(wire.BorrowedTokenHeader, "true")
	}
	return call[json.RawMessage](ctx, c, request{method: http.MethodPost, path: "/mcp", body: bytes.NewReader(message), header: header})
}
