package service

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// minSecretLength keeps masking from swallowing a screen's ordinary words and numbers.
const minSecretLength = 4

// SetSecret adds or replaces a secret.
func (s *Service) SetSecret(ctx context.Context, name, value string) error {
	if err := task.ValidateSecretName(name); err != nil {
		return wire.Invalid("%v", err)
	}
	if utf8.RuneCountInString(strings.TrimSpace(value)) < minSecretLength || utf8.RuneCountInString(value) > task.MaxTextLength {
		return wire.Invalid("a secret has %d to %d characters; check what was piped in", minSecretLength, task.MaxTextLength)
	}
	if strings.ContainsFunc(value, unicode.IsControl) {
		return wire.Invalid("the secret holds a line break or control character, which a phone would take as a key; give one line of UTF-8")
	}
	return s.Vault.Set(ctx, name, value)
}

// DeleteSecret forgets a secret.
func (s *Service) DeleteSecret(ctx context.Context, name string) error {
	if _, err := s.Tasks.Store.Secret(ctx, name); task.ValidateSecretName(name) != nil || errors.Is(err, store.ErrNotFound) {
		return wire.NotFound("no secret has that name; `fleetctl secret list` shows them")
	}
	return s.Tasks.Store.DeleteSecret(ctx, name)
}

// Secrets lists the secrets' names.
func (s *Service) Secrets(ctx context.Context) ([]wire.Secret, error) {
	sealed, err := s.Tasks.Store.Secrets(ctx)
	listed := []wire.Secret{}
	for _, secret := range sealed {
		listed = append(listed, wire.Secret{Name: secret.Name, SetAt: secret.SetAt})
	}
	slices.SortFunc(listed, func(a, b wire.Secret) int { return strings.Compare(a.Name, b.Name) })
	return listed, err
}
