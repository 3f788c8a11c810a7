package service

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/wire"
)

var tokenName = regexp.MustCompile(`^[a-z0-9][a-z0-9._@+-]{0,99}$`)

// parseTokenName never repeats a bad name, which may be a token's string pasted in the wrong place.
func parseTokenName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	switch {
	case name == adminName:
		return "", wire.Invalid("the name %q is that of admin.token; name another token, or to replace that one, delete the file and restart fleetd and the hosts", adminName)
	case strings.HasPrefix(name, tokenPrefix), strings.HasPrefix(name, "pf_"), tokenString.MatchString(name):
		return "", wire.Invalid("that looks like a token and not like its name; `fleetctl token list` shows the names")
	case !tokenName.MatchString(name):
		return "", wire.Invalid("a token's name has up to 100 ASCII letters, digits and . _ @ + -, and starts with a letter or digit; write it like ci-nightly")
	}
	return name, nil
}

// CreateToken issues a token. It may take the name of one that was revoked or has expired.
func (a *Access) CreateToken(ctx context.Context, asked wire.TokenRequest) (wire.IssuedToken, error) {
	if err := access.Require(ctx, access.Admin, "create a token"); err != nil {
		return wire.IssuedToken{}, err
	}
	name, err := parseTokenName(asked.Name)
	if err != nil {
		return wire.IssuedToken{}, err
	}
	role := access.Role(strings.ToLower(strings.TrimSpace(string(asked.Role))))
	if !slices.Contains(access.Roles, role) {
		return wire.IssuedToken{}, wire.Invalid("unknown role %.60q; choose from %v", asked.Role, access.Roles)
	}
	if asked.Tunnel && !role.Covers(access.Submitter) {
		return wire.IssuedToken{}, wire.Invalid("a %s cannot lease a phone, so it has no use for a tunnel; give the role submitter", role)
	}
	if asked.ExpiresIn < 0 {
		return wire.IssuedToken{}, wire.Invalid("the token would expire in the past; give a time such as 12h, or none")
	}
	id, secret := store.TokenID(name), strings.ToLower(rand.Text())
	token := store.Token{Name: name, Role: role, Tunnel: asked.Tunnel, SecretHash: hashOf(secret), CreatedBy: access.From(ctx).Name, CreatedAt: time.Now().UTC()}
	if asked.ExpiresIn > 0 {
		token.ExpiresAt = token.CreatedAt.Add(time.Duration(asked.ExpiresIn))
	}
	note := fmt.Sprintf("%s as %s", name, role)
	if asked.Tunnel {
		note += ", with the tunnel"
	}
	access.Note(ctx, note)
	if _, err := a.Store.ChangeToken(ctx, id, func(stored *store.Token) error {
		if stored.Name != "" && stateOf(*stored) == wire.TokenActive {
			return wire.Conflict("a token named %q is active; choose another name, or run `fleetctl token revoke %s` first", name, name)
		}
		*stored = token
		return nil
	}); err != nil {
		return wire.IssuedToken{}, err
	}
	return wire.IssuedToken{Token: viewToken(token), Value: pki.Pin(tokenPrefix+id+"_"+secret, a.Pin)}, nil
}

// RevokeToken ends a token, and its requests that are under way. Revoking it again is harmless.
func (a *Access) RevokeToken(ctx context.Context, typed string) (wire.Token, error) {
	if err := access.Require(ctx, access.Admin, "revoke a token"); err != nil {
		return wire.Token{}, err
	}
	name, err := parseTokenName(typed)
	if err != nil {
		return wire.Token{}, err
	}
	id := store.TokenID(name)
	defer a.endVisits(tokenPrefix + id) // also after an error, since the write may have landed
	token, err := a.Store.ChangeToken(ctx, id, func(stored *store.Token) error {
		if stored.Name == "" {
			return wire.NotFound("no token has that name; `fleetctl token list` shows them")
		}
		if stored.RevokedAt.IsZero() {
			stored.RevokedAt = time.Now().UTC()
		}
		return nil
	})
	return viewToken(token), err
}

// Tokens lists the user tokens by name.
func (a *Access) Tokens(ctx context.Context) ([]wire.Token, error) {
	if err := access.Require(ctx, access.Admin, "list the tokens"); err != nil {
		return nil, err
	}
	stored, err := a.Store.Tokens(ctx)
	listed := []wire.Token{}
	for _, token := range stored {
		listed = append(listed, viewToken(token))
	}
	slices.SortFunc(listed, func(a, b wire.Token) int { return strings.Compare(a.Name, b.Name) })
	return listed, err
}

func stateOf(token store.Token) wire.TokenState {
	switch {
	case !token.RevokedAt.IsZero():
		return wire.TokenRevoked
	case !token.ExpiresAt.IsZero() && !time.Now().Before(token.ExpiresAt):
		return wire.TokenExpired
	default:
		return wire.TokenActive
	}
}

func viewToken(token store.Token) wire.Token {
	return wire.Token{
		Name: token.Name, Role: token.Role, Tunnel: token.Tunnel || token.Role == access.Admin, State: stateOf(token),
		CreatedBy: token.CreatedBy, CreatedAt: token.CreatedAt, ExpiresAt: token.ExpiresAt, RevokedAt: token.RevokedAt,
	}
}
