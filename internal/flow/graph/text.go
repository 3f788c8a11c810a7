package graph

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// The sizes of text, in pixels.
const (
	titleSize  = 13.0
	detailSize = 11.0
	lineHeight = 15.0
	padding    = 12.0
	widestText = 230.0
	boldWidth  = 1.1 // of the regular width
)

// plain keeps a user's text to one line of characters that XML allows, and from reordering what is around it.
func plain(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == 0xFFFE || r == 0xFFFF
	}), " ")
}

// ems errs on the wide side, as the viewer chooses the font.
func ems(r rune) float64 {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth, strings.ContainsRune("MWmw@%…", r), unicode.Is(unicode.So, r):
		return 1
	case strings.ContainsRune(" iljtfrI.,:;!|'\"()[]/-", r):
		return 0.38
	case unicode.IsUpper(r), unicode.IsSymbol(r):
		return 0.74
	}
	return 0.63
}

func textWidth(text string, size float64) (total float64) {
	for _, r := range text {
		total += ems(r) * size
	}
	return total
}

// clipped cuts plain text to what a box has room for.
func clipped(text string, size float64) string {
	text = plain(text)
	used := 0.0
	for at, r := range text {
		if used += ems(r) * size; used > widestText {
			return text[:at] + "…"
		}
	}
	return text
}

func (b *box) size() (width, height float64) {
	width = textWidth(b.title, titleSize*boldWidth)
	for _, line := range b.details {
		width = max(width, textWidth(line, detailSize))
	}
	if b.shape == noteShape {
		return width + 2*padding, 26
	}
	return max(width, 80) + 2*padding, lineHeight*float64(len(b.details)+1) + 16
}

func (a *arrow) size() (width, height float64) {
	if a.label == "" {
		return 0, 0
	}
	return textWidth(a.label, detailSize) + 8, lineHeight + 1
}
