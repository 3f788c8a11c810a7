package api

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	roleKey     = "x-role" // names a route's weakest role in the OpenAPI document
	readOnlyKey = "read-only"
)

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

func publishRole(_ *huma.OpenAPI, route *huma.Operation) { *route = needs(roleOf(route), *route) }

// changesNothing keeps a route that is no GET, but only reads, out of the audit trail.
func changesNothing(route huma.Operation) huma.Operation {
	if route.Metadata == nil {
		route.Metadata = map[string]any{}
	}
	route.Metadata[readOnlyKey] = true
	return route
}

// requireToken writes nothing for a stranger, so strangers cannot fill the disk.
func requireToken(tokens *service.Access, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, shown, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			shown = ""
		}
		err := tokens.Admit(r.Context(), shown, func(ctx context.Context) { next.ServeHTTP(w, r.WithContext(ctx)) })
		if err == nil {
			return
		}
		refusal, refused := errors.AsType[*wire.Refusal](err)
		if refused {
			w.Header().Set("WWW-Authenticate", "Bearer")
		} else {
			refusal = &wire.Refusal{Status: http.StatusServiceUnavailable,
				Detail: "fleetd could not read its tokens (" + err.Error() + "); see what GET /ready says, then try again"}
		}
		refuse(w, *refusal)
	})
}

// guard refuses too weak a role before the request's body is read, and audits refusals and changes.
func guard(routes huma.API, trail *service.Access) func(huma.Context, func(huma.Context)) {
	return func(request huma.Context, next func(huma.Context)) {
		route := request.Operation()
		ctx, note := access.WithNote(request.Context())
		entry := wire.AuditEntry{Action: route.OperationID, Target: route.Path}
		if err := access.Require(ctx, roleOf(route), "call "+route.Method+" "+route.Path); err != nil {
			// The path as sent stays out of the entry: nothing has checked it, and it may hold a pasted token.
			_ = huma.WriteErr(routes, request, http.StatusForbidden, err.Error()) // fails only if the client has gone
		} else {
			entry.Target = request.URL().Path
			next(huma.WithContext(request, ctx))
		}
		if outcome, audited := outcomeOf(route, request.Status()); audited {
			entry.Outcome, entry.Detail = outcome, note()
			trail.Record(ctx, entry)
		}
	}
}

func outcomeOf(route *huma.Operation, status int) (_ wire.AuditOutcome, audited bool) {
	changes := route.Method != http.MethodGet && route.Metadata[readOnlyKey] == nil
	switch {
	case status == http.StatusForbidden:
		return wire.AuditRefused, true
	case status >= http.StatusInternalServerError:
		return wire.AuditFailed, changes
	default:
		return wire.AuditDone, changes && status < http.StatusBadRequest
	}
}
