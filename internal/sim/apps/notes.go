package apps

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const maxNotes = 200

// newNotes returns an app that keeps any text exactly as it was typed.
func newNotes(spec handset.Spec) *handset.App {
	return &handset.App{
		ID: NotesID, Label: spec.Say("Notes", "备忘录"), Version: 1, Removable: true, Start: "list",
		Pages: map[string]func(*handset.Session) handset.Page{"list": noteList, "editor": noteEditor},
	}
}

func noteList(s *handset.Session) handset.Page {
	say, notes := s.Spec().Say, s.Data().Notes
	create := button("new_note", say("New note", "新建备忘录"), func() { s.Open("editor") })
	create.Disabled = len(notes) >= maxNotes
	list := rows{create}
	for i, note := range notes {
		firstLine, _, _ := strings.Cut(note.Body, "\n")
		open := func() { s.OpenWith("editor", strconv.Itoa(i)) }
		list = append(list, handset.Row{ID: "note", Title: cmp.Or(note.Title, say("Untitled", "无标题")), Summary: firstLine, OnTap: open})
	}
	if len(notes) == 0 {
		list = append(list, text("empty", say("No notes yet", "还没有备忘录")))
	}
	return form(say("Notes", "备忘录"), list...)
}

// noteEditor edits the note whose index it was opened with, or else a new one.
func noteEditor(s *handset.Session) handset.Page {
	say, data := s.Spec().Say, s.Data()
	i, err := strconv.Atoi(s.Arg())
	exists := err == nil
	var note handset.Note
	if exists {
		note = data.Notes[i]
	}
	page := form(say("Edit note", "编辑备忘录"),
		handset.Row{ID: "note_title", Kind: handset.TextField, Title: say("Title", "标题"), Text: note.Title},
		handset.Row{ID: "note_body", Kind: handset.TextField, Title: say("Text", "内容"), Text: note.Body, Multiline: true},
		button("save", say("Save", "保存"), func() {
			edited := handset.Note{Title: s.FieldText("note_title"), Body: s.FieldText("note_body")}
			if exists {
				data.Notes[i] = edited
			} else {
				data.Notes = append(data.Notes, edited)
			}
			s.Close()
		}))
	if exists {
		confirm := handset.Dialog{
			Title: say("Delete this note?", "删除这条备忘录？"), Message: say("You can’t undo this action.", "此操作无法撤销。"),
			Confirm: say("Delete", "删除"),
			OnConfirm: func(string) {
				data.Notes = slices.Delete(data.Notes, i, i+1)
				s.Close()
			},
		}
		page.Rows = append(page.Rows, button("delete", say("Delete", "删除"), func() { s.Show(confirm) }))
	}
	return page
}
