package javatime

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Parse reads a time as java.time's LocalDateTime does: the pattern must give a date and an hour, and a zone in the text is ignored.
func Parse(text, pattern string, zone *time.Location) (time.Time, error) {
	tokens, err := split(pattern, Modern)
	if err != nil {
		return time.Time{}, err
	}
	var expression strings.Builder
	var captured []token
	for _, token := range tokens {
		if expression.WriteString(token.expression()); token.letter != 0 && token.letter != '[' && token.letter != ']' {
			captured = append(captured, token)
		}
	}
	matcher, err := regexp.Compile("^" + expression.String() + "$")
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is no date pattern: check its square brackets", pattern)
	}
	match := matcher.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, fmt.Errorf("%.80q does not fit the pattern %q", text, pattern)
	}
	read := fields{}
	for i, token := range captured {
		if match[i+1] != "" {
			read.add(token, match[i+1])
		}
	}
	t, problem := read.resolve(zone)
	if problem != "" {
		return time.Time{}, fmt.Errorf("%.80q, read as %q, %s", text, pattern, problem)
	}
	return t, nil
}

func (k token) expression() string {
	switch c := k.letter; {
	case c == 0:
		return regexp.QuoteMeta(k.text)
	case c == '[':
		return "(?:"
	case c == ']':
		return ")?"
	case c == 'a':
		return "((?i:AM|PM))"
	case c == 'G', c == 'E', k.count > 2 && strings.IndexByte("MLec", c) >= 0:
		return "([A-Za-z]+)"
	case strings.IndexByte("zZXxVO", c) >= 0:
		return `([A-Za-z_/]*(?:[+-]\d\d?(?::?\d\d)?)?)`
	case k.count == 1 && c != 'S':
		return `(\d{1,9})`
	}
	return fmt.Sprintf(`(\d{%d})`, k.count)
}

// fields holds numbers by their pattern letter.
type fields map[byte]int

func (f fields) add(k token, text string) {
	n, _ := strconv.Atoi(text)
	switch k.letter {
	case 'y', 'u':
		if f['y'] = n; k.count == 2 {
			f['y'] += 2000
		}
	case 'M', 'L':
		for month := time.January; month <= time.December; month++ {
			if strings.EqualFold(text, month.String()) || strings.EqualFold(text, month.String()[:3]) {
				n = int(month)
			}
		}
		f['M'] = n
	case 'a':
		if f['a'] = 0; strings.EqualFold(text, "PM") {
			f['a'] = 12
		}
	case 'S':
		f['n'], _ = strconv.Atoi((text + "00000000")[:9])
	case 'k':
		if f['H'] = n; n == 24 {
			f['H'] = 0
		}
	case 'h':
		if f['K'] = n; n == 12 {
			f['K'] = 0
		}
	default:
		f[k.letter] = n
	}
}

func (f fields) has(letters string) bool {
	return !strings.ContainsFunc(letters, func(letter rune) bool { _, ok := f[byte(letter)]; return !ok })
}

func (f fields) resolve(zone *time.Location) (t time.Time, problem string) {
	if f.has("Ka") {
		f['H'] = f['K'] + f['a']
	}
	if day := time.Date(f['y'], time.January, f['D'], 0, 0, 0, 0, time.UTC); f.has("yD") && day.Year() == f['y'] {
		f['M'], f['d'] = int(day.Month()), day.Day()
	}
	switch {
	case !f.has("yMd"):
		return t, "has no whole date; the pattern needs y, M and d"
	case !f.has("H"):
		return t, "has no time of day; the pattern needs H, or h and a"
	case f['M'] < 1, f['M'] > 12, f['d'] < 1, f['d'] > 31, f['K'] > 11, f['m'] > 59, f['s'] > 59, f['H'] > 24, f['H'] == 24 && f['m']+f['s']+f['n'] > 0:
		return t, "has a number out of range"
	}
	lastDay := time.Date(f['y'], time.Month(f['M']+1), 0, 0, 0, 0, 0, time.UTC).Day() // Java takes 30 February for the month's last day
	return time.Date(f['y'], time.Month(f['M']), min(f['d'], lastDay), f['H'], f['m'], f['s'], f['n'], zone), ""
}
