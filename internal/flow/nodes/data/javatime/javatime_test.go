package javatime

import (
	"strings"
	"testing"
	"time"
)

var pacific = time.FixedZone("PDT", -7*3600)

func TestPatternsMeanWhatTheyDoInJava(t *testing.T) {
	moment := time.Date(2001, time.July, 4, 12, 8, 56, 235e6, pacific)
	for _, c := range []struct {
		dialect       Dialect
		pattern, want string
	}{
		{Simple, "yyyy.MM.dd G 'at' HH:mm:ss z", "2001.07.04 AD at 12:08:56 PDT"},
		{Simple, "EEE, MMM d, ''yy", "Wed, Jul 4, '01"},
		{Simple, "hh 'o''clock' a, K:mm", "12 o'clock PM, 0:08"},
		{Simple, "yyyyy.MMMMM.dd", "02001.July.04"},
		{Simple, "yyMMddHHmmssZ", "010704120856-0700"},
		{Simple, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2001-07-04T12:08:56.235-07:00"},
		{Simple, "YYYY-'W'ww-u [D] W", "2001-W27-3 [185] 1"},
		{Simple, "yyyy年M月d日 2006", "2001年7月4日 2006"},
		{Modern, "uuuu[ Q] S SSSSSS EEEE MMMMM X", "2001 3 2 235000 Wednesday J -07"},
	} {
		if got, err := Format(moment, c.pattern, c.dialect); got != c.want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", c.pattern, got, err, c.want)
		}
	}
	for _, pattern := range []string{"yyyy-MM-ddTHH", "'open", strings.Repeat("y", maxPattern+1)} {
		if got, err := Format(moment, pattern, Simple); err == nil {
			t.Errorf("%.20s gives %q, want an error", pattern, got)
		}
	}
}

func TestParse(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{"yyyyMMddHHmmssSSS", "20240229235958007", "2024-02-29 23:59:58.007"},
		{"yy年M月d日 H点", "24年3月5日 7点", "2024-03-05 07:00:00"},
		{"EEE, d MMM yyyy h:mm a", "Tue, 5 Mar 2024 12:30 AM", "2024-03-05 00:30:00"},
		{"yyyy-MM-dd'T'HH:mm[:ss]XXX", "2024-03-05T10:00+08:00", "2024-03-05 10:00:00"},
		{"yyyy-MM-dd HH", "2023-02-30 10", "2023-02-28 10:00:00"},
		{"yyyy-MM-dd", "2024-03-05", "no time of day"},
		{"yyyy-MM-dd hh:mm", "2024-03-05 10:00", "no time of day"},
		{"HH:mm", "10:00", "no whole date"},
		{"yyyy-MM-dd HH", "2024-13-05 10", "out of range"},
		{"yyyy-MM-dd HH", "2024-3-5 10", "does not fit"},
		{"yyyy]", "2024", "brackets"},
	} {
		parsed, err := Parse(c.text, c.pattern, pacific)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && parsed.Format("2006-01-02 15:04:05.999") != c.want {
			t.Errorf("%q as %s gives %v, %v; want %s", c.text, c.pattern, parsed, err, c.want)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add("yyyy-MM-dd['T'HH:mm:ss.SSS]", "2024-03-05T10:00:00.123")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if parsed, err := Parse(text, pattern, pacific); err == nil {
			if _, err := Format(parsed, pattern, Modern); err != nil {
				t.Errorf("%q parses but does not format: %v", pattern, err)
			}
		}
	})
}
