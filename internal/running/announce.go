package running

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"github.com/phonefleet/phonefleet/internal/store"
)

// The webhook is tried at doubling intervals, for a day after the run's end.
const (
	firstRetry   = time.Second
	slowestRetry = 5 * time.Minute
	announceFor  = 24 * time.Hour
)

// A delivery belongs to the announcer.
type delivery struct {
	due  time.Time
	wait time.Duration
}

func (r *Runs) keepAnnouncing(ctx context.Context) {
	tick := time.NewTicker(firstRetry)
	defer tick.Stop()
	for {
		r.mu.Lock()
		waiting := maps.Clone(r.unannounced)
		r.mu.Unlock()
		for id, next := range waiting {
			if time.Now().Before(next.due) {
				continue
			}
			if err := r.announce(ctx, id); err != nil && ctx.Err() == nil {
				next.wait = min(max(firstRetry, 2*next.wait), slowestRetry)
				next.due = time.Now().Add(next.wait)
				slog.Warn("a run's end could not be announced, and will be again", "run", id, "in", next.wait, "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-r.ended:
		case <-tick.C:
		}
	}
}

func (r *Runs) announce(ctx context.Context, id string) error {
	record, _ := r.find(id)
	if r.options.Webhook == nil || time.Since(record.Run.FinishedAt) > announceFor {
		slog.Warn("a run's end was never announced; check webhook_url", "run", id)
	} else if err := r.options.Webhook.SendRun(ctx, r.linked(record.Run)); err != nil {
		return err
	}
	return r.change(ctx, id, func(record *store.RunRecord) bool {
		record.Announce = false
		return true
	})
}
