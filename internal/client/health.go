package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/wire"
)

// Probe returns nil if fleetd can take work or, with liveOnly, if it runs. It needs no token.
func (c *Client) Probe(ctx context.Context, liveOnly bool) error {
	path := "/ready"
	if liveOnly {
		path = "/health"
	}
	answer, err := call[struct{ Status string }](ctx, c, request{method: http.MethodGet, path: path})
	if err == nil && answer.Status != "ok" {
		return fmt.Errorf("%w: what answers at %s is not fleetd; check FLEET_SERVER", ErrUnreachable, path)
	}
	return err
}

// Doctor asks what is wrong with the fleet.
func (c *Client) Doctor(ctx context.Context) (wire.Diagnosis, error) {
	return call[wire.Diagnosis](ctx, c, request{method: http.MethodGet, path: "/v1/doctor"})
}
