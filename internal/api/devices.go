package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type devicesRequest struct {
	On []string `query:"on,explode" maxItems:"100" doc:"A selector's key=value. May repeat."`
}

type deviceRequest struct {
	ID string `path:"id" doc:"The phone's id or serial."`
}

type decideRequest struct {
	ID   string `path:"id" doc:"The phone's id or serial."`
	Body task.Spec
}

func addDeviceRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, operation(http.MethodGet, "/v1/devices", "list-devices", "List phones"),
		func(_ context.Context, in *devicesRequest) (*body[[]devicepool.Phone], error) {
			on, err := task.ParseSelector(in.On)
			if err != nil {
				return nil, problem(wire.Invalid("%v", err))
			}
			return reply(s.Devices(on))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/devices/{id}/screen", "get-screen", "Read what a phone shows"),
		func(ctx context.Context, in *deviceRequest) (*body[adapters.Screen], error) {
			return reply(s.Screen(ctx, in.ID))
		})
	huma.Register(routes, operation(http.MethodPost, "/v1/devices/{id}/release", "release-device", "Free a phone whose host is gone"),
		func(ctx context.Context, in *deviceRequest) (*body[devicepool.Phone], error) {
			return reply(s.ReleaseDevice(ctx, in.ID))
		})
	huma.Register(routes, needs(access.Submitter, changesNothing(operation(http.MethodPost, "/v1/devices/{id}/decide", "decide", "Show a task's first step without touching the phone"))),
		func(ctx context.Context, in *decideRequest) (*body[wire.Decision], error) {
			return reply(s.Decide(ctx, in.ID, in.Body))
		})
}
