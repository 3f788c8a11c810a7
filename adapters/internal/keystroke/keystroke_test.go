package keystroke

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzSplit(f *testing.F) {
	f.Add("a%s\n中文😀\t%%s")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		pieces := Split(text, 5, "%s")
		if strings.Join(pieces, "") != text || slices.ContainsFunc(pieces, func(piece string) bool { return !utf8.ValidString(piece) || strings.Contains(piece, "%s") }) {
			t.Errorf("pieces = %q", pieces)
		}
	})
}
