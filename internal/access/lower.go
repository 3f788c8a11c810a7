package access

import "context"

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
