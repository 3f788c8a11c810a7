package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// ErrNoBundle means that a digest is not that of a flow.
var ErrNoBundle = errors.New("no flow has this digest")

// maxBundleBytes leaves room for JSON's longest escapes.
const maxBundleBytes = 7 * flow.MaxBundleBytes

// PutBundle stores a flow's text, and returns its digest.
func (s *Store) PutBundle(ctx context.Context, bundle flow.Bundle) (string, error) {
	return putByDigest(ctx, s, bundle)
}

func putByDigest[T any](ctx context.Context, s *Store, value T) (string, error) {
	data, err := encode(value)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(data)
	digest := hex.EncodeToString(sum[:])
	if has, err := s.HasFile(ctx, digest); has || err != nil {
		return digest, err
	}
	return digest, s.PutFile(ctx, digest, bytes.NewReader(data))
}

// Bundle returns what PutBundle stored.
func (s *Store) Bundle(ctx context.Context, digest string) (flow.Bundle, error) {
	// An uploaded file has a digest too, and may be gigabytes long.
	if info, err := s.useFile(ctx, digest); errors.Is(err, jetstream.ErrObjectNotFound) || err == nil && info.Size > maxBundleBytes {
		return flow.Bundle{}, fmt.Errorf("%w: %s", ErrNoBundle, digest)
	}
	data, err := s.artifacts.GetBytes(ctx, fileName(digest))
	if err != nil {
		return flow.Bundle{}, fmt.Errorf("reading the flow %s: %w", digest, err)
	}
	bundle, err := decode[flow.Bundle](data)
	if err != nil {
		err = fmt.Errorf("%w: %s: %w", ErrNoBundle, digest, err)
	}
	return bundle, err
}
