package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// PutBundle stores a flow's text, and returns its digest.
func (s *Store) PutBundle(ctx context.Context, bundle flow.Bundle) (string, error) {
	data, err := encode(bundle)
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
	data, err := s.artifacts.GetBytes(ctx, fileName(digest))
	if err != nil {
		return flow.Bundle{}, fmt.Errorf("reading the flow %s: %w", digest, err)
	}
	return decode[flow.Bundle](data)
}
