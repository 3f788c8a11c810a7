package store

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// A SealedSecret can be opened only with a key that is kept elsewhere.
type SealedSecret struct {
	Name   string    `json:"name"`
	Sealed []byte    `json:"sealed"`
	SetAt  time.Time `json:"set_at"`
}

// PutSecret adds or replaces a secret.
func (s *Store) PutSecret(ctx context.Context, secret SealedSecret) error {
	data, err := encode(secret)
	if err == nil {
		_, err = s.secrets.Put(ctx, secret.Name, data)
	}
	return err
}

// Secret returns a secret, or ErrNotFound.
func (s *Store) Secret(ctx context.Context, name string) (SealedSecret, error) {
	secret, _, err := get[SealedSecret](ctx, s.secrets, name)
	return secret, err
}

// DeleteSecret forgets a secret.
func (s *Store) DeleteSecret(ctx context.Context, name string) error {
	return s.secrets.Purge(ctx, name)
}

// Secrets returns all secrets.
func (s *Store) Secrets(ctx context.Context) (secrets []SealedSecret, err error) {
	err = scan(ctx, s.secrets, jetstream.AllKeys, func(secret SealedSecret, _ uint64) { secrets = append(secrets, secret) })
	return secrets, err
}
