package election

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/natstest"
)

const lease = 300 * time.Millisecond

var errCut = errors.New("the link is cut")

// A link leads to the real bucket, and can lose requests or only their answers.
type link struct {
	jetstream.KeyValue
	cut, deaf atomic.Bool
}

func (l *link) Get(ctx context.Context, key string) (jetstream.KeyValueEntry, error) {
	if l.cut.Load() {
		return nil, errCut
	}
	return l.KeyValue.Get(ctx, key)
}

func (l *link) Update(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	if l.cut.Load() {
		return 0, errCut
	}
	revision, err := l.KeyValue.Update(ctx, key, value, revision)
	if l.deaf.Load() {
		return 0, errCut
	}
	return revision, err
}

func candidates(t *testing.T, count int, lease, patience time.Duration) (elections []Election, links []*link) {
	js, _ := jetstream.New(natstest.Start(t)())
	bucket, err := js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "election"})
	if err != nil {
		t.Fatal(err)
	}
	for i := range count {
		links = append(links, &link{KeyValue: bucket})
		elections = append(elections, Election{Bucket: links[i], Self: Candidate{ID: fmt.Sprint(i), Lease: lease}, Patience: patience})
	}
	return elections, links
}

func win(t *testing.T, e Election) *Term {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Second)
	defer cancel()
	term, err := e.Campaign(ctx, func(Candidate, bool) {})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(term.Resign)
	return term
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantEnd(t *testing.T, term *Term, cause error) {
	t.Helper()
	eventually(t, "the term's end", func() bool { return term.Context().Err() != nil })
	if got := context.Cause(term.Context()); !errors.Is(got, cause) {
		t.Errorf("the term ended because %v, want %v", got, cause)
	}
}

func TestLeaderThatIsCutOffStopsBeforeTheNextBegins(t *testing.T) {
	t.Parallel()
	elections, links := candidates(t, 2, lease, time.Hour)
	first := win(t, elections[0])
	links[0].cut.Store(true)
	if win(t, elections[1]); first.Holds() {
		t.Error("the first still holds")
	}
	links[0].cut.Store(false)
	wantEnd(t, first, ErrReplaced)
}

func TestTermOutlastsAnOutageInWhichNobodyTookOver(t *testing.T) {
	t.Parallel()
	elections, links := candidates(t, 1, lease, time.Hour)
	term := win(t, elections[0])
	for _, fault := range []*atomic.Bool{&links[0].cut, &links[0].deaf} {
		fault.Store(true)
		eventually(t, "doubt", func() bool { return !term.Holds() })
		fault.Store(false)
		eventually(t, "the term to hold again", term.Holds)
	}
}

func TestTermEndsWithItsPatience(t *testing.T) {
	t.Parallel()
	elections, links := candidates(t, 1, lease, 2*lease)
	term := win(t, elections[0])
	links[0].cut.Store(true)
	wantEnd(t, term, ErrCutOff)
}

func TestResigningSparesTheNextLeaderTheLease(t *testing.T) {
	t.Parallel()
	elections, _ := candidates(t, 2, time.Hour, time.Hour)
	win(t, elections[0]).Resign()
	if !win(t, elections[1]).Holds() {
		t.Error("the second does not hold")
	}
}

func TestNoTermHoldsOnceALaterOneHasBegun(t *testing.T) {
	t.Parallel()
	elections, links := candidates(t, 3, lease, time.Hour)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	var mu sync.Mutex
	var terms []*Term
	for _, e := range elections {
		running.Go(func() {
			for {
				term, err := e.Campaign(ctx, func(Candidate, bool) {})
				if err != nil {
					return
				}
				mu.Lock()
				if term.Holds() { // or this goroutine was held up, and its place in the order is unknown
					terms = append(terms, term)
				}
				mu.Unlock()
				select {
				case <-term.Context().Done():
				case <-ctx.Done():
				}
				term.Resign()
			}
		})
	}
	random, nextFaults := rand.New(rand.NewPCG(1, 0)), time.Now()
	eventually(t, "five terms", func() bool {
		mu.Lock()
		defer mu.Unlock()
		if len(terms) > 0 && time.Now().After(nextFaults) {
			nextFaults = time.Now().Add(time.Duration(random.Int64N(int64(3 * lease))))
			for _, l := range links {
				l.cut.Store(random.IntN(6) == 0 || l == terms[len(terms)-1].election.Bucket && random.IntN(4) > 0)
				l.deaf.Store(random.IntN(6) == 0)
			}
		}
		for i, term := range terms {
			if i < len(terms)-1 && term.Holds() {
				t.Errorf("term %d holds in term %d", i, len(terms)-1)
			}
		}
		return len(terms) >= 5 || t.Failed()
	})
}
