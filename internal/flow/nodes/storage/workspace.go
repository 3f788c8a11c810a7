package storage

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/notes"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var keptByFleet = flow.Standing{Note: "The fleet keeps the notes, and all its phones share them. If two hosts change one note at the same moment, the later change wins."}

var workspaceType = flow.Type{
	Name: "ACTION_WORKSPACE", Category: category, Summary: "Keeps notes that outlive the run: up to 5,000, of 8 MiB each.",
	Params: []flow.Param{
		{Name: "action", Kind: flow.ChoiceParam, Choices: []string{"write", "append", "read", "list", "delete", "search"}, Default: "write", Doc: "What to do."},
		{Name: "name", Doc: "The note."},
		{Name: "id", Doc: "The note, in place of its name."},
		{Name: "content", Doc: "For write and append. An image is given in Base64."},
		{Name: "kind", Kind: flow.ChoiceParam, Default: "text", Doc: "The note's kind. For list, the only kind to show.",
			Choices: []string{"text", "json", "image", "record", "txt", "markdown", "md", "img", "png", "jpg", "jpeg"}},
		{Name: "image_path", Doc: "An image in the phone's shared storage, in place of content."},
		{Name: "tags", Doc: "For write and append, between commas."},
		{Name: "overwrite", Kind: flow.BoolParam, Default: "true", Doc: "If false, a taken name becomes name (2)."},
		{Name: "tag", Doc: "For list: only notes with this tag."},
		{Name: "query", Doc: "For search, which reads the newest note whose name, tags or content contain it."},
		{Name: "limit", Kind: flow.NumberParam, Default: "20", Doc: "For list, from 1 to 200."},
	},
	Result: flow.Output{Name: "workspace_content", Kind: flow.StringKind, Doc: "What read or search found, or what write or append was given. An image is in Base64."},
	Outputs: []flow.Output{
		{Name: "workspace_list", Kind: flow.StringKind, Doc: "For list, unless output_var is given: JSON with id, name, kind, tags, size and updated_at, newest first."},
		{Name: "workspace_count", Kind: flow.IntKind, Doc: "How many notes list or search gave."},
		{Name: "workspace_id", Kind: flow.StringKind, Doc: "The note's id."},
		{Name: "workspace_name", Kind: flow.StringKind, Doc: "Its name."},
		{Name: "workspace_kind", Kind: flow.StringKind, Doc: "Its kind."},
		{Name: "workspace_path", Kind: flow.StringKind, Doc: "Its place in the fleet's store, which is no file on the phone."},
	},
	Success: "workspace_success", Error: "workspace_error", Dangerous: mayDelete, OffPhone: true, Android: keptByFleet, HarmonyOS: keptByFleet,
	Run: func(ctx context.Context, v *flow.Visit) error { return v.Report(runWorkspace(ctx, v)) },
}

// mayDelete also holds for an action that a variable decides.
func mayDelete(node *flow.Node) bool {
	action := strings.ToLower(node.Params.Field("action").Text())
	return strings.Contains(action, "delete") || strings.Contains(action, "${")
}

func runWorkspace(ctx context.Context, v *flow.Visit) (err error) {
	book, action := notes.Book{Shelf: v.Environment().Shelf}, v.Choice("action")
	id, name := strings.TrimSpace(v.Text("id")), strings.TrimSpace(v.Text("name"))
	wanted := cmp.Or(id, name)
	if action == "search" {
		wanted = strings.TrimSpace(v.Text("query"))
	}
	var note notes.Note
	switch {
	case !slices.Contains(v.Type.Param("action").Choices, action):
		return tool.Unknown(v, "action")
	case action == "list":
		return listNotes(ctx, v, book)
	case wanted == "":
		return errors.New("it names no note: give name or id, or for search a query")
	case action == "search":
		if note, err = book.Search(ctx, wanted); err == nil {
			v.Set("workspace_count", flow.Int(1))
		} else {
			v.Set("workspace_count", flow.Int(0))
		}
	case action == "read":
		note, err = book.Get(ctx, cmp.Or(id, notes.IDOf(name)))
	case action == "delete":
		note, err = once(ctx, v, fmt.Sprintf("Delete the note %.80q", wanted), true, func(ctx context.Context, _ adapters.Device) (notes.Note, error) {
			return outline(book.Delete(ctx, cmp.Or(id, notes.IDOf(name))))
		})
	default:
		note, err = saveNote(ctx, v, book, notes.Draft{ID: id, Name: name})
	}
	if err == nil && (action == "read" || action == "search") {
		err = showNote(ctx, v, book, note)
	}
	if err != nil {
		return fmt.Errorf("%s %.80q: %w", action, wanted, err)
	}
	v.Set("workspace_id", flow.String(note.ID))
	v.Set("workspace_name", flow.String(note.Name))
	v.Set("workspace_kind", flow.String(note.Kind))
	v.Set("workspace_path", flow.String(note.Path()))
	return nil
}

