// Package access says who is calling, and what their role lets them do.
package access

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/phonefleet/phonefleet/internal/refusal"
)

// A Role may do all that the weaker ones may.
type Role string

// The roles.
const (
	Viewer    Role = "viewer"
	Submitter Role = "submitter"
	Approver  Role = "approver"
	Admin     Role = "admin"
)

// Roles lists every role, weakest first.
var Roles = []Role{Viewer, Submitter, Approver, Admin}

// Covers reports whether r is at least needed. An unknown role covers nothing, and nothing covers it.
func (r Role) Covers(needed Role) bool {
	rank := slices.Index(Roles, needed)
	return rank >= 0 && slices.Index(Roles, r) >= rank
}

// A Caller is the token behind a request. The zero Caller has no rights.
type Caller struct {
	Name string
	Role Role
	// Tunnel is the permission that RequireTunnel asks for.
	Tunnel bool
}

type callerKey struct{}

// With returns a context whose work is done for the caller.
func With(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// From returns the caller of ctx, or the zero Caller.
func From(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

type limitKey struct{}

// Lower returns a context whose caller has at most this role. why names the cause and the remedy, for Require's refusals.
func Lower(ctx context.Context, role Role, why string) context.Context {
	caller := From(ctx)
	if caller.Role == role || !caller.Role.Covers(role) {
		return ctx
	}
	caller.Role = role
	return With(context.WithValue(ctx, limitKey{}, why), caller)
}

// Require returns a *wire.Refusal with status 403 unless the caller has the
// needed role. toDo completes "may not", as in "approve a risky action",
// and goes into the audit trail.
func Require(ctx context.Context, needed Role, toDo string) error {
	caller := From(ctx)
	if caller.Role.Covers(needed) {
		return nil
	}
	Note(ctx, fmt.Sprintf("needs the role %s to %s", needed, toDo))
	if why, lowered := ctx.Value(limitKey{}).(string); lowered {
		return &refusal.Error{Status: http.StatusForbidden, Detail: fmt.Sprintf("it takes the role %s to %s, and %s", needed, toDo, why)}
	}
	who := fmt.Sprintf("the token %q has the role %s, which", caller.Name, caller.Role)
	if caller == (Caller{}) {
		who = "a caller without a token"
	}
	return &refusal.Error{Status: http.StatusForbidden, Detail: fmt.Sprintf(
		"%s may not %s; use a token with the role %s, which an admin makes with `fleetctl token create NAME --role %s`", who, toDo, needed, needed)}
}

// RequireTunnel is Require for a phone's shell and its adb tunnel, which no risk class guards.
// No role below admin includes them: a token is given them when it is made.
func RequireTunnel(ctx context.Context) error {
	caller := From(ctx)
	if caller.Role == Admin || caller.Tunnel && caller.Role.Covers(Submitter) {
		return nil
	}
	Note(ctx, "needs the tunnel permission")
	return &refusal.Error{Status: http.StatusForbidden, Detail: fmt.Sprintf(
		"the token %q may not use a phone's shell or adb tunnel; use one that an admin makes with `fleetctl token create NAME --role submitter --tunnel`", caller.Name)}
}
