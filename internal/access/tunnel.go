package access

import (
	"context"
	"fmt"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/refusal"
)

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
