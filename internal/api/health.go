package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func addHealthRoutes(routes huma.API, h *service.Health) {
	huma.Register(routes, operation(http.MethodGet, "/v1/doctor", "diagnose", "Say what is wrong with the fleet, and the remedy"),
		func(ctx context.Context, _ *struct{}) (*body[wire.Diagnosis], error) {
			return reply(h.Doctor(ctx), nil)
		})
	huma.Register(routes, operation(http.MethodPost, "/v1/devices/reboot", "reboot-devices", "Restart phones, each once its task has ended"),
		func(ctx context.Context, in *body[wire.HoldRequest]) (*body[[]devicepool.Phone], error) {
			return reply(h.Service.Reboot(ctx, in.Body))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/hosts", "list-hosts", "List the hosts"),
		func(ctx context.Context, _ *struct{}) (*body[[]wire.Host], error) { return reply(h.Hosts(ctx)) })
	huma.Register(routes, operation(http.MethodPost, "/v1/hosts/{name}/drain", "drain-host", "Keep new work off all of a host's phones"),
		func(ctx context.Context, in *named[*wire.HostDrainRequest]) (*body[wire.Host], error) {
			return reply(h.DrainHost(ctx, in.Name, orZero(in.Body)))
		})
	huma.Register(routes, operation(http.MethodPost, "/v1/hosts/{name}/enable", "enable-host", "End a host's drain"),
		func(ctx context.Context, in *nameRequest) (*body[wire.Host], error) {
			return reply(h.EnableHost(ctx, in.Name))
		})
}
