package view

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/phonefleet/phonefleet/internal/run"
)

var terminalEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)|\x1b[()][0-~]`)
})

// Plain removes what neither XML nor a page can show: terminal escapes, control bytes and broken UTF-8.
func Plain(text string) string {
	if strings.ContainsAny(text, "\x1b\u009b") {
		text = terminalEscape().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r == 0xFFFE || r == 0xFFFF {
			return -1
		}
		return r
	}, text)
}

// Clip keeps the start of a text that is longer than limit bytes.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// Took is an attempt's time on a phone, or zero if it has not both begun and ended.
func Took(a run.Attempt) time.Duration {
	if a.StartedAt.IsZero() || a.FinishedAt.IsZero() {
		return 0
	}
	return max(0, a.FinishedAt.Sub(a.StartedAt))
}

// Count is a number and its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func span(d time.Duration) string {
	switch rounded := d.Round(time.Second); {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case rounded < time.Minute:
		return fmt.Sprintf("%d s", rounded/time.Second)
	case rounded < time.Hour:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", rounded/time.Minute, rounded%time.Minute/time.Second), " 0 s")
	default:
		return strings.TrimSuffix(fmt.Sprintf("%d h %d min", rounded/time.Hour, rounded%time.Hour/time.Minute), " 0 min")
	}
}
