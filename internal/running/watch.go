package running

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/store"
)

// watchInterval lets a stream send what has gathered, so that a busy run's counts do not flood it.
const watchInterval = 100 * time.Millisecond

// A watcher knows what its stream has been sent.
type watcher struct {
	seq    int
	counts *run.Counts
	reason string
	asked  map[string]bool // by question id
}

// Watch sends a run's updates, from the decided case after the given seq until the run has ended.
func (r *Runs) Watch(ctx context.Context, id string, after int, send func(run.Update)) error {
	w := watcher{seq: after, asked: map[string]bool{}}
	for {
		var updates []run.Update
		_, ended, err := r.peek(ctx, id, func(record store.RunRecord, s *state) { updates = w.news(record, s) })
		if err != nil {
			return err
		}
		if ended {
			return r.sendEnd(ctx, id, &w, send)
		}
		for _, update := range updates {
			send(update)
		}
		if !clock.Pause(ctx, watchInterval) {
			return ctx.Err()
		}
	}
}

func (w *watcher) news(record store.RunRecord, s *state) (updates []run.Update) {
	if s.stepped {
		updates = w.cases(s.decided, s.results)
	}
	counts := s.planner.Counts()
	if _, reason := standing(record, s); w.counts == nil || *w.counts != counts || w.reason != reason {
		w.counts, w.reason = &counts, reason
		updates = append(updates, run.Update{Counts: &counts, Reason: reason})
	}
	for _, id := range slices.Sorted(maps.Keys(s.questions)) {
		if question := s.questions[id]; !w.asked[question.ID] {
			w.asked[question.ID] = true
			updates = append(updates, run.Update{Question: &run.Waiting{Task: id, Prompt: question.Prompt}})
		}
	}
	return updates
}

func (w *watcher) cases(decided []string, results map[string]*run.Result) (updates []run.Update) {
	for ; w.seq < len(decided); w.seq++ {
		if result := results[decided[w.seq]]; result != nil {
			updates = append(updates, run.Update{Seq: w.seq + 1, Case: result})
		}
	}
	return updates
}

func (r *Runs) sendEnd(ctx context.Context, id string, w *watcher, send func(run.Update)) error {
	result, err := r.store.Result(ctx, id)
	if err != nil {
		return err
	}
	ended, results := r.linked(result.Run), map[string]*run.Result{}
	for i, decided := range ended.Cases {
		results[keyOf(decided)] = &ended.Cases[i]
	}
	for _, update := range w.cases(result.Decided, results) {
		send(update)
	}
	send(run.Update{Counts: &ended.Counts, Run: &ended})
	return nil
}
