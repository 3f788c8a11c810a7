package ocr

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check/words"
)

// minConfidence, out of 100, keeps icons from being read as letters.
const minConfidence = 50

// A span is a word, or the words of one line.
type span struct {
	line       string // tesseract's page, block, paragraph and line
	text       string
	area       image.Rectangle
	confidence float64 // summed over the words
	words      int
}

func elementsOf(table string) []adapters.Element {
	var lines []span
	for row := range strings.Lines(table) {
		word, ok := wordOf(row)
		switch {
		case !ok:
		case len(lines) > 0 && lines[len(lines)-1].continuesWith(word):
			lines[len(lines)-1].add(word)
		default:
			lines = append(lines, word)
		}
	}
	lines = slices.DeleteFunc(lines, func(line span) bool { return line.isNoise() })
	slices.SortStableFunc(lines, func(a, b span) int {
		return cmp.Or(a.area.Min.Y-b.area.Min.Y, a.area.Min.X-b.area.Min.X)
	})
	elements := make([]adapters.Element, len(lines))
	for i, line := range lines {
		elements[i] = adapters.Element{
			Path: "0." + strconv.Itoa(i), Role: adapters.RoleButton, Label: line.text, Text: line.text, Clickable: true,
			Bounds: adapters.Rect{Left: line.area.Min.X, Top: line.area.Min.Y, Right: line.area.Max.X, Bottom: line.area.Max.Y},
		}
	}
	return elements
}

// wordOf reads a row of: level, page, block, paragraph, line, word, left, top, width, height, confidence, text.
func wordOf(row string) (word span, ok bool) {
	columns := strings.Split(row, "\t")
	if len(columns) != 12 || columns[0] != "5" {
		return span{}, false
	}
	word = span{line: strings.Join(columns[1:5], "."), text: strings.TrimSpace(columns[11]), words: 1}
	var left, top, width, height int
	_, err := fmt.Sscan(strings.Join(columns[6:11], " "), &left, &top, &width, &height, &word.confidence)
	word.area = image.Rect(left, top, left+width, top+height)
	return word, err == nil && word.text != "" && !word.area.Empty()
}

// continuesWith is false across a wide gap, so that "Cancel" and "OK" are two buttons.
func (s *span) continuesWith(word span) bool {
	return s.line == word.line && word.area.Min.X-s.area.Max.X < 3*max(s.area.Dy(), word.area.Dy())/2
}

func (s *span) add(word span) {
	last, _ := utf8.DecodeLastRuneInString(s.text)
	first, _ := utf8.DecodeRuneInString(word.text)
	if !words.Unspaced(last) || !words.Unspaced(first) {
		s.text += " "
	}
	s.text += word.text
	s.area = s.area.Union(word.area)
	s.confidence += word.confidence
	s.words++
}

func (s *span) isNoise() bool {
	return s.confidence < minConfidence*float64(s.words) ||
		!strings.ContainsFunc(s.text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}
