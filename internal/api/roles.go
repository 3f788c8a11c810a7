package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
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
func requireToken(tokens *service.Access, rate int, next http.Handler) http.Handler {
	callers, strangers := &throttle{rate: rate, burst: rate * burstSeconds}, &throttle{rate: failureRate, burst: failureBurst}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, shown, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			shown = ""
		}
		err := tokens.Admit(r.Context(), shown, func(ctx context.Context) {
			caller := access.From(ctx)
			switch only, isMachine := machineRoutes[caller.Role]; {
			case !callers.allow(caller.Name):
				tooMany(w, "the token %q has made more than %d requests a second; slow down, or raise fleetd's api_rate", caller.Name, rate)
			case isMachine && only != r.Method+" "+r.URL.Path:
				refuse(w, wire.Refusal{Status: http.StatusForbidden, Detail: "that token is for fleethost, and may do nothing else; use one from `fleetctl token create`"})
			default:
				next.ServeHTTP(w, r.WithContext(ctx))
			}
		})
		if err == nil {
			return
		}
		refusal, refused := errors.AsType[*wire.Refusal](err)
		if refused && !strangers.allow(addressOf(r)) {
			tooMany(w, "too many requests from this address had a bad token, as this one has; check FLEET_TOKEN")
			return
		}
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
		name := route.Method + " " + route.Path
		var weak error
		if machineRoutes[access.From(ctx).Role] != name {
			weak = access.Require(ctx, roleOf(route), "call "+name)
		}
		size, _ := strconv.ParseInt(request.Header("Content-Length"), 10, 64) // without one, reading stops at the limit
		switch {
		case weak != nil:
			// The path as sent stays out of the entry: nothing has checked it, and it may hold a pasted token.
			_ = huma.WriteErr(routes, request, http.StatusForbidden, weak.Error()) // fails only if the client has gone
		case route.MaxBodyBytes > 0 && size > route.MaxBodyBytes:
			_ = huma.WriteErr(routes, request, http.StatusRequestEntityTooLarge,
				fmt.Sprintf("the request is too large: it has %d bytes, and %s takes up to %d; send less at once", size, name, route.MaxBodyBytes))
		default:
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
