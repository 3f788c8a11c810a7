// Package notes keeps the workspace: notes that outlive runs, and that all phones share.
package notes

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// Limits on the workspace.
const (
	MaxBytes      = 8 << 20 // of one note's content
	maxNotes      = 5000
	maxLabelBytes = 1000 // of a name, and of the tags together
)

// The kinds of Note.
const (
	Text  = "text"
	JSON  = "json"
	Image = "image"
)

const (
	format = 1
	// Content is kept apart, so that a listing does not read it. The note's format covers both.
	notePrefix, contentPrefix = "notes/index/", "notes/content/"
)

// ErrNotFound means that the workspace has no such note.
var ErrNotFound = errors.New("the workspace has no such note")

// A Note describes some content.
type Note struct {
	Format  int       `json:"format"`
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Kind    string    `json:"kind"`
	Tags    []string  `json:"tags"`
	Size    int       `json:"size"`
	Updated time.Time `json:"updated"`
}

// Path is the name of the note's content on the shelf.
func (n Note) Path() string { return contentPrefix + n.ID }

// IDOf gives the id of the note with a name, so that hosts which create it at once create the same one.
func IDOf(name string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))) }

// A Book is the notes on a shelf.
type Book struct{ Shelf flow.Shelf }

// writing orders the changes of one process. A Shelf cannot order those of several.
var writing sync.Mutex

// Get returns a note's description.
func (b Book) Get(ctx context.Context, id string) (note Note, err error) {
	stored, err := b.Shelf.Get(ctx, notePrefix+id)
	if err != nil {
		return note, err
	}
	if stored == nil {
		return note, ErrNotFound
	}
	if err := json.Unmarshal(stored, &note); err != nil || note.Format != format {
		return Note{}, fmt.Errorf("the note %.40q is damaged, or in a newer format: upgrade this host", id)
	}
	return note, nil
}

// Content returns a note's content.
func (b Book) Content(ctx context.Context, note Note) ([]byte, error) {
	return b.Shelf.Get(ctx, note.Path())
}

// List returns all notes, the latest changed first.
func (b Book) List(ctx context.Context) (all []Note, err error) {
	names, err := b.Shelf.Names(ctx, notePrefix)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if note, err := b.Get(ctx, strings.TrimPrefix(name, notePrefix)); err == nil {
			all = append(all, note)
		} else if !errors.Is(err, ErrNotFound) { // else it was deleted meanwhile
			return nil, err
		}
	}
	slices.SortStableFunc(all, func(a, b Note) int { return b.Updated.Compare(a.Updated) })
	return all, nil
}

// Search returns the latest note whose name, tags or text contain query, in any case.
func (b Book) Search(ctx context.Context, query string) (Note, error) {
	all, err := b.List(ctx)
	if err != nil {
		return Note{}, err
	}
	query = strings.ToLower(query)
	for _, note := range all {
		if strings.Contains(strings.ToLower(note.Name+"\n"+strings.Join(note.Tags, "\n")), query) {
			return note, nil
		}
		if note.Kind == Image {
			continue
		}
		if content, err := b.Content(ctx, note); err != nil || bytes.Contains(bytes.ToLower(content), []byte(query)) {
			return note, err
		}
	}
	return Note{}, ErrNotFound
}

// A Mode says what a Draft does to a note that is there.
type Mode int

// The modes.
const (
	Replace Mode = iota
	Append
	KeepBoth // the new note is named "name (2)"
)

// A Draft is a note to save. With an ID it changes that note. A Kind or Tags that it lacks stay as they were.
type Draft struct {
	ID, Name, Kind string
	Tags           []string
	Content        []byte
	Mode           Mode
}

// Save stores a draft.
func (b Book) Save(ctx context.Context, draft Draft) (Note, error) {
	writing.Lock()
	defer writing.Unlock()
	if len(draft.Name) > maxLabelBytes || len(strings.Join(draft.Tags, ",")) > maxLabelBytes {
		return Note{}, fmt.Errorf("a note's name, and its tags, may have %d bytes: shorten them", maxLabelBytes)
	}
	note, err := b.Get(ctx, cmp.Or(draft.ID, IDOf(draft.Name)))
	name := draft.Name
	for n := 2; err == nil && draft.Mode == KeepBoth && draft.ID == ""; n++ {
		name = fmt.Sprintf("%s (%d)", draft.Name, n)
		note, err = b.Get(ctx, IDOf(name))
	}
	switch {
	case errors.Is(err, ErrNotFound) && draft.ID == "":
		note, err = Note{Format: format, ID: IDOf(name), Name: name, Kind: Text, Tags: []string{}}, b.checkRoom(ctx)
	case err == nil && draft.Mode == Append && (note.Kind == Image || draft.Kind == Image):
		err = errors.New("an image cannot be appended, or appended to: write a new note")
	case err == nil && draft.Mode == Append:
		var earlier []byte
		earlier, err = b.Content(ctx, note)
		draft.Content = append(earlier, draft.Content...)
	}
	if err == nil && len(draft.Content) > MaxBytes {
		err = fmt.Errorf("a note may hold %d MiB: write another", MaxBytes>>20)
	}
	if err != nil {
		return Note{}, err
	}
	if note.Kind, note.Size, note.Updated = cmp.Or(draft.Kind, note.Kind), len(draft.Content), time.Now().UTC(); len(draft.Tags) > 0 {
		note.Tags = draft.Tags
	}
	encoded, err := json.Marshal(note)
	if err == nil {
		err = b.Shelf.Put(ctx, note.Path(), draft.Content)
	}
	if err == nil {
		err = b.Shelf.Put(ctx, notePrefix+note.ID, encoded)
	}
	return note, err
}

func (b Book) checkRoom(ctx context.Context) error {
	names, err := b.Shelf.Names(ctx, notePrefix)
	if len(names) >= maxNotes {
		return fmt.Errorf("the workspace may hold %d notes: delete some", maxNotes)
	}
	return err
}

// Delete removes a note, and returns what it was.
func (b Book) Delete(ctx context.Context, id string) (Note, error) {
	writing.Lock()
	defer writing.Unlock()
	note, err := b.Get(ctx, id)
	if err == nil {
		err = b.Shelf.Delete(ctx, notePrefix+id)
	}
	if err == nil {
		err = b.Shelf.Delete(ctx, note.Path())
	}
	return note, err
}
