package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func addDraftRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, needs(access.Submitter, changesNothing(operation(http.MethodPost, "/v1/flow-drafts", "draft-flow", "Have the chat model write a flow, without running it"))),
		func(ctx context.Context, in *body[wire.DraftRequest]) (*body[wire.Draft], error) {
			return reply(s.DraftFlow(ctx, in.Body))
		})
}
