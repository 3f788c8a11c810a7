package model

import (
	"net/http"
	"testing"
	"time"
)

func TestDelayFollowsTheHintOrDoubles(t *testing.T) {
	now := time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
	const ms = time.Millisecond
	for _, c := range []struct {
		attempts    int
		header      http.Header
		least, most time.Duration
	}{
		{1, nil, 375 * ms, 500 * ms},
		{2, nil, 750 * ms, 1000 * ms},
		{1, http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"9"}}, 250 * ms, 250 * ms},
		{1, http.Header{"Retry-After": {"1.5"}}, 1500 * ms, 1500 * ms},
		{1, http.Header{"Retry-After": {now.Add(7 * time.Second).Format(http.TimeFormat)}}, 7000 * ms, 7000 * ms},
		{1, http.Header{"Retry-After": {"61"}}, 375 * ms, 500 * ms},
		{1, http.Header{"Retry-After": {"NaN"}}, 375 * ms, 500 * ms},
		{1, http.Header{"Retry-After": {"-3"}}, 375 * ms, 500 * ms},
	} {
		if got := delay(c.attempts, c.header, now); got < c.least || got > c.most {
			t.Errorf("delay(%d, %v) = %s, want %s to %s", c.attempts, c.header, got, c.least, c.most)
		}
	}
}
