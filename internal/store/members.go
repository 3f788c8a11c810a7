package store

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// membersBucket holds the hosts that have joined, and the invitations to join.
const membersBucket = "members"

// A Member is a host with a credential of its own.
type Member struct {
	Name       string    `json:"name"`
	SecretHash []byte    `json:"secret_hash"`
	JoinedAt   time.Time `json:"joined_at"`
	RevokedAt  time.Time `json:"revoked_at,omitzero"`
}

// An Invitation lets one host join.
type Invitation struct {
	SecretHash []byte    `json:"secret_hash"`
	ExpiresAt  time.Time `json:"expires_at"`
	// For is the name that the host must take, if it may not choose.
	For string `json:"for,omitempty"`
	// UsedBy is zero until a host has shown it.
	UsedBy Member `json:"used_by,omitzero"`
}

// Member returns the host whose name has this TokenID, or ErrNotFound.
func (s *Store) Member(ctx context.Context, id string) (Member, error) {
	member, _, err := get[Member](ctx, s.members, "host."+id)
	return member, err
}

// Members returns all hosts that have joined.
func (s *Store) Members(ctx context.Context) ([]Member, error) {
	return all[Member](ctx, s.members, "host")
}

// ChangeMember is as ChangeToken.
func (s *Store) ChangeMember(ctx context.Context, id string, change func(*Member) error) (Member, error) {
	return swap(ctx, s.members, "host."+id, change)
}

// Invitation returns an invitation, or ErrNotFound.
func (s *Store) Invitation(ctx context.Context, id string) (Invitation, error) {
	invitation, _, err := get[Invitation](ctx, s.members, "invitation."+id)
	return invitation, err
}

// ChangeInvitation is as ChangeToken.
func (s *Store) ChangeInvitation(ctx context.Context, id string, change func(*Invitation) error) (Invitation, error) {
	return swap(ctx, s.members, "invitation."+id, change)
}

func swap[T any](ctx context.Context, bucket jetstream.KeyValue, key string, change func(*T) error) (none T, _ error) {
	for {
		value, revision, err := get[T](ctx, bucket, key)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return none, err
		}
		if err := change(&value); err != nil {
			return none, err
		}
		data, err := encode(value)
		if err != nil {
			return none, err
		}
		if _, err = bucket.Update(ctx, key, data, revision); !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return value, err
		}
	}
}
