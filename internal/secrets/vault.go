// Package secrets keeps values that tasks type and nobody reads back. They are
// sealed under a key that lies outside the stores, and travel only as names.
package secrets

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// ErrUnusable means that a secret is missing, or was sealed under another key.
var ErrUnusable = errors.New("unusable secret")

// A Vault seals and opens secrets.
type Vault struct {
	store *store.Store
	seal  cipher.AEAD
	// salt keys the fingerprints of screens that show a secret, which could otherwise be guessed from them.
	salt []byte
}

// NewVault derives its keys from the data directory's.
func NewVault(stored *store.Store, key string) (*Vault, error) {
	keys, err := hkdf.Key(sha256.New, []byte(key), nil, "phonefleet secrets", 64)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:32])
	if err != nil {
		return nil, err
	}
	seal, err := cipher.NewGCMWithRandomNonce(block)
	return &Vault{store: stored, seal: seal, salt: keys[32:]}, err
}

// Set stores a value. It is bound to its name, so a copy under another does not open.
func (v *Vault) Set(ctx context.Context, name, value string) error {
	return v.store.PutSecret(ctx, store.SealedSecret{Name: name, Sealed: v.seal.Seal(nil, nil, []byte(value), []byte(name)), SetAt: time.Now().UTC()})
}

// Opened are one task's secrets.
type Opened struct {
	Values map[string]string `json:"values"` // by input
	Salt   []byte            `json:"salt"`
}

// Open returns the values of those inputs that are secrets.
func (v *Vault) Open(ctx context.Context, inputs map[string]task.InputValue) (Opened, error) {
	opened := Opened{Values: map[string]string{}, Salt: v.salt}
	for _, input := range slices.Sorted(maps.Keys(inputs)) {
		given := inputs[input]
		if given.Secret == "" {
			continue
		}
		secret, err := v.store.Secret(ctx, given.Secret)
		if errors.Is(err, store.ErrNotFound) {
			return Opened{}, fmt.Errorf("%w: input %q names a secret that is not stored; see `fleetctl secret list`, and store it with `fleetctl secret set %s`", ErrUnusable, input, given.Secret)
		} else if err != nil {
			return Opened{}, err
		}
		value, err := v.seal.Open(nil, nil, secret.Sealed, []byte(secret.Name))
		if err != nil {
			return Opened{}, fmt.Errorf("%w: %s was sealed under another secrets.key; restore that file, or set the secret again", ErrUnusable, secret.Name)
		}
		opened.Values[input] = string(value)
	}
	return opened, nil
}
