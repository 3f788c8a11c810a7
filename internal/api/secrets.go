package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func addSecretRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, operation(http.MethodGet, "/v1/secrets", "list-secrets", "List the secrets' names"),
		func(ctx context.Context, _ *struct{}) (*body[[]wire.Secret], error) { return reply(s.Secrets(ctx)) })
	huma.Register(routes, operation(http.MethodPut, "/v1/secrets/{name}", "set-secret", "Store a secret, which no route returns"),
		func(ctx context.Context, in *named[wire.SecretValue]) (*struct{}, error) {
			return done(s.SetSecret(ctx, in.Name, in.Body.Value))
		})
	huma.Register(routes, operation(http.MethodDelete, "/v1/secrets/{name}", "delete-secret", "Forget a secret"),
		func(ctx context.Context, in *nameRequest) (*struct{}, error) {
			return done(s.DeleteSecret(ctx, in.Name))
		})
}
