package api

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
)

type artifactRequest struct {
	ID   string `path:"id"`
	Name string `path:"name"`
}

func addArtifactRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, operation(http.MethodGet, "/v1/tasks/{id}/artifacts", "list-artifacts", "List the evidence that a task has left"),
		func(ctx context.Context, in *taskRequest) (*body[[]task.Artifact], error) {
			return reply(s.Artifacts(ctx, in.ID))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/tasks/{id}/artifacts/{name}", "get-artifact", "Fetch one artifact"),
		func(ctx context.Context, in *artifactRequest) (*huma.StreamResponse, error) {
			artifact, content, err := s.Artifact(ctx, in.ID, in.Name)
			if err != nil {
				return nil, problem(err)
			}
			return &huma.StreamResponse{Body: func(response huma.Context) {
				defer func() { _ = content.Close() }()
				// An app wrote the content, so a browser must never take it for a page.
				response.SetHeader("Content-Type", artifact.ContentType())
				response.SetHeader("X-Content-Type-Options", "nosniff")
				response.SetHeader("Content-Security-Policy", "sandbox")
				response.SetHeader("Content-Length", strconv.FormatInt(artifact.Bytes, 10)) // so that a broken stream shows
				if _, err := io.Copy(response.BodyWriter(), content); err != nil && ctx.Err() == nil {
					slog.Warn("an artifact was cut short", "task", in.ID, "artifact", artifact.Name, "error", err)
				}
			}}, nil
		})
}
