package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/access"
)

// A Token is a user token, without the secret part of its string.
type Token struct {
	Name       string      `json:"name"`
	Role       access.Role `json:"role"`
	Tunnel     bool        `json:"tunnel,omitempty"`
	SecretHash []byte      `json:"secret_hash"`
	CreatedBy  string      `json:"created_by"`
	CreatedAt  time.Time   `json:"created_at"`
	ExpiresAt  time.Time   `json:"expires_at,omitzero"`
	RevokedAt  time.Time   `json:"revoked_at,omitzero"`
}

// TokenID is the key of the token with this name, which may hold characters that a key may not.
func TokenID(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:8])
}

// Token returns a token, or ErrNotFound.
func (s *Store) Token(ctx context.Context, id string) (Token, error) {
	token, _, err := get[Token](ctx, s.tokens, id)
	return token, err
}

// ChangeToken applies change to a token by compare-and-set, unless change
// fails. A token that does not exist yet is the zero Token.
func (s *Store) ChangeToken(ctx context.Context, id string, change func(*Token) error) (Token, error) {
	return swap(ctx, s.tokens, id, change)
}

// Tokens returns all tokens.
func (s *Store) Tokens(ctx context.Context) (tokens []Token, err error) {
	err = scan(ctx, s.tokens, jetstream.AllKeys, func(token Token, _ uint64) { tokens = append(tokens, token) })
	return tokens, err
}
