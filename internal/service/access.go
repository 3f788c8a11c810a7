package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/gateway"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// adminName is how admin.token appears in tasks and in the audit trail.
const adminName = "admin"

// Access keeps the tokens, the hosts' among them, and the audit trail. It is safe for concurrent use.
type Access struct {
	Store      *store.Store
	AdminToken string
	// Address and Pin tell other machines where fleetd is, and how to know it.
	Address, Pin string
	// Shared is what hosts are told of the backends.
	Shared wire.Backends
	// Clusters adds the external backends to Shared, and Servers lists the URL of each fleetd. Either may be nil.
	Clusters func(wire.Backends) wire.Backends
	Servers  func() []string
	// Doors are those of the embedded backends, or nil.
	Doors    *access.Doors
	Presence *gateway.Presence

	visits sync.Map // of *visit
	passes sync.Map // of access.Pass, by what was shown
}

// A visit is a request under way or a pass in use, which a revocation must end.
type visit struct {
	tokenID string
	end     context.CancelFunc
}

// Admit runs serve as the caller whose token was shown, or returns why not.
// The context of serve ends when that token is revoked or expires.
func (a *Access) Admit(ctx context.Context, shown string, serve func(context.Context)) error {
	id, secret := a.parse(shown)
	visiting, leave, err := a.enter(ctx, id, func(stored credential) bool {
		return subtle.ConstantTimeCompare(hashOf(secret), stored.secretHash) == 1
	})
	if err != nil {
		return err
	}
	defer leave()
	serve(visiting)
	return nil
}

func (a *Access) enter(ctx context.Context, id string, proven func(credential) bool) (_ context.Context, leave func(), _ error) {
	// Noted before the token is read, so that a revocation is either read or finds the visit.
	visiting, end := context.WithCancel(ctx)
	open := &visit{tokenID: id, end: end}
	a.visits.Store(open, nil)
	leave = func() {
		end()
		a.visits.Delete(open)
	}
	stored, err := a.find(ctx, id)
	if err == nil && !proven(stored) {
		err = wrongToken(id)
	}
	if err = cmp.Or(err, stored.ended); err != nil {
		leave()
		return nil, nil, err
	}
	if !stored.expires.IsZero() {
		expiry := time.AfterFunc(time.Until(stored.expires), end)
		context.AfterFunc(visiting, func() { expiry.Stop() })
	}
	return access.With(context.WithValue(visiting, credentialKey{}, stored), stored.caller), leave, nil
}

func wrongToken(id string) error {
	switch {
	case strings.HasPrefix(id, wire.HostTokenPrefix):
		return unauthorized("fleetd does not know this host's token, as when another machine has taken its name; %s", joinAgain)
	case strings.HasPrefix(id, wire.InvitationPrefix):
		return unauthorized("the join string is wrong; %s", joinAgain)
	default:
		return errWrongToken
	}
}

func (a *Access) endVisits(tokenID string) {
	for key := range a.visits.Range {
		if open := key.(*visit); open.tokenID == tokenID {
			open.end()
		}
	}
}

// hashOf needs no salt or stretching, since a secret is 128 random bits or more.
func hashOf(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

var errWrongToken = unauthorized("the token is missing or wrong; set FLEET_TOKEN or FLEET_TOKEN_FILE to one from `fleetctl token create`, or to the admin.token in fleetd's data directory")

func unauthorized(format string, args ...any) error {
	return &wire.Refusal{Status: http.StatusUnauthorized, Detail: fmt.Sprintf(format, args...)}
}
