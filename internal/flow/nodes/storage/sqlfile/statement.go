package sqlfile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// A Statement is SQL whose interpolated values cannot change what it does.
type Statement struct {
	tokens []string
	values []flow.Value
}

// An Interpolator is flow.Visit.InterpolateWith.
type Interpolator func(text string, wrap func(before, value string) string) string

// lexeme cuts SQL where SQLite does, as far as quotes, comments and parameters go.
var lexeme = regexp.MustCompile(`(?s)'(?:[^']|'')*'?|"(?:[^"]|"")*"?|` + "`(?:[^`]|``)*`?" +
	`|\[[^\]]*\]?|--[^\n]*|/\*.*?(?:\*/|$)|\$\{[\pL\pM\pN\p{Pc}.]+\}|\?\d*|[:@$]\w+|\w+|\s+|.`)

// Compose makes a statement of a template, whose parameters take args. A bare ${name} becomes
// a further parameter. Inside quotes, where SQL allows none, the value's own quotes are doubled.
func Compose(template string, args []flow.Value, interpolate Interpolator) (s Statement, err error) {
	if len(template) > maxStatementBytes {
		return s, fmt.Errorf("a query may have %d MiB: pass long values as variables", maxStatementBytes>>20)
	}
	s.values = append(s.values, args...)
	highest, named := 0, map[string]int{}
	for _, token := range lexeme.FindAllString(template, -1) {
		switch first := token[:1]; {
		case strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"):
			token = " "
		case strings.ContainsAny(first, "'\"`["):
			token = interpolate(token, func(_, value string) string {
				if strings.ContainsRune(value, 0) || first == "[" && strings.Contains(value, "]") {
					err = fmt.Errorf("%.40q cannot stand inside quotes or brackets: write the variable without them", value)
				}
				if first == "[" {
					return value
				}
				return strings.ReplaceAll(value, first, first+first)
			})
		case strings.HasPrefix(token, "${"):
			token = interpolate(token, func(_, value string) string {
				s.values = append(s.values, typed(value))
				return fmt.Sprintf(" ?%d ", len(s.values))
			})
		case first == "?", len(token) > 1 && strings.ContainsAny(first, ":@$"):
			// Every parameter gets its number, so that those added above do not shift it.
			number, unnumbered := strconv.Atoi(strings.TrimPrefix(token, "?"))
			if unnumbered != nil {
				if token == "?" || named[token] == 0 {
					named[token] = highest + 1
				}
				number = named[token]
			}
			highest, token = max(highest, number), fmt.Sprintf("?%d ", number)
		}
		s.tokens = append(s.tokens, token)
	}
	if err == nil && highest != len(args) {
		err = fmt.Errorf("the query has %d parameters and args has %d values: make them agree", highest, len(args))
	}
	if err == nil && strings.Trim(s.text(), "; \t\r\n") == "" {
		err = errors.New("the query is empty: give one")
	}
	return s, err
}

// typed gives a value the type that its text would have in SQL, unless that loses some of it, as with 007.
func typed(text string) flow.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && flow.Int(n).Text() == text {
		return flow.Int(n)
	}
	if n, ok := flow.ParseNumber(text); ok && strings.Contains(text, ".") && text[0] != '+' {
		return flow.Double(n)
	}
	switch text {
	case "null":
		return flow.Value{}
	case "true", "false":
		return flow.Bool(text == "true")
	}
	return flow.String(text)
}

func (s Statement) text() string { return strings.TrimSpace(strings.Join(s.tokens, "")) }

// IsSelect reports whether the statement begins with SELECT, and so changes nothing.
func (s Statement) IsSelect() bool { return strings.EqualFold(fmt.Sprintf("%.6s", s.text()), "select") }

var unknownQuoted = regexp.MustCompile(`(?s)no such column: "(.*)" - should this be a string literal`)

// requote does what Android's SQLite does and ours does not: it takes a double-quoted word that names no column for a text.
func (s Statement) requote(problem error) (changed bool) {
	word := unknownQuoted.FindStringSubmatch(problem.Error())
	for i, token := range s.tokens {
		if word != nil && token == `"`+strings.ReplaceAll(word[1], `"`, `""`)+`"` {
			s.tokens[i], changed = "'"+strings.ReplaceAll(word[1], "'", "''")+"'", true
		}
	}
	return changed
}
