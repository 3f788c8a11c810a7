package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"

	"github.com/nats-io/nats.go/jetstream"
)

// ErrWrongDigest means that an upload is not the file that it was said to be.
var ErrWrongDigest = errors.New("the content does not have that SHA-256 digest")

func fileName(digest string) string { return "files/" + digest }

// HasFile reports whether a file with this SHA-256 digest was uploaded.
func (s *Store) HasFile(ctx context.Context, digest string) (bool, error) {
	_, err := s.useFile(ctx, digest)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return false, nil
	}
	return err == nil, err
}

// PutFile stores an upload whole, or not at all.
func (s *Store) PutFile(ctx context.Context, digest string, content io.Reader) error {
	// If ctx ended with the upload, the client could not take back the chunks that it has stored.
	_, err := s.artifacts.Put(context.WithoutCancel(ctx), jetstream.ObjectMeta{Name: fileName(digest)}, &verifier{content: content, sum: sha256.New(), digest: digest})
	return err
}

// CopyFile writes an uploaded file to a path on this machine.
func (s *Store) CopyFile(ctx context.Context, digest, path string) error {
	return s.artifacts.GetFile(ctx, fileName(digest), path)
}

// A verifier fails in place of ending, if what it read has another digest.
type verifier struct {
	content io.Reader
	sum     hash.Hash
	digest  string
}

func (v *verifier) Read(buffer []byte) (int, error) {
	// The store syncs each read as a message of its own, so fill the buffer.
	n, err := io.ReadFull(v.content, buffer)
	v.sum.Write(buffer[:n])
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		if err = io.EOF; hex.EncodeToString(v.sum.Sum(nil)) != v.digest {
			err = ErrWrongDigest
		}
	}
	return n, err
}
