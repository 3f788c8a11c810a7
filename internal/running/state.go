package running

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// An openRun is a run that has not ended.
type openRun struct {
	id   string
	turn chan struct{} // holds a token while somebody drives the run
	wake chan struct{}

	hearing sync.Mutex
	heard   map[string]bool // the attempts that have changed since the last step

	mu    sync.Mutex
	state *state // nil until it is needed, and again after an error
}

func newOpenRun(id string) *openRun {
	return &openRun{id: id, turn: make(chan struct{}, 1), wake: make(chan struct{}, 1), heard: map[string]bool{}}
}

func (o *openRun) hear(taskID string) {
	o.hearing.Lock()
	defer o.hearing.Unlock()
	o.heard[taskID] = true
	nudge(o.wake)
}

func (o *openRun) takeHeard() []string {
	o.hearing.Lock()
	defer o.hearing.Unlock()
	ids := slices.Collect(maps.Keys(o.heard))
	clear(o.heard)
	return ids
}

// A state is what can be rebuilt of a run from the store.
type state struct {
	planner  *planner.Planner
	timeout  time.Duration
	warnings []string
	rack     string // the fingerprint of the rack that the planner knows
	surveyed time.Time
	phones   map[string]planner.Phone

	pages   int // of the log
	unsaved []store.RunFact
	flying  map[string]planner.Order
	// unsent are the stored orders whose tasks were never accepted.
	unsent    []planner.Order
	questions map[string]*task.Question // by task

	// decided holds keys in the order of the run's stream. results has theirs once stepped is set.
	decided []string
	results map[string]*run.Result
	stepped bool
}

func keyOf(result run.Result) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", result.Name, result.Cell))
	return fmt.Sprintf("%x", sum[:8])
}

// errOver means that a run has ended since it was looked up.
var errOver = errors.New("the run has ended")

// with calls use on a run's state. After an error the state may be ahead of the store, so it is dropped.
func (r *Runs) with(ctx context.Context, o *openRun, use func(*state) error) (err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	s := o.state
	if o.state = nil; s == nil {
		s, err = r.rebuild(ctx, o.id)
	}
	if _, open := r.find(o.id); open == nil {
		return errOver // and its log may be gone
	}
	if err == nil {
		err = use(s)
	}
	if err == nil {
		o.state = s
	}
	return err
}

func (o *openRun) forget() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.state = nil
}

func (r *Runs) rebuild(ctx context.Context, id string) (*state, error) {
	input, err := r.store.Input(ctx, id)
	if err != nil {
		return nil, err
	}
	past, err := r.History(ctx, input.Spec.Name)
	if err != nil {
		return nil, err
	}
	s := &state{
		planner: planner.New(planner.Input{
			RunID: id, Spec: input.Spec, Layout: input.Layout, Expected: past.Expected, LastGood: input.LastGood,
			Explain: r.options.Pool.Explain, // an attempt's workflow has its id
		}),
		timeout: time.Duration(input.Spec.Timeout), warnings: input.Warnings,
		phones: map[string]planner.Phone{}, flying: map[string]planner.Order{}, questions: map[string]*task.Question{}, results: map[string]*run.Result{},
	}
	var records []planner.Record
	var givenUp []planner.GivenUp
	if s.pages, err = r.store.Log(ctx, id, func(fact store.RunFact) {
		switch {
		case fact.Order != nil:
			s.flying[fact.Order.ID] = *fact.Order
		case fact.Outcome != nil:
			records = append(records, planner.Record{Order: s.flying[fact.Outcome.Task], Outcome: fact.Outcome})
			delete(s.flying, fact.Outcome.Task)
		case fact.GivenUp != nil:
			givenUp = append(givenUp, *fact.GivenUp)
		default:
			s.decided, s.results[fact.Decided] = append(s.decided, fact.Decided), nil
		}
	}); err != nil {
		return nil, err
	}
	for _, order := range s.flying {
		records = append(records, planner.Record{Order: order})
	}
	r.showRack(s)
	if err := errors.Join(s.planner.Restore(records), s.planner.RestoreGivenUp(givenUp)); err != nil {
		return nil, err
	}
	if err := r.gather(ctx, s, slices.Sorted(maps.Keys(s.flying))); err != nil {
		return nil, err
	}
	if record, _ := r.find(id); record.Halt != "" {
		s.planner.Stop(record.Halt)
	}
	s.planner.Judge() // brings its counts up to date
	return s, nil
}

// gather tells the planner what has become of some attempts.
func (r *Runs) gather(ctx context.Context, s *state, ids []string) error {
	for _, id := range ids {
		order, flying := s.flying[id]
		if !flying {
			continue
		}
		attempt, err := r.options.Attempts.Attempt(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			s.unsent = append(s.unsent, order)
			continue
		} else if err != nil {
			return err
		}
		if s.questions[id] = attempt.Question; attempt.Question == nil {
			delete(s.questions, id)
		}
		if !attempt.Status.Final() {
			s.planner.Started(id, attempt.Device, attempt.StartedAt)
			continue
		}
		outcome := planner.OutcomeOf(attempt)
		// Stored with the outcome, since the phone may have left the rack by the time of a rebuild.
		outcome.Model, outcome.Platform = s.phones[attempt.Device].Model, s.phones[attempt.Device].Platform
		s.planner.Ended(outcome)
		s.unsaved = append(s.unsaved, store.RunFact{Outcome: &outcome})
		delete(s.flying, id)
	}
	return nil
}

// save logs a step, with the outcomes that led to it.
func (r *Runs) save(ctx context.Context, id string, s *state, step planner.Step) (err error) {
	for _, order := range step.Start {
		s.flying[order.ID], s.unsent = order, append(s.unsent, order)
		s.unsaved = append(s.unsaved, store.RunFact{Order: &order})
	}
	for _, given := range step.GivenUp {
		s.unsaved = append(s.unsaved, store.RunFact{GivenUp: &given})
	}
	for _, result := range step.Decided {
		key := keyOf(result)
		if _, logged := s.results[key]; !logged {
			s.decided, s.unsaved = append(s.decided, key), append(s.unsaved, store.RunFact{Decided: key})
		}
		s.results[key] = &result
	}
	s.pages, err = r.store.Append(ctx, id, s.pages, s.unsaved)
	s.unsaved, s.stepped = nil, true
	return err
}
