package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type resourcesRequest struct {
	Pool string `query:"pool" doc:"Only this pool's items."`
}

type addResourcesRequest struct {
	Pool string `path:"pool"`
	Body []wire.NewItem
}

type removeResourcesRequest struct {
	Pool string   `path:"pool"`
	IDs  []string `query:"id,explode" doc:"An item's id. May repeat."`
	All  bool     `query:"all" doc:"Remove every item, in place of id."`
}

func addResourceRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, operation(http.MethodGet, "/v1/resources", "list-resources", "List the items of resource pools"),
		func(_ context.Context, in *resourcesRequest) (*body[[]devicepool.Item], error) {
			return reply(s.Resources(in.Pool))
		})
	add := operation(http.MethodPost, "/v1/resources/{pool}", "add-resources", "Add items to a pool, or replace them")
	add.MaxBodyBytes = 8 << 20
	huma.Register(routes, add, func(ctx context.Context, in *addResourcesRequest) (*body[[]devicepool.Item], error) {
		return reply(s.AddResources(ctx, in.Pool, in.Body))
	})
	huma.Register(routes, operation(http.MethodDelete, "/v1/resources/{pool}", "remove-resources", "Remove items from a pool"),
		func(ctx context.Context, in *removeResourcesRequest) (*body[[]devicepool.Item], error) {
			return reply(s.RemoveResources(ctx, in.Pool, in.IDs, in.All))
		})
}
