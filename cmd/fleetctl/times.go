package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A lifetime is a flag that takes days too. It refuses zero and the empty
// string, so that a script's unset variable makes no everlasting token.
type lifetime time.Duration

func (l *lifetime) Type() string { return "time" }

func (l *lifetime) String() string {
	if *l == 0 {
		return "" // so that the help shows no default
	}
	return time.Duration(*l).String()
}

func (l *lifetime) Set(text string) error {
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 32); err == nil {
			text = fmt.Sprintf("%dh", days*24)
		}
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed <= 0 {
		return errors.New("write a time like 12h or 90d, or leave the flag out for its default")
	}
	*l = lifetime(parsed)
	return nil
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if count, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.Atoi(count); err == nil && days >= 0 {
			return now.AddDate(0, 0, -days), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since %.60q is not a time; write it like 90m, 2d or 2026-01-31", text)
}
