package service

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/notes"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func (s *Service) book() notes.Book { return notes.Book{Shelf: s.Tasks.Store.Shelf()} }

// Notes lists the workspace, the latest changed first.
func (s *Service) Notes(ctx context.Context) ([]notes.Note, error) { return s.book().List(ctx) }

// Note returns one note of the workspace, and its content.
func (s *Service) Note(ctx context.Context, id string) (notes.Note, []byte, error) {
	note, err := s.book().Get(ctx, id)
	if err != nil {
		return note, nil, noteRefusal(id, err)
	}
	content, err := s.book().Content(ctx, note)
	return note, content, err
}

// SaveNote writes a new note, or with an ID changes one that was last Updated at seen.
func (s *Service) SaveNote(ctx context.Context, draft notes.Draft, seen time.Time) (notes.Note, error) {
	if draft.Name = strings.TrimSpace(draft.Name); draft.ID == "" && draft.Name == "" {
		return notes.Note{}, wire.Invalid("the note has no name; give it one")
	}
	if draft.ID != "" {
		stored, err := s.book().Get(ctx, draft.ID)
		if err != nil {
			return stored, noteRefusal(draft.ID, err)
		}
		if !stored.Updated.Equal(seen) {
			return stored, wire.Conflict("the note was changed since you opened it; copy your text, and open the note again")
		}
	} else {
		draft.Mode = notes.KeepBoth
	}
	saved, err := s.book().Save(ctx, draft)
	if err != nil {
		return saved, wire.Invalid("the note was not saved: %v", err)
	}
	access.Note(ctx, saved.ID)
	return saved, nil
}

// DeleteNote needs an admin, as the node that deletes a note does.
func (s *Service) DeleteNote(ctx context.Context, id string) error {
	if err := access.Require(ctx, access.Admin, "delete a note"); err != nil {
		return err
	}
	_, err := s.book().Delete(ctx, id)
	return noteRefusal(id, err)
}

func noteRefusal(id string, err error) error {
	if errors.Is(err, notes.ErrNotFound) {
		return wire.NotFound("the workspace has no note %.40q; it may have been deleted", id)
	}
	return err
}
