package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/access"
)

// roleKey names a route's weakest role in the OpenAPI document.
const roleKey = "x-role"

// needs sets the weakest role that may call a route. Without it, reading needs a viewer and all else an admin.
func needs(role access.Role, route huma.Operation) huma.Operation {
	if route.Extensions == nil {
		route.Extensions = map[string]any{}
	}
	route.Extensions[roleKey] = role
	return route
}

func roleOf(route *huma.Operation) access.Role {
	if role, marked := route.Extensions[roleKey].(access.Role); marked {
		return role
	}
	if route.Method == http.MethodGet {
		return access.Viewer
	}
	return access.Admin
}

// requireRole refuses too weak a role before the request's body is read.
func requireRole(routes huma.API) func(huma.Context, func(huma.Context)) {
	return func(request huma.Context, next func(huma.Context)) {
		route := request.Operation()
		if err := access.Require(request.Context(), roleOf(route), "call "+route.Method+" "+route.Path); err != nil {
			_ = huma.WriteErr(routes, request, http.StatusForbidden, err.Error()) // fails only if the client has gone
			return
		}
		next(request)
	}
}
