package devicepool

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/seeded"
)

var selectable = []Phone{
	{ID: "a", Serial: "10.0.0.1:5555", Model: "Pixel 8", OS: "14", API: 34, Labels: map[string]string{"pool": "nightly"}, Capabilities: []adapters.Capability{"tap", "unicode"}},
	{ID: "b", Model: "Pixel 3a (XL)", OS: "8.1.0", API: 27, Capabilities: []adapters.Capability{"tap"}},
	{ID: "c", Model: "SM-G991B", OS: "14.1", API: 30, Labels: map[string]string{"pool": "pr"}, Battery: new(15)},
}

func TestSelector(t *testing.T) {
	for written, want := range map[string]string{
		"model=pixel*": "ab", "MODEL=Pixel ?": "a", "model=Pixel": "", "model=Pixel 3a (XL)": "b", "model=!Pixel*": "c",
		"model=Pixel*, !*XL*": "a", "id=a,c": "ac", "api=30..": "ac", "api=..30": "bc", "api=28..33": "c", "os=..14": "abc", "os=9..": "ac",
		"pool=nightly": "a", "pool=!nightly": "bc", "pool=*": "ac", "battery=..20": "c", "device=10.0.0.1:5555": "a", "device=*": "",
		"can=tap": "ab", "can=tap,unicode": "a", "can=tap,!unicode": "b",
	} {
		key, value, _ := strings.Cut(written, "=")
		phones, err := Selector{key: value}.Filter(selectable)
		got := ""
		for _, phone := range phones {
			got += phone.ID
		}
		if err != nil || got != want {
			t.Errorf("%s picks %q, %v; want %q", written, got, err, want)
		}
	}
}

func TestBadSelectorSaysWhy(t *testing.T) {
	for written, want := range map[string]string{
		"modle=x": "unknown selector key", "model=": "empty", "model=a,,b": "empty", "model=!": "empty",
		"api=..": "not a range", "api=33..30": "not a range", "api=a..b": "not a range",
	} {
		key, value, _ := strings.Cut(written, "=")
		if _, err := (Selector{key: value}).Filter(selectable); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", written, err, want)
		}
	}
}

func TestRangeAndItsNegationSplitThePhones(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		api, low := rapid.IntRange(1, 120).Draw(t, "api"), rapid.IntRange(1, 120).Draw(t, "low")
		high := rapid.IntRange(low, 120).Draw(t, "high")
		inside, _ := Selector{"api": fmt.Sprintf("%d..%d", low, high)}.Filter([]Phone{{API: api}})
		outside, _ := Selector{"api": fmt.Sprintf("!%d..%d", low, high)}.Filter([]Phone{{API: api}})
		if (len(inside) == 1) != (low <= api && api <= high) || len(inside)+len(outside) != 1 {
			t.Fatalf("inside %v, outside %v", inside, outside)
		}
	})
}
