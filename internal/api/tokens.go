package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type auditRequest struct {
	Since  time.Time `query:"since"`
	Before uint64    `query:"before" doc:"Only entries with a lower seq."`
	Limit  int       `query:"limit"`
}

func addAccessRoutes(routes huma.API, a *service.Access) {
	create := operation(http.MethodPost, "/v1/tokens", "create-token", "Make a user token, whose string no other route returns")
	create.DefaultStatus = http.StatusCreated
	huma.Register(routes, create, func(ctx context.Context, in *body[wire.TokenRequest]) (*body[wire.IssuedToken], error) {
		return reply(a.CreateToken(ctx, in.Body))
	})
	huma.Register(routes, needs(access.Admin, operation(http.MethodGet, "/v1/tokens", "list-tokens", "List the user tokens")),
		func(ctx context.Context, _ *struct{}) (*body[[]wire.Token], error) { return reply(a.Tokens(ctx)) })
	huma.Register(routes, operation(http.MethodDelete, "/v1/tokens/{name}", "revoke-token", "Revoke a user token"),
		func(ctx context.Context, in *nameRequest) (*body[wire.Token], error) {
			return reply(a.RevokeToken(ctx, in.Name))
		})
	huma.Register(routes, needs(access.Admin, operation(http.MethodGet, "/v1/audit", "list-audit", "Read who changed what, newest first")),
		func(ctx context.Context, in *auditRequest) (*body[[]wire.AuditEntry], error) {
			return reply(a.Audit(ctx, wire.AuditFilter(*in)))
		})
}
