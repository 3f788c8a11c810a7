package apps_test

import (
	"image"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func TestNoteKeepsAnyTextThroughEditAndDelete(t *testing.T) {
	const title, body = "Settings", "-\"$(x)\" `y` %s\t你好 👩‍👩‍👧 שלום"
	onEveryPhone(t, func(p person) {
		expect := func(want ...handset.Note) {
			p.Helper()
			if got := p.State().Notes; !slices.Equal(got, want) {
				p.Fatalf("notes %q, want %q", got, want)
			}
		}
		p.tap(p.say("Notes", "备忘录"), "new_note", "save", "new_note")
		p.fill("note_title", title)
		p.press(handset.KeyTab)
		p.must(p.Type(p.Context(), body))
		p.tap("save")
		expect(handset.Note{}, handset.Note{Title: title, Body: body})

		p.tap(title, "note_body")
		p.press(handset.KeyEnter)
		p.must(p.Type(p.Context(), "more😀"))
		p.press(handset.KeyDelete)
		p.tap("save", title)
		p.fill("note_title", " never saved")
		p.press(handset.KeyBack)
		p.tap(p.say("Untitled", "无标题"), "delete", p.say("Delete", "删除"))
		expect(handset.Note{Title: title, Body: body + "\nmore"})

		p.must(p.ClearData(p.Context(), apps.NotesID))
		expect()
	})
}

func TestAppMissesWhatWasTypedTooFast(t *testing.T) {
	p := pickUp(t, handset.Android, "")
	p.tap("Notes", "new_note", "note_title")
	p.must(p.TypeUnheard(t.Context(), "你好 world", 2))
	p.must(p.SetText(t.Context(), "note_body", "old"))
	p.must(p.SetText(t.Context(), "", "new"))
	shown := p.State().Fields["note_title"]
	p.tap("save")
	if got := p.State().Notes[0]; shown != "你好 world" || got != (handset.Note{Title: "你好", Body: "new"}) {
		t.Errorf("showed %q and saved %q", shown, got)
	}
}

// A panic anywhere in an app would take a whole rack down.
func TestRandomUseNeverPanics(t *testing.T) {
	keys := []handset.Key{handset.KeyBack, handset.KeyHome, handset.KeyEnter, handset.KeyTab, handset.KeyDelete, handset.KeySelectAll, handset.KeyEscape}
	onEveryPhone(t, func(p person) {
		random, ctx := rand.New(rand.NewPCG(1, 2)), p.Context()
		ids := p.State().Installed
		for step := range 4000 {
			screen, id := p.Screen(), ids[random.IntN(len(ids))]
			at := image.Pt(random.IntN(1080), random.IntN(2400))
			to := at
			switch roll := random.IntN(100); {
			case roll < 8:
				_ = p.Press(ctx, keys[random.IntN(len(keys))])
			case roll < 12:
				_ = p.SetText(ctx, "username", "ada")
				_ = p.SetText(ctx, "password", apps.ShopPassword)
				_ = p.Type(ctx, []string{"", "e"}[roll%2])
			case roll == 12:
				_ = p.Crash(id, []handset.CrashKind{handset.ANR, handset.Exception}[step%2], "random")
			case roll == 13:
				_ = p.OpenLink(ctx, []string{"shop://basket", "shop://product/3"}[step%2])
			case roll == 14 && step%4 == 0:
				_ = p.Uninstall(ctx, id)
				_ = p.Install(ctx, handset.Package{ID: id})
			case roll < 20:
				to = image.Pt(random.IntN(1080), random.IntN(2400))
			case screen.Dialog != nil:
				at = centre([]handset.Widget{screen.Dialog.Cancel, screen.Dialog.Confirm}[roll%2].Bounds)
				to = at
			case len(screen.Items) > 0:
				at = centre(screen.Items[random.IntN(len(screen.Items))].Bounds)
				to = at
			}
			p.must(p.Touch(ctx, at, to, 0))
			if step%1000 == 999 {
				p.must(p.Screen().WritePNG(io.Discard))
			}
		}
	})
}
