package store

import (
	"context"
	"errors"

	"github.com/phonefleet/phonefleet/internal/installed"
)

// PhoneNotes are what must be remembered of a phone from one lease to the next. Only the host that owns it writes them.
type PhoneNotes struct {
	Installs []Install `json:"installs,omitempty"`
	// Originals are the values that the lease with this Epoch changed, until they are back.
	Originals installed.Values `json:"originals,omitzero"`
	Epoch     uint64           `json:"epoch,omitempty"`
}

// An Install says which files an app came from, for as long as the phone gives the same Stamp for it.
type Install struct {
	App    string `json:"app"`
	Digest string `json:"digest"`
	Stamp  string `json:"stamp"`
}

// PhoneNotes returns a phone's notes, which start out empty.
func (s *Store) PhoneNotes(ctx context.Context, phone string) (PhoneNotes, error) {
	notes, _, err := get[PhoneNotes](ctx, s.builds, keyOf("phone", phone))
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return notes, err
}

// PutPhoneNotes replaces a phone's notes.
func (s *Store) PutPhoneNotes(ctx context.Context, phone string, notes PhoneNotes) error {
	return replace(ctx, s.builds, keyOf("phone", phone), notes)
}
