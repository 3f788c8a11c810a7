package activities

import (
	"strings"
	"testing"
)

func TestTheLogSliceBeginsAfterTheMark(t *testing.T) {
	const (
		old   = "12-31 23:59:58.000  1  1 I Old: before\n\tat its second line\n"
		fresh = "01-01 00:00:01.000  1  1 I New: after\n\tat its second line\n"
		zoned = "CST 2026-03-02 10:00:00.000  1  1 I C01/New: after\n"
	)
	for _, c := range []struct{ log, mark, want string }{
		{"--------- beginning of main\n" + old + fresh, "12-31 23:59:58.000", fresh},
		{old + fresh, "01-01 00:00:01.000", ""},
		{old + fresh, "", old + fresh},
		{fresh + zoned, "03-02 09:59:59.999", zoned},
	} {
		if got := strings.Join(linesAfter(c.log, c.mark), ""); got != c.want {
			t.Errorf("after %q in %q: got %q, want %q", c.mark, c.log, got, c.want)
		}
	}
}
