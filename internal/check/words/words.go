// Package words finds whole words in screen text, also in scripts that are
// written without spaces.
package words

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Fold removes differences that a reader does not see as such: letter case,
// runs of space, invisible marks, and typographic or full-width variants.
func Fold(text string) string {
	return strings.Join(strings.Fields(strings.Map(foldRune, text)), " ")
}

func foldRune(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
	case r >= '‐' && r <= '–', r == '−':
		return '-'
	case r == '‘', r == '’':
		return '\''
	case r == '“', r == '”':
		return '"'
	case r >= '！' && r <= '～':
		r -= '！' - '!'
	case unicode.Is(unicode.Cf, r):
		return -1
	}
	return unicode.ToLower(r)
}

// Contains reports whether phrase appears in text as whole words, in any case.
func Contains(text, phrase string) bool { return ContainsFolded(Fold(text), Fold(phrase)) }

// ContainsFolded is Contains for strings that have been through Fold.
func ContainsFolded(text, phrase string) bool { return find(text, phrase, false) }

// States is Contains for a phrase that is to prove something: it leaves no sign
// behind, so "5 items" is not in "-5 items" or "3-5 items", nor "A" in "A+".
func States(text, phrase string) bool { return find(Fold(text), Fold(phrase), true) }

func find(text, phrase string, keepSigns bool) bool {
	if phrase == "" {
		return false
	}
	for from := 0; ; {
		offset := strings.Index(text[from:], phrase)
		if offset < 0 {
			return false
		}
		start := from + offset
		if isBoundary(text, start) && isBoundary(text, start+len(phrase)) && (!keepSigns || !cutsSign(text, start, start+len(phrase))) {
			return true
		}
		from = start + 1
	}
}

var (
	amount = regexp.MustCompile(`^-?\p{Sc}?\d`)
	// A hyphen after a letter joins words, as in "COVID-19".
	minusAtEnd   = regexp.MustCompile(`(^|[^\p{Latin}\p{Cyrillic}\p{Greek}-])-\p{Sc}?$`)
	trailingSign = regexp.MustCompile(`^[+-]+($|[\s.,;)])`)
)

func cutsSign(text string, start, end int) bool {
	before, phrase := text[:start], text[start:end]
	if previous, _ := utf8.DecodeLastRuneInString(before); amount.MatchString(phrase) && (minusAtEnd.MatchString(before) || phrase[0] == '-' && joins(previous)) {
		return true
	}
	last, _ := utf8.DecodeLastRuneInString(phrase)
	return (joins(last) || last == '+') && trailingSign.MatchString(text[end:])
}

// Split returns the folded words of text. Each character of a script without
// spaces is a word, and a number keeps its separators.
func Split(text string) []string {
	text = Fold(text)
	var found []string
	start := 0
	for at, r := range text {
		end := at + utf8.RuneLen(r)
		if !isBoundary(text, end) {
			continue
		}
		if joins(r) || Unspaced(r) {
			found = append(found, text[start:end])
		}
		start = end
	}
	return found
}

// Unspaced reports whether r belongs to a script that puts no space between words.
func Unspaced(r rune) bool {
	return r >= 0x0E00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

func isBoundary(text string, at int) bool {
	if at <= 0 || at >= len(text) {
		return true
	}
	if isNumberSeparator(text, at) || isNumberSeparator(text, at-1) {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return !joins(before) || !joins(after)
}

// isNumberSeparator keeps "5 items" from being found in "1.5 items".
func isNumberSeparator(text string, at int) bool {
	return at > 0 && at+1 < len(text) && (text[at] == '.' || text[at] == ',') &&
		unicode.IsDigit(rune(text[at-1])) && unicode.IsDigit(rune(text[at+1]))
}

func joins(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !Unspaced(r)
}
