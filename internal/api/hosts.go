package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// machineRoutes holds the one route that each kind of machine may call.
var machineRoutes = map[access.Role]string{access.Host: "GET /v1/backends", access.Invitee: "POST /v1/join"}

type backendsRequest struct {
	Host     string `query:"host" maxLength:"255" doc:"The host to be confined to. A host's own token needs none."`
	Protocol int    `query:"protocol"`
}

func addHostRoutes(routes huma.API, a *service.Access) {
	invite := operation(http.MethodPost, "/v1/host-tokens", "invite-host", "Make a string with which one host can join")
	invite.DefaultStatus = http.StatusCreated
	huma.Register(routes, invite, func(ctx context.Context, in *body[wire.InvitationRequest]) (*body[wire.Invitation], error) {
		return reply(a.Invite(ctx, in.Body))
	})
	huma.Register(routes, operation(http.MethodPost, "/v1/join", "join-host", "Trade a join string, sent as the token, for a host's own token"),
		func(ctx context.Context, in *body[wire.JoinRequest]) (*body[wire.Joined], error) {
			return reply(a.Join(ctx, in.Body))
		})
	huma.Register(routes, operation(http.MethodDelete, "/v1/hosts/{name}", "revoke-host", "Revoke a host, and cut its connections"),
		func(ctx context.Context, in *nameRequest) (*body[wire.Host], error) {
			return reply(a.RevokeHost(ctx, in.Name))
		})
	huma.Register(routes, needs(access.Admin, operation(http.MethodGet, "/v1/backends", "get-backends", "Tell a host how to reach Temporal and NATS")),
		func(ctx context.Context, in *backendsRequest) (*body[wire.Backends], error) {
			return reply(a.Backends(ctx, in.Host, in.Protocol))
		})
}
