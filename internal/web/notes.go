package web

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/notes"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	// newNote stands for the id of a note that is not yet saved. Ids are hexadecimal.
	newNote     = "new"
	listedNotes = 500
)

type notesView struct {
	Notes    []notes.Note
	Unlisted int
}

func (d *dashboard) notes(r *http.Request) (page, error) {
	all, err := d.Service.Notes(r.Context())
	wanted := strings.ToLower(field(r, "q"))
	all = slices.DeleteFunc(all, func(n notes.Note) bool {
		return !strings.Contains(strings.ToLower(fmt.Sprintln(n.Name, n.Tags)), wanted)
	})
	return page{Template: "notes", Title: "Notes", Section: "flows", Body: notesView{all[:min(len(all), listedNotes)], max(0, len(all)-listedNotes)}}, err
}

type noteView struct {
	notes.Note
	Content, TagList, Version string
}

func (d *dashboard) note(r *http.Request) (page, error) {
	shown := noteView{Note: notes.Note{ID: newNote, Kind: notes.Text}}
	if id := r.PathValue("id"); id != newNote {
		note, content, err := d.Service.Note(r.Context(), id)
		if err != nil {
			return page{}, err
		}
		shown = noteView{Note: note, TagList: strings.Join(note.Tags, ", "), Version: note.Updated.Format(time.RFC3339Nano)}
		if note.Kind != notes.Image {
			shown.Content = string(content)
		}
	}
	if r.PostForm.Has("content") {
		shown.Name, shown.Content, shown.TagList, shown.Version = cmp.Or(shown.Name, field(r, "name")), text(r, "content"), field(r, "tags"), field(r, "version")
	}
	return page{Template: "note", Title: cmp.Or(shown.Name, "New note"), Section: "flows", Body: shown}, nil
}

func (d *dashboard) noteContent(w http.ResponseWriter, r *http.Request) error {
	_, content, err := d.Service.Note(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	return servePicture(w, content)
}

func (d *dashboard) saveNote(r *http.Request) (string, error) {
	draft := notes.Draft{Name: field(r, "name"), Content: []byte(text(r, "content"))}
	if id := r.PathValue("id"); id != newNote {
		draft.ID = id
	}
	for tag := range strings.SplitSeq(field(r, "tags"), ",") {
		if tag = strings.TrimSpace(tag); tag != "" {
			draft.Tags = append(draft.Tags, tag)
		}
	}
	if field(r, "kind") == notes.JSON && !json.Valid(draft.Content) {
		return "", wire.Invalid("flows read this note as JSON, and the text is not valid JSON; mend it")
	}
	seen, _ := time.Parse(time.RFC3339Nano, field(r, "version")) // a bad one fits no note
	_, err := d.Service.SaveNote(r.Context(), draft, seen)
	return Root + "notes", err
}

func (d *dashboard) deleteNote(r *http.Request) (string, error) {
	return Root + "notes", d.Service.DeleteNote(r.Context(), r.PathValue("id"))
}