// outline drops a note's numbers, in which the journal could mask a PIN and so break the JSON.
func outline(note notes.Note, err error) (notes.Note, error) {
	return notes.Note{ID: note.ID, Name: note.Name, Kind: note.Kind}, err
}

func showNote(ctx context.Context, v *flow.Visit, book notes.Book, note notes.Note) error {
	content, err := book.Content(ctx, note)
	if note.Kind == notes.Image {
		content = base64.StdEncoding.AppendEncode(nil, content)
	}
	if err == nil {
		v.SetResult(flow.String(string(content)))
	}
	return err
}

func kindOf(v *flow.Visit) string {
	switch kind := v.Choice("kind"); kind {
	case "image", "img", "png", "jpg", "jpeg":
		return notes.Image
	case notes.JSON, "record":
		return kind
	}
	return notes.Text
}

func saveNote(ctx context.Context, v *flow.Visit, book notes.Book, draft notes.Draft) (notes.Note, error) {
	content, imagePath := v.Text("content"), pathParam(v, "image_path")
	if draft.Kind = kindOf(v); imagePath != "" {
		draft.Kind = notes.Image
	}
	if v.Choice("action") == "append" {
		if draft.Mode = notes.Append; draft.Kind == notes.Text {
			draft.Kind = ""
		}
	} else if !v.Bool("overwrite") {
		draft.Mode = notes.KeepBoth
	}
	for _, tag := range strings.FieldsFunc(v.Text("tags"), func(r rune) bool { return r == ',' || r == '，' }) {
		if tag = strings.TrimSpace(tag); tag != "" {
			draft.Tags = append(draft.Tags, tag)
		}
	}
	summary := fmt.Sprintf("Save the note %.80q", cmp.Or(draft.ID, draft.Name))
	note, err := change(ctx, v, summary, func(ctx context.Context, disk *phonefiles.Disk) (_ notes.Note, err error) {
		if draft.Content = []byte(content); imagePath != "" {
			draft.Content, err = pullBytes(ctx, disk, imagePath, notes.MaxBytes)
		} else if draft.Kind == notes.Image {
			if draft.Content, err = base64.StdEncoding.DecodeString(content); err != nil || content == "" {
				err = errors.New("an image needs an image_path, or its content in Base64")
			}
		}
		if err != nil {
			return notes.Note{}, err
		}
		return outline(book.Save(ctx, draft))
	})
	if err == nil {
		v.SetResult(flow.String(content))
	}
	return note, err
}

func listNotes(ctx context.Context, v *flow.Visit, book notes.Book) error {
	all, err := book.List(ctx)
	if err != nil {
		return err
	}
	listing, tag, limit := flow.List(), strings.TrimSpace(v.Text("tag")), max(1, min(v.Int("limit"), 200))
	for _, note := range all {
		tagged := tag == "" || slices.ContainsFunc(note.Tags, func(each string) bool { return strings.EqualFold(each, tag) })
		if !tagged || v.Has("kind") && note.Kind != kindOf(v) || len(listing.Items) == limit {
			continue
		}
		tags := flow.List()
		for _, each := range note.Tags {
			tags.Items = append(tags.Items, flow.String(each))
		}
		listing.Items = append(listing.Items, flow.Map(
			flow.Field{Name: "id", Value: flow.String(note.ID)}, flow.Field{Name: "name", Value: flow.String(note.Name)},
			flow.Field{Name: "kind", Value: flow.String(note.Kind)}, flow.Field{Name: "tags", Value: tags},
			flow.Field{Name: "size", Value: flow.Int(note.Size)}, flow.Field{Name: "updated_at", Value: flow.Int(note.Updated.UnixMilli())}))
	}
	v.Set(cmp.Or(v.Text("output_var"), "workspace_list"), flow.String(tool.JSON(listing)))
	v.Set("workspace_count", flow.Int(len(listing.Items)))
	return nil
}
