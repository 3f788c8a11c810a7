package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type listBuildsRequest struct {
	Name string `query:"name" doc:"Only those under this name."`
}

type buildName struct {
	Name string `query:"name" required:"true"`
}

func addBuildRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, operation(http.MethodGet, "/v1/builds", "list-builds", "List builds, newest first"),
		func(ctx context.Context, in *listBuildsRequest) (*body[[]task.Build], error) {
			return reply(s.Builds(ctx, in.Name))
		})
	huma.Register(routes, needs(access.Submitter, operation(http.MethodPost, "/v1/builds", "push-build", "Make uploaded files the newest build under a name")),
		func(ctx context.Context, in *body[wire.PushBuild]) (*body[task.Build], error) {
			return reply(s.PushBuild(ctx, in.Body.Name, in.Body.Apps))
		})
	huma.Register(routes, operation(http.MethodDelete, "/v1/builds", "delete-builds", "Forget every build under a name"),
		func(ctx context.Context, in *buildName) (*struct{}, error) {
			return done(s.DeleteBuilds(ctx, in.Name))
		})
}
