package flow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A position is a line and a column in characters, both from 1.
type position struct{ line, column int }

func (p position) refuse(format string, args ...any) Finding {
	return Finding{Line: p.line, Column: p.column, Severity: SeverityError, Message: fmt.Sprintf(format, args...)}
}

// A cursor finds positions in a text. Offsets must not fall, so that a whole file costs one pass.
type cursor struct {
	text   []byte
	offset int
	position
}

func newCursor(text []byte) *cursor { return &cursor{text: text, position: position{1, 1}} }

func (c *cursor) seek(offset int) position {
	for _, r := range string(c.text[c.offset:offset]) {
		if c.column++; r == '\n' {
			c.position = position{c.line + 1, 1}
		}
	}
	c.offset = offset
	return c.position
}

var plainLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode returns a file as UTF-8 with plain line ends.
func decode(source []byte) ([]byte, error) {
	if len(source) > MaxFileBytes {
		return nil, position{}.refuse("a flow may have %d MiB; split it, and join the parts with ACTION_CALL_FLOW", MaxFileBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil || !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, position{}.refuse("the file is not UTF-8 text; save it as UTF-8")
	}
	return []byte(plainLineEnds.Replace(string(text))), nil
}

// parseSyntax reads JSON that may have comments and trailing commas.
func parseSyntax(text []byte) (hujson.Value, error) {
	for offset, depth := range depths(text) {
		if depth > MaxNesting { // the parser recurses
			return hujson.Value{}, newCursor(text).seek(offset).refuse("lists and objects may nest %d deep", MaxNesting)
		}
	}
	root, err := hujson.Parse(append(text[:len(text):len(text)], '\n')) // a last comment needs its line end
	if err != nil {
		return root, syntaxError(text, err)
	}
	return root, nil
}

// depths yields the offset of each token that is no comment, and how many brackets are open there. It takes broken text too.
func depths(text []byte) func(yield func(offset, depth int) bool) {
	return func(yield func(offset, depth int) bool) {
		for offset, depth := 0, 0; offset < len(text); offset += tokenLength(text[offset:]) {
			switch text[offset] {
			case '{', '[':
				depth++
			case '}', ']':
				depth--
			case '/', ' ', '\n', '\t':
				continue
			}
			if !yield(offset, depth) {
				return
			}
		}
	}
}

// tokenLength is that of a string or a comment, and otherwise 1.
func tokenLength(text []byte) int {
	end := "\n"
	switch {
	case text[0] == '"':
		for at := 1; at < len(text); at++ {
			switch text[at] {
			case '\\':
				at++
			case '"':
				return at + 1
			}
		}
		return len(text)
	case bytes.HasPrefix(text, []byte("/*")):
		end = "*/"
	case !bytes.HasPrefix(text, []byte("//")):
		return 1
	}
	_, rest, _ := bytes.Cut(text[2:], []byte(end))
	return len(text) - len(rest)
}

var bareKey = regexp.MustCompile(`^[\pL_$][\pL\pN_$-]*\s*:`)

// syntaxError restates the library's error, whose column counts bytes, with a remedy for the usual slips.
func syntaxError(text []byte, err error) error {
	var line, column int
	if _, unplaced := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); unplaced != nil {
		return position{}.refuse("this is not JSON: %v", err)
	}
	rest := text
	for range line - 1 {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	rest = rest[min(column-1, len(rest)):]
	problem := fmt.Sprintf("%.100s", strings.ReplaceAll(cmp.Or(errors.Unwrap(err), err).Error(), "\n", " "))
	switch first, _ := utf8.DecodeRune(rest); {
	case len(bytes.TrimSpace(text)) == 0:
		problem = "the file is empty"
	case first == '`':
		problem = "remove the Markdown fence (```) around it"
	case len(rest) == 0, errors.Is(err, io.ErrUnexpectedEOF):
		problem = "it ends early; close every quote, bracket and comment"
	case strings.ContainsRune("'“”‘’", first), bareKey.Match(rest):
		problem = `put names and texts in plain double quotes (")`
	case strings.ContainsRune("，：｛｝", first):
		problem = fmt.Sprintf("%c is a full-width character; type the plain one", first)
	case first == '#':
		problem = "begin a comment with //"
	case first == '"' && strings.HasPrefix(problem, "invalid literal"):
		problem = `this text lacks its closing quote, or holds a line break, tab or backslash that must be written \n, \t or \\`
	}
	return newCursor(text).seek(len(text)-len(rest)).refuse("broken JSON: %s", problem)
}

var startField = regexp.MustCompile(`^["'“]?start_node_id["'”]?\s*[:：]`)

// IsFlow reports whether a file, even a broken one, has a top-level start_node_id.
func IsFlow(source []byte) bool {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	text = []byte(plainLineEnds.Replace(string(text)))
	begun := false
	for offset, depth := range depths(text) {
		if !begun && text[offset] != '{' { // a flow saved as YAML, or with something before it
			return looseStart.Match(text)
		}
		if begun = true; depth <= 1 && (text[offset] == '"' || text[offset] == 's') && startField.Match(text[offset:min(offset+64, len(text))]) {
			return true
		}
	}
	// In broken text the depths may be wrong.
	if !bytes.Contains(text, []byte(`"start_node_id"`)) {
		return false
	}
	_, err := parseSyntax(text)
	return err != nil
}

var looseStart = regexp.MustCompile(`(?m)^start_node_id\s*:|^[\s{]*"start_node_id"\s*:`)
