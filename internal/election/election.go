// Package election chooses one leader among several fleetd.
//
// The leader rewrites one key by compare-and-set. A candidate takes the key once
// it has seen it unchanged for a whole lease, and the leader stops trusting itself
// a little before that. Each measures with its own clock, so clocks need not agree.
package election

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/clock"
)

const key = "leader"

// Why a term ends, other than by resigning.
var (
	ErrReplaced = errors.New("another fleetd has taken over")
	ErrCutOff   = errors.New("NATS has not renewed the lease")
)

// A Candidate is one run of one fleetd. The zero Candidate stands for no leader.
type Candidate struct {
	ID string `json:"id"`
	// URL and Pin are how the others reach and know its API.
	URL   string        `json:"url"`
	Pin   string        `json:"pin,omitempty"`
	Lease time.Duration `json:"lease"`
}

// An Election is one candidate's view.
type Election struct {
	Bucket jetstream.KeyValue
	Self   Candidate
	// Patience is how long a term outlasts its last renewal, in the hope that nobody has taken over.
	Patience time.Duration
}

type record struct {
	Format int `json:"format"`
	Candidate
}

func (e Election) read(ctx context.Context) (Candidate, uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, e.Self.Lease/3)
	defer cancel()
	entry, err := e.Bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return Candidate{}, 0, nil
	} else if err != nil {
		return Candidate{}, 0, err
	}
	var stored record
	if err := json.Unmarshal(entry.Value(), &stored); err != nil {
		return Candidate{}, 0, fmt.Errorf("the leader's record is unreadable: %w", err)
	}
	return stored.Candidate, entry.Revision(), nil
}

func (e Election) write(ctx context.Context, leader Candidate, revision uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, e.Self.Lease/3)
	defer cancel()
	data, err := json.Marshal(record{Format: 1, Candidate: leader})
	if err != nil {
		return 0, err
	}
	if revision == 0 { // unlike Update, this also replaces a key that was deleted
		return e.Bucket.Create(ctx, key, data)
	}
	return e.Bucket.Update(ctx, key, data, revision)
}

// Campaign returns once Self leads, or with an error once ctx ends. Meanwhile it tells
// follow who leads, and whether that one has been seen to renew. An earlier term must have been resigned.
func (e Election) Campaign(ctx context.Context, follow func(leader Candidate, alive bool)) (*Term, error) {
	var seen uint64
	var since time.Time
	for ; ctx.Err() == nil; clock.Pause(ctx, e.Self.Lease/10) {
		leader, revision, err := e.read(ctx)
		if err != nil { // what keeps us from reading may keep the leader from renewing, so its lease starts anew
			slog.Debug("cannot see who leads", "error", err)
			since = time.Time{}
			continue
		}
		renewed := seen != 0 && revision != seen
		if revision != seen || since.IsZero() {
			seen, since = revision, time.Now()
		}
		if leader.ID != "" && leader.ID != e.Self.ID && time.Since(since) < leader.Lease {
			follow(leader, renewed)
			continue
		}
		follow(Candidate{}, false)
		asked := time.Now()
		if revision, err = e.write(ctx, e.Self, revision); err == nil {
			return e.begin(revision, asked), nil
		}
	}
	return nil, ctx.Err()
}

// A Term is renewed until it is lost or resigned.
type Term struct {
	election Election
	ctx      context.Context
	end      context.CancelCauseFunc
	renewed  atomic.Pointer[time.Time] // when the last renewal that was stored was asked for
	stopped  chan struct{}
}

func (e Election) begin(revision uint64, asked time.Time) *Term {
	t := &Term{election: e, stopped: make(chan struct{})}
	t.ctx, t.end = context.WithCancelCause(context.Background())
	t.renewed.Store(&asked)
	go func() {
		defer close(t.stopped)
		t.end(t.keep(revision))
	}()
	return t
}

func (t *Term) keep(revision uint64) error {
	e := t.election
	for clock.Pause(t.ctx, e.Self.Lease/5) {
		if time.Since(*t.renewed.Load()) > max(e.Patience, e.Self.Lease) {
			return ErrCutOff
		}
		asked := time.Now()
		if next, err := e.write(t.ctx, e.Self, revision); err == nil {
			revision = next
			t.renewed.Store(&asked)
		} else if leader, now, err := e.read(t.ctx); err == nil && leader.ID != e.Self.ID {
			return ErrReplaced
		} else if err == nil { // the write may have landed without an answer
			revision = now
		}
	}
	return nil
}

// Context ends with the term, and its cause says why.
func (t *Term) Context() context.Context { return t.ctx }

// Holds reports whether no other candidate can be leading now. It is false after
// a freeze or while NATS is away, and true again if the next renewal finds the key untouched.
func (t *Term) Holds() bool {
	return t.ctx.Err() == nil && time.Since(*t.renewed.Load()) < t.election.Self.Lease*9/10
}

// Resign ends the term, and lets the next leader begin without waiting for the lease.
func (t *Term) Resign() {
	t.end(nil)
	<-t.stopped
	if leader, revision, err := t.election.read(context.Background()); err == nil && leader.ID == t.election.Self.ID {
		_, _ = t.election.write(context.Background(), Candidate{}, revision) // or else the lease runs out
	}
}
