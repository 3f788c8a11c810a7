// Package keystroke checks and cuts up text that a phone is to type.
package keystroke

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// FirstUntypable returns the place, from 1, of the first control character or byte that
// is not UTF-8, or 0. An error names a character by its place, since the text may be a secret.
func FirstUntypable(text string) int {
	place := 0
	for i, r := range text {
		place++
		if (unicode.IsControl(r) && r != '\n' && r != '\t') || (r == utf8.RuneError && !strings.HasPrefix(text[i:], "\ufffd")) {
			return place
		}
	}
	return 0
}

// Split cuts text into newlines, tabs, and pieces of at most size bytes
// between them. No piece holds the two characters of trap side by side.
func Split(text string, size int, trap string) (pieces []string) {
	for text != "" {
		end := min(len(text), size)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end--
		}
		if i := strings.IndexAny(text[:end], "\n\t"); i >= 0 {
			end = max(i, 1)
		}
		if i := strings.Index(text[:end], trap); trap != "" && i >= 0 {
			end = i + 1
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return pieces
}
