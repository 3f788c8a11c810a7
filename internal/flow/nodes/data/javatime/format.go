// Package javatime writes and reads times by Java's patterns, with English names and American weeks.
package javatime

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const maxPattern = 1000

// A Dialect is one of Java's two pattern languages. They differ in u, S, five-letter names and square brackets.
type Dialect int

// The dialects.
const (
	Simple Dialect = iota // SimpleDateFormat
	Modern                // java.time
)

var letters = [...]string{Simple: "GyYMLwWDdFEuaHkKhmsSzZXec", Modern: "GyYMLwWDdFEuaHkKhmsSzZXecQqnVxO[]"}

// A token is a run of one pattern letter, a bracket, or (with no letter) text.
type token struct {
	letter byte
	count  int
	text   string
}

func split(pattern string, dialect Dialect) (tokens []token, err error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("a date pattern may have %d bytes", maxPattern)
	}
	quoted := false
	for rest := pattern; rest != ""; {
		c, length := rest[0], 1
		switch isLetter := c|0x20 >= 'a' && c|0x20 <= 'z'; {
		case strings.HasPrefix(rest, "''"):
			tokens, length = append(tokens, token{text: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case !quoted && strings.IndexByte(letters[dialect], c) >= 0:
			if isLetter {
				length = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			}
			tokens = append(tokens, token{letter: c, count: length})
		case !quoted && isLetter:
			return nil, fmt.Errorf("%c means nothing in the date pattern %q; put plain text between single quotes", c, pattern)
		default:
			tokens = append(tokens, token{text: rest[:1]})
		}
		rest = rest[length:]
	}
	if quoted {
		return nil, errors.New("a quote in the date pattern is not closed")
	}
	return tokens, nil
}

// Format writes a time.
func Format(t time.Time, pattern string, dialect Dialect) (string, error) {
	tokens, err := split(pattern, dialect)
	var out strings.Builder
	for _, token := range tokens {
		out.WriteString(token.format(t, dialect))
	}
	return out.String(), err
}

func (k token) format(t time.Time, dialect Dialect) string {
	name := func(full string) string {
		if k.count == 5 && dialect == Modern {
			return full[:1]
		} else if k.count < 4 {
			return full[:3]
		}
		return full
	}
	switch c := k.letter; {
	case c == 0, c == '[', c == ']':
		return k.text
	case c == 'G':
		return "AD"
	case c == 'a':
		return t.Format("PM")
	case (c == 'M' || c == 'L') && k.count > 2:
		return name(t.Month().String())
	case c == 'E', (c == 'e' || c == 'c') && k.count > 2:
		return name(t.Weekday().String())
	case (c == 'Q' || c == 'q') && k.count > 2:
		return fmt.Sprintf("Q%d", (t.Month()+2)/3)
	case c == 'S' && dialect == Modern:
		return (fmt.Sprintf("%09d", t.Nanosecond()) + strings.Repeat("0", k.count))[:k.count]
	case strings.IndexByte("zZXxVO", c) >= 0:
		return k.formatZone(t)
	case k.count == 2 && (c == 'y' || c == 'Y' || c == 'u'):
		return fmt.Sprintf("%02d", k.number(t, dialect)%100)
	}
	return fmt.Sprintf("%0*d", k.count, k.number(t, dialect))
}

func (k token) number(t time.Time, dialect Dialect) int {
	saturday := func() time.Time { return t.AddDate(0, 0, int(time.Saturday-t.Weekday())) } // a week belongs to the year that it ends in
	switch k.letter {
	case 'u':
		if dialect == Simple {
			return int(t.Weekday()+6)%7 + 1
		}
	case 'Y':
		return saturday().Year()
	case 'w':
		return (saturday().YearDay() + 6) / 7
	case 'W':
		return (t.Day() + int(time.Saturday-t.Weekday()) + 6) / 7
	case 'Q', 'q':
		return int(t.Month()+2) / 3
	case 'M', 'L':
		return int(t.Month())
	case 'D':
		return t.YearDay()
	case 'd':
		return t.Day()
	case 'F':
		return (t.Day() + 6) / 7
	case 'e', 'c':
		return int(t.Weekday()) + 1
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	case 'S':
		return t.Nanosecond() / 1e6
	case 'n':
		return t.Nanosecond()
	}
	return t.Year()
}

func (k token) formatZone(t time.Time) string {
	switch c := k.letter; {
	case c == 'V':
		return t.Location().String()
	case c == 'z' && k.count < 4:
		return t.Format("MST")
	case c == 'z', c == 'O', c == 'Z' && k.count == 4:
		return "GMT" + t.Format("-07:00")
	case c == 'Z' && k.count < 4:
		return t.Format("-0700")
	}
	layout := "-"
	if k.letter != 'x' {
		layout = "Z"
	}
	if _, offset := t.Zone(); k.count == 1 && offset%3600 == 0 {
		return t.Format(layout + "07")
	} else if k.count == 3 || k.count == 5 {
		return t.Format(layout + "07:00")
	}
	return t.Format(layout + "0700")
}
