package redact

import (
	"encoding/json"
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

		masked := Redactor{}.With(map[string]string{"a": short, "b": long}, []byte("salt")).Screen(screen)
		stored, _ := json.Marshal(masked.Elements)
		if strings.Contains(string(stored), short) || strings.Contains(strings.ToUpper(string(stored)), "XQ") || masked.Fingerprint == screen.Fingerprint {
			t.Fatalf("%q became %s, %s", shown, stored, masked.Fingerprint)
		}
		if screen.Elements[0].Text != shown {
			t.Fatal("the driver's own screen was changed")
		}
	})
}
