package service

import (
	"context"
	"errors"
	"io"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// CheckFile refuses a digest whose file has not been uploaded.
func (s *Service) CheckFile(ctx context.Context, digest string) error {
	has, err := s.Tasks.Store.HasFile(ctx, digest)
	if err == nil && !has {
		return wire.NotFound("no file has the digest %s; upload it with PUT /v1/files/%s", digest, digest)
	}
	return err
}

// PutFile stores an upload under its SHA-256 digest.
func (s *Service) PutFile(ctx context.Context, digest string, content io.Reader) error {
	if s.CheckFile(ctx, digest) == nil { // replacing it would break a host that is reading it
		_, err := io.Copy(io.Discard, io.LimitReader(content, task.MaxPackageBytes))
		return err
	}
	content = io.LimitReader(content, task.MaxPackageBytes)
	err := s.Tasks.Store.PutFile(ctx, digest, s.Upkeep.Meter(ctx, content))
	if _, noRoom := errors.AsType[*wire.Refusal](err); noRoom {
		_, _ = io.Copy(io.Discard, content) // a client that is still sending would see a broken connection, and not why
	}
	if errors.Is(err, store.ErrWrongDigest) {
		return wire.Invalid("%v; it changed or was cut short on its way, or is larger than 4 GiB. Upload it again", err)
	}
	return err
}
