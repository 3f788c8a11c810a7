package store

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/phonefleet/phonefleet/internal/task"
)

// PutArtifact stores bytes and returns their reference. Every call makes a new
// one, so a late repeat of an activity cannot change what a workflow refers to.
func (s *Store) PutArtifact(ctx context.Context, call task.Call, kind string, data []byte) (string, error) {
	ref := fmt.Sprintf("%s/%d/%d/%s-%.8s", call.Task, call.Attempt, call.Step, kind, rand.Text())
	_, err := s.artifacts.PutBytes(ctx, ref, data)
	return ref, err
}

// Artifact returns what PutArtifact stored.
func (s *Store) Artifact(ctx context.Context, ref string) ([]byte, error) {
	// The object store makes a consumer for each read, and a step's Decide makes three reads.
	if s.rawArtifacts.Stream != nil {
		info, err := s.artifacts.GetInfo(ctx, ref)
		if err != nil {
			return nil, err
		}
		if info.Chunks == 1 {
			only, err := s.rawArtifacts.GetLastMsgForSubject(ctx, s.rawArtifacts.chunks(info.NUID))
			if err != nil {
				return nil, err
			}
			return only.Data, nil
		}
	}
	return s.artifacts.GetBytes(ctx, ref)
}

// PutValue stores a value as an artifact.
func PutValue[T any](ctx context.Context, s *Store, call task.Call, kind string, value T) (string, error) {
	data, err := encode(value)
	if err != nil {
		return "", err
	}
	return s.PutArtifact(ctx, call, kind, data)
}

// Value returns what PutValue stored, or the zero value for an empty reference.
func Value[T any](ctx context.Context, s *Store, ref string) (value T, err error) {
	if ref == "" {
		return value, nil
	}
	data, err := s.Artifact(ctx, ref)
	if err != nil {
		return value, fmt.Errorf("reading %s: %w", ref, err)
	}
	return decode[T](data)
}
