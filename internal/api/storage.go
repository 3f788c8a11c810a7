package api

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func addStorageRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, operation(http.MethodGet, "/v1/storage", "get-storage", "Show what is stored, and the room that is left"),
		func(ctx context.Context, _ *struct{}) (*body[wire.Storage], error) {
			return reply(s.Upkeep.Storage(ctx))
		})
	huma.Register(routes, operation(http.MethodPost, "/v1/storage/prune", "prune", "Delete the tasks and runs that ended some time ago"),
		func(ctx context.Context, in *body[wire.PruneRequest]) (*body[wire.Pruned], error) {
			return reply(s.Prune(ctx, in.Body))
		})
	huma.Register(routes, operation(http.MethodPost, "/v1/storage/backup", "back-up", "Fetch a backup of the stores, without the keys"),
		func(ctx context.Context, _ *struct{}) (*huma.StreamResponse, error) {
			return &huma.StreamResponse{Body: func(response huma.Context) {
				response.SetHeader("Content-Type", "application/gzip")
				response.SetStatus(http.StatusOK)
				if flusher, ok := response.BodyWriter().(http.Flusher); ok { // it may have to wait its turn
					flusher.Flush()
				}
				if err := s.Upkeep.Backup(ctx, response.BodyWriter()); err != nil && ctx.Err() == nil {
					slog.Warn("a backup was cut short", "error", err)
				}
			}}, nil
		})
}
