package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func devicePath(id, rest string) string { return "/v1/devices/" + segment(id) + rest }

// Devices lists the phones that fit key=value selectors.
func (c *Client) Devices(ctx context.Context, on ...string) ([]devicepool.Phone, error) {
	return call[[]devicepool.Phone](ctx, c, request{method: http.MethodGet, path: "/v1/devices", query: url.Values{"on": on}})
}

// Screen reads what a phone shows.
func (c *Client) Screen(ctx context.Context, device string) (adapters.Screen, error) {
	return call[adapters.Screen](ctx, c, request{method: http.MethodGet, path: devicePath(device, "/screen")})
}

// DeviceScreenshot pictures a phone, as PNG or JPEG.
func (c *Client) DeviceScreenshot(ctx context.Context, device string) ([]byte, error) {
	return c.download(ctx, devicePath(device, "/screenshot"), nil)
}

// Decide asks what a task's first step would be on a phone.
func (c *Client) Decide(ctx context.Context, device string, spec task.Spec) (wire.Decision, error) {
	return send[task.Spec, wire.Decision](ctx, c, http.MethodPost, devicePath(device, "/decide"), spec)
}

// ReleaseDevice frees a phone whose host is gone.
func (c *Client) ReleaseDevice(ctx context.Context, device string) (devicepool.Phone, error) {
	return call[devicepool.Phone](ctx, c, request{method: http.MethodPost, path: devicePath(device, "/release")})
}

// ChangeHolds applies a verb to phones: drain, quarantine or enable.
func (c *Client) ChangeHolds(ctx context.Context, verb string, asked wire.HoldRequest) ([]devicepool.Phone, error) {
	return send[wire.HoldRequest, []devicepool.Phone](ctx, c, http.MethodPost, "/v1/devices/"+verb, asked)
}

// Label changes phones' labels.
func (c *Client) Label(ctx context.Context, changes []wire.Labelling) ([]devicepool.Phone, error) {
	return send[[]wire.Labelling, []devicepool.Phone](ctx, c, http.MethodPost, "/v1/devices/label", changes)
}
