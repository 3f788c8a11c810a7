package service

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// adminName is how admin.token appears in tasks and in the audit trail.
const adminName = "admin"

// A user token's string is pfu_ID_SECRET. Further parts, each after a dot, are
// for the client (a CA's fingerprint, say), so the server skips them.
const tokenPrefix = "pfu_"

var tokenString = regexp.MustCompile(`^` + tokenPrefix + `([0-9a-f]{16})_([a-z2-7]+)(?:\.|$)`)

// Access keeps the tokens and the audit trail. It is safe for concurrent use.
type Access struct {
	Store      *store.Store
	AdminToken string

	visits sync.Map // of *visit
}

// A visit is a request under way, which a revocation must end.
type visit struct {
	tokenID string
	end     context.CancelFunc
}

// Admit runs serve as the caller whose token was shown, or returns why not.
// The context of serve ends when that token is revoked or expires.
func (a *Access) Admit(ctx context.Context, shown string, serve func(context.Context)) error {
	if shown != "" && subtle.ConstantTimeCompare([]byte(shown), []byte(a.AdminToken)) == 1 {
		serve(access.With(ctx, access.Caller{Name: adminName, Role: access.Admin}))
		return nil
	}
	parts := tokenString.FindStringSubmatch(shown)
	if parts == nil {
		return errWrongToken
	}
	// Noted before the token is read, so that a revocation is either read or finds the visit.
	visiting, end := context.WithCancel(ctx)
	defer end()
	open := &visit{tokenID: parts[1], end: end}
	a.visits.Store(open, nil)
	defer a.visits.Delete(open)

	token, err := a.activeToken(ctx, parts[1], parts[2])
	if err != nil {
		return err
	}
	if !token.ExpiresAt.IsZero() {
		defer time.AfterFunc(time.Until(token.ExpiresAt), end).Stop()
	}
	serve(access.With(visiting, access.Caller{Name: token.Name, Role: token.Role}))
	return nil
}

func (a *Access) activeToken(ctx context.Context, id, secret string) (store.Token, error) {
	token, err := a.Store.Token(ctx, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return token, err
	}
	if subtle.ConstantTimeCompare(hashOf(secret), token.SecretHash) != 1 {
		return token, errWrongToken
	}
	const remedy = "ask an admin for a new one, which `fleetctl token create` makes"
	switch stateOf(token) {
	case wire.TokenRevoked:
		return token, unauthorized("the token %q was revoked at %s; %s", token.Name, token.RevokedAt.Format(time.RFC3339), remedy)
	case wire.TokenExpired:
		return token, unauthorized("the token %q expired at %s; %s", token.Name, token.ExpiresAt.Format(time.RFC3339), remedy)
	default:
		return token, nil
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
