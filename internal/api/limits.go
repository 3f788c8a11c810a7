package api

import (
	"fmt"
	"net"
	"net/http"
	"sync"

	"golang.org/x/time/rate"

	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	// burstSeconds lets a report fetch thousands of artifacts at once.
	burstSeconds = 20
	// Only failures count against an address, so a stranger behind the same NAT locks nobody out.
	failureRate, failureBurst = 10, 1000
	maxTracked                = 10_000
)

// A throttle gives each key a bucket of requests. With a rate of zero it allows all.
type throttle struct {
	rate, burst int

	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

func (t *throttle) allow(key string) bool {
	if t.rate == 0 {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.buckets[key] == nil {
		if t.buckets == nil || len(t.buckets) >= maxTracked {
			t.buckets = map[string]*rate.Limiter{}
		}
		t.buckets[key] = rate.NewLimiter(rate.Limit(t.rate), t.burst)
	}
	return t.buckets[key].Allow()
}

func addressOf(r *http.Request) string {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	return address
}

func tooMany(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Retry-After", "1")
	refuse(w, wire.Refusal{Status: http.StatusTooManyRequests, Detail: fmt.Sprintf(format, args...)})
}
