package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/recording"
)

const recordingsBucket = "recordings"

// ErrChanged means that a recording is no longer the version that a change was meant for.
var ErrChanged = errors.New("the recording has changed")

// A Current says which version of a recording is replayed, and where that came from.
type Current struct {
	Key     string    `json:"key"`
	Version string    `json:"version"`
	Task    string    `json:"task"`
	Phone   string    `json:"phone"`
	Since   time.Time `json:"since"`
}

// A Version is a recording with the digest of its flow. It never changes.
type Version struct {
	recording.Recording
	Flow string `json:"flow"`
}

// PutVersion stores a version, and returns its digest.
func (s *Store) PutVersion(ctx context.Context, version Version) (string, error) {
	return putByDigest(ctx, s, version)
}

// Version returns what PutVersion stored.
func (s *Store) Version(ctx context.Context, digest string) (Version, error) {
	_, _ = s.useFile(ctx, digest) // reading it fails as well
	data, err := s.artifacts.GetBytes(ctx, fileName(digest))
	if err != nil {
		return Version{}, fmt.Errorf("reading the recording %s: %w", digest, err)
	}
	return decode[Version](data)
}

// CreateRecording stores a key's first version, or returns ErrExists.
func (s *Store) CreateRecording(ctx context.Context, first Current) error {
	_, err := create(ctx, s.recordings, first.Key, first)
	return err
}

// Recording returns a key's current version, or ErrNotFound.
func (s *Store) Recording(ctx context.Context, key string) (Current, error) {
	current, _, err := get[Current](ctx, s.recordings, key)
	return current, err
}

// ReplaceRecording puts next in the place of a version, or returns ErrChanged. Doing so again is harmless.
func (s *Store) ReplaceRecording(ctx context.Context, version string, next Current) error {
	current, revision, err := get[Current](ctx, s.recordings, next.Key)
	switch {
	case errors.Is(err, ErrNotFound), err == nil && current.Version != version && current.Version != next.Version:
		return ErrChanged
	case err != nil || current.Version == next.Version:
		return err
	}
	data, err := encode(next)
	if err == nil {
		_, err = s.recordings.Update(ctx, next.Key, data, revision)
	}
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
		return ErrChanged
	}
	return err
}

// DeleteRecording forgets a key. Its versions stay, for the tasks that name them.
func (s *Store) DeleteRecording(ctx context.Context, key string) error {
	return s.recordings.Purge(ctx, key)
}

// Recordings returns every key's current version, the oldest first.
func (s *Store) Recordings(ctx context.Context) (all []Current, err error) {
	err = scan(ctx, s.recordings, jetstream.AllKeys, func(current Current, _ uint64) { all = append(all, current) })
	return all, err
}
