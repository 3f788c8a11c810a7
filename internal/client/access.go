package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/phonefleet/phonefleet/internal/wire"
)

// CreateToken makes a user token.
func (c *Client) CreateToken(ctx context.Context, asked wire.TokenRequest) (wire.IssuedToken, error) {
	return send[wire.TokenRequest, wire.IssuedToken](ctx, c, http.MethodPost, "/v1/tokens", asked)
}

// Tokens lists the user tokens.
func (c *Client) Tokens(ctx context.Context) ([]wire.Token, error) {
	return call[[]wire.Token](ctx, c, request{method: http.MethodGet, path: "/v1/tokens"})
}

// RevokeToken ends a user token.
func (c *Client) RevokeToken(ctx context.Context, name string) (wire.Token, error) {
	return call[wire.Token](ctx, c, request{method: http.MethodDelete, path: "/v1/tokens/" + segment(name)})
}

// Audit reads the audit trail, newest first.
func (c *Client) Audit(ctx context.Context, filter wire.AuditFilter) ([]wire.AuditEntry, error) {
	query := url.Values{"before": {strconv.FormatUint(filter.Before, 10)}, "limit": {strconv.Itoa(filter.Limit)}}
	if !filter.Since.IsZero() {
		query.Set("since", filter.Since.Format(time.RFC3339Nano))
	}
	return call[[]wire.AuditEntry](ctx, c, request{method: http.MethodGet, path: "/v1/audit", query: query})
}

// Secrets lists the secrets' names.
func (c *Client) Secrets(ctx context.Context) ([]wire.Secret, error) {
	return call[[]wire.Secret](ctx, c, request{method: http.MethodGet, path: "/v1/secrets"})
}

// SetSecret stores a secret.
func (c *Client) SetSecret(ctx context.Context, name, value string) error {
	_, err := send[wire.SecretValue, struct{}](ctx, c, http.MethodPut, "/v1/secrets/"+segment(name), wire.SecretValue{Value: value})
	return err
}

// DeleteSecret forgets a secret.
func (c *Client) DeleteSecret(ctx context.Context, name string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: "/v1/secrets/" + segment(name)})
	return err
}
