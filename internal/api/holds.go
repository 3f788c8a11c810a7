package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func addHoldRoutes(routes huma.API, s *service.Service) {
	hold := func(verb, summary string, change func(context.Context, wire.HoldRequest) ([]devicepool.Phone, error)) {
		huma.Register(routes, operation(http.MethodPost, "/v1/devices/"+verb, verb+"-devices", summary),
			func(ctx context.Context, in *body[wire.HoldRequest]) (*body[[]devicepool.Phone], error) {
				return reply(change(ctx, in.Body))
			})
	}
	hold("drain", "Keep new work off phones", s.Drain)
	hold("quarantine", "Keep new work off sick phones", s.Quarantine)
	hold("enable", "End the holds that people and runs put on phones", s.EnableDevices)
	huma.Register(routes, operation(http.MethodPost, "/v1/devices/label", "label-devices", "Set and remove phones' labels"),
		func(ctx context.Context, in *body[[]wire.Labelling]) (*body[[]devicepool.Phone], error) {
			return reply(s.Label(ctx, in.Body))
		})
}
