package redact

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/seeded"
)

func TestNoPartOfAScreenKeepsASecret(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		short := rapid.StringMatching(`[7-9]{4,6}`).Draw(t, "secret")
		long := short + "XQ"
		around := rapid.StringMatching(`[a-f |]{0,5}`)
		shown := around.Draw(t, "before") + rapid.SampledFrom([]string{short, long, strings.ToLower(long)}).Draw(t, "shown") + around.Draw(t, "after")
		screen := adapters.Screen{Fingerprint: "guessable", Elements: []adapters.Element{{Label: shown, Text: shown, Description: shown, Hint: shown}}}

		masked := New(map[string]string{"a": short, "b": long}, nil, []byte("salt")).Screen(screen)
		stored, _ := json.Marshal(masked.Elements)
		if strings.Contains(string(stored), short) || strings.Contains(strings.ToUpper(string(stored)), "XQ") || masked.Fingerprint == screen.Fingerprint {
			t.Fatalf("%q became %s, %s", shown, stored, masked.Fingerprint)
		}
		if screen.Elements[0].Text != shown {
			t.Fatal("the driver's own screen was changed")
		}
	})
}

func TestOnlyTheTasksOwnWholeSecretGetsItsName(t *testing.T) {
	r := New(map[string]string{"token": "own-0123456789-abcdefgh"}, []string{"left-by-another-task"}, nil)
	for shown, want := range map[string]string{
		"own-0123456789-abcdefgh": "‹secret:token›", "own-0123456789-a": partMask, "left-by-another-task": earlierMask, "own": "own",
	} {
		if got := r.Text(shown); got != want {
			t.Errorf("%q reads %q, want %q", shown, got, want)
		}
	}
}

func TestPageBehindADialogIsBlanked(t *testing.T) {
	white := image.NewRGBA(image.Rect(0, 0, 100, 200))
	draw.Draw(white, white.Rect, image.White, image.Point{}, draw.Src)
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, white)
	whole, button := adapters.Rect{Right: 100, Bottom: 200}, adapters.Element{Label: "Delete", Bounds: adapters.Rect{Left: 40, Top: 90, Right: 60, Bottom: 110}}
	for name, screen := range map[string]adapters.Screen{
		"dialog": {Dialog: adapters.AlertDialog, Bounds: whole, Elements: []adapters.Element{{Label: "scrim", Bounds: whole}, button}},
		"menu":   {Bounds: button.Bounds, Elements: []adapters.Element{button}},
	} {
		blanked, err := New(map[string]string{"a": "secret"}, nil, nil).Image(encoded.Bytes(), screen)
		if err != nil {
			t.Fatal(err)
		}
		picture, _ := png.Decode(bytes.NewReader(blanked))
		if behind, inside := color.GrayModel.Convert(picture.At(10, 10)), color.GrayModel.Convert(picture.At(50, 100)); behind != (color.Gray{}) || inside != (color.Gray{Y: 255}) {
			t.Errorf("%s: behind it is %v, inside it %v", name, behind, inside)
		}
	}
}
