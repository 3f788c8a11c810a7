package access

import (
	"context"
	"crypto/subtle"
	"sync/atomic"
)

// Machines have roles too. They cover none of the Roles, and each opens one route.
const (
	Host    Role = "host"
	Invitee Role = "invitee"
)

// A Pass is what NATS and Temporal know of a caller.
type Pass struct {
	// Host confines the caller to that host's things. Without it, the caller may do anything.
	Host string
	// Valid ends when the token behind the pass is revoked or expires.
	Valid context.Context
}

// Doors admit callers to the embedded NATS and Temporal. Those start before the tokens
// can be read, so at first only fleetd's own Key opens them.
type Doors struct {
	Key string

	check atomic.Pointer[func(shown string) (Pass, bool)]
}

// Consult has check judge whatever is not the Key.
func (d *Doors) Consult(check func(shown string) (Pass, bool)) { d.check.Store(&check) }

// Admit reports whether what was shown is good.
func (d *Doors) Admit(shown string) (Pass, bool) {
	if shown != "" && subtle.ConstantTimeCompare([]byte(shown), []byte(d.Key)) == 1 {
		return Pass{Valid: context.Background()}, true
	}
	if check := d.check.Load(); check != nil {
		return (*check)(shown)
	}
	return Pass{}, false
}
