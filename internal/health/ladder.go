package health

import "time"

// A Step is one rung of the recovery ladder.
type Step string

// The steps, mildest first.
const (
	Reconnect     Step = "reconnect"
	RestartHelper Step = "restart_helper"
	Reboot        Step = "reboot"
)

var steps = []Step{Reconnect, RestartHelper, Reboot}

const (
	longestBackoff = time.Hour
	// convalescence is how long a phone must stay well for its ladder to start anew, so that one that keeps relapsing still climbs.
	convalescence = 10 * time.Minute
	// bootFactor stretches the wait for a phone that may only be booting.
	bootFactor = 10
)

// A ladder is one phone's place in its recovery.
type ladder struct {
	taken int
	// due is zero unless the phone is sick.
	due       time.Time
	wellSince time.Time
}

func (l *ladder) next() Step { return steps[l.taken%len(steps)] }

func (l *ladder) backoff(first time.Duration) time.Duration {
	wait := first
	for i := 0; i < l.taken && wait < longestBackoff; i++ {
		wait *= 2
	}
	return min(wait, longestBackoff)
}

func (l *ladder) sick(now time.Time, first time.Duration, mayBeBooting bool) {
	if !l.due.IsZero() {
		return
	}
	if !l.wellSince.IsZero() && now.Sub(l.wellSince) >= convalescence {
		l.taken = 0
	}
	wait := l.backoff(first)
	if mayBeBooting {
		wait = max(wait, min(bootFactor*first, longestBackoff))
	}
	l.due, l.wellSince = now.Add(wait), time.Time{}
}

func (l *ladder) well(now time.Time) {
	if l.due = (time.Time{}); l.wellSince.IsZero() {
		l.wellSince = now
	}
}

// climb follows a step, whether it was taken or the phone has no such thing.
func (l *ladder) climb(now time.Time, first time.Duration) {
	l.taken++
	l.due = now.Add(l.backoff(first))
}
