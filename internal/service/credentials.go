package service

import (
	"context"
	"crypto/subtle"
	"errors"
	"regexp"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// A token's string is PREFIX_ID_SECRET. Further parts, each after a dot, are
// for the client (a CA's pin, a server's address), so the server skips them.
const tokenPrefix = "pfu_"

var tokenString = regexp.MustCompile(`^(pf[uhj]_[0-9a-f]{16})_([a-z2-7]+)(?:\.|$)`)

// A credential is a token of any kind, as it is stored now.
type credential struct {
	// id is the string up to its secret.
	id         string
	caller     access.Caller
	secretHash []byte
	expires    time.Time
	// ended says why it no longer works, which only its holder may learn.
	ended error
}

type credentialKey struct{}

func credentialOf(ctx context.Context) credential {
	shown, _ := ctx.Value(credentialKey{}).(credential)
	return shown
}

func (a *Access) parse(shown string) (id, secret string) {
	if bare, _ := pki.Unpin(shown); bare != "" && subtle.ConstantTimeCompare([]byte(bare), []byte(a.AdminToken)) == 1 {
		return adminName, bare
	}
	if parts := tokenString.FindStringSubmatch(shown); parts != nil {
		return parts[1], parts[2]
	}
	return "", ""
}

// find returns the zero credential, which no secret fits, for an unknown id.
func (a *Access) find(ctx context.Context, id string) (found credential, err error) {
	switch at := min(len(id), len(tokenPrefix)); {
	case id == adminName:
		found = credential{caller: access.Caller{Name: adminName, Role: access.Admin}, secretHash: hashOf(a.AdminToken)}
	case id[:at] == tokenPrefix:
		found, err = a.findUser(ctx, id[at:])
	case id[:at] == wire.HostTokenPrefix:
		found, err = a.findMember(ctx, id[at:])
	case id[:at] == wire.InvitationPrefix:
		found, err = a.findInvitation(ctx, id[at:])
	}
	if errors.Is(err, store.ErrNotFound) {
		return credential{}, nil
	}
	found.id = id
	return found, err
}

func (a *Access) findUser(ctx context.Context, id string) (credential, error) {
	const remedy = "ask an admin for a new one, which `fleetctl token create` makes"
	token, err := a.Store.Token(ctx, id)
	found := credential{caller: access.Caller{Name: token.Name, Role: token.Role, Tunnel: token.Tunnel}, secretHash: token.SecretHash, expires: token.ExpiresAt}
	if state := stateOf(token); state == wire.TokenRevoked {
		found.ended = unauthorized("the token %q was revoked at %s; %s", token.Name, token.RevokedAt.Format(time.RFC3339), remedy)
	} else if state == wire.TokenExpired {
		found.ended = unauthorized("the token %q expired at %s; %s", token.Name, token.ExpiresAt.Format(time.RFC3339), remedy)
	}
	return found, err
}

const joinAgain = "get a new string from `fleetctl host token`, and give it to `fleethost --join`"

func (a *Access) findMember(ctx context.Context, id string) (credential, error) {
	member, err := a.Store.Member(ctx, id)
	found := credential{caller: access.Caller{Name: hostCaller + member.Name, Role: access.Host}, secretHash: member.SecretHash}
	if !member.RevokedAt.IsZero() {
		found.ended = unauthorized("host %s was revoked at %s; %s", member.Name, member.RevokedAt.Format(time.RFC3339), joinAgain)
	}
	return found, err
}

func (a *Access) findInvitation(ctx context.Context, id string) (credential, error) {
	invitation, err := a.Store.Invitation(ctx, id)
	found := credential{caller: access.Caller{Name: "(join string)", Role: access.Invitee}, secretHash: invitation.SecretHash}
	// Once it is used, it serves only to repeat the answer to the host that used it.
	if invitation.UsedBy.Name == "" && !time.Now().Before(invitation.ExpiresAt) {
		found.ended = unauthorized("the join string expired at %s; %s", invitation.ExpiresAt.Format(time.RFC3339), joinAgain)
	}
	return found, err
}
