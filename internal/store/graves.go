package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/rawstream"
)

// NATS does not note on disk that a key's earlier revisions are gone. After a crash it finds
// them again, and drops them only if a later message of that key is there. So a purged task
// could come back as it was while queued, and run a second time. A marker for each would grow
// without end; a grave says in one record what has been purged.

const (
	gravesBucket = "graves"
	// clockSlack is more than the clocks of fleetd and NATS differ by.
	clockSlack = time.Hour
)

// A grave covers the records of one bucket up to a revision, apart from the spared ones.
type grave struct {
	// Stream is when the bucket was created. A restore makes a new one, with other revisions.
	Stream  time.Time `json:"stream"`
	Through uint64    `json:"through"`
	Spared  []string  `json:"spared,omitempty"`
	// Before is a time by which all of them had ended.
	Before time.Time `json:"before"`
}

// CondemnTasks must come before DropTask. It takes the tasks' revisions by id, and a time before which they all ended.
func (s *Store) CondemnTasks(ctx context.Context, revisions map[string]uint64, before time.Time) error {
	return s.condemn(ctx, tasksBucket, revisions, before)
}

// CondemnRuns is CondemnTasks for Runs.Drop.
func (s *Store) CondemnRuns(ctx context.Context, revisions map[string]uint64, before time.Time) error {
	return s.condemn(ctx, runsBucket, revisions, before)
}

func (s *Store) condemn(ctx context.Context, bucket string, revisions map[string]uint64, before time.Time) error {
	if len(revisions) == 0 {
		return nil
	}
	earlier, err := s.graveOf(ctx, bucket)
	if err != nil {
		return err
	}
	g := grave{Stream: earlier.Stream, Through: earlier.Through, Before: slices.MaxFunc([]time.Time{earlier.Before, before}, time.Time.Compare)}
	for _, revision := range revisions {
		g.Through = max(g.Through, revision)
	}
	if err := s.readHead(ctx, bucket, g.covers, func(key string, message rawstream.Message) error {
		if revisions[key] != message.Seq {
			g.Spared = append(g.Spared, key)
		}
		return nil
	}); err != nil {
		return err
	}
	data, err := encode(g)
	if err == nil {
		_, err = s.graves.Put(ctx, bucket, data)
	}
	return err
}

func (g grave) covers(message rawstream.Message) bool { return message.Seq <= g.Through }

// graveOf returns an empty grave for a bucket that has none.
func (s *Store) graveOf(ctx context.Context, bucket string) (grave, error) {
	stream, err := s.js.Stream(ctx, "KV_"+bucket)
	if err != nil {
		return grave{}, err
	}
	g, _, err := get[grave](ctx, s.graves, bucket)
	if created := stream.CachedInfo().Created; errors.Is(err, ErrNotFound) || err == nil && !g.Stream.Equal(created) {
		return grave{Stream: created}, nil
	}
	return g, err
}

// Rebury drops again what a crash of NATS has brought back. It must come before anything reads the tasks or runs.
func (s *Store) Rebury(ctx context.Context) error {
	if _, err := s.OpenRuns(ctx); err != nil {
		return err
	}
	if _, err := s.rebury(ctx, runsBucket); err != nil {
		return err
	}
	g, err := s.rebury(ctx, tasksBucket)
	if err != nil {
		return err
	}
	// A task that takes the id of a pruned one must not find that one's progress.
	for _, bucket := range []string{journalBucket, checkpointsBucket, evidenceBucket} {
		old := func(message rawstream.Message) bool { return message.Time.Before(g.Before) }
		if err := s.readHead(ctx, bucket, old, func(key string, message rawstream.Message) error {
			id, _, _ := strings.Cut(key, ".")
			record, err := s.Task(ctx, id)
			if errors.Is(err, ErrNotFound) {
				return s.DropTask(ctx, id)
			} else if err == nil && message.Time.Before(record.Task.CreatedAt.Add(-clockSlack)) {
				return purgeKeys(ctx, s.js, bucket, key)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) rebury(ctx context.Context, bucket string) (grave, error) {
	g, err := s.graveOf(ctx, bucket)
	if err != nil {
		return g, err
	}
	slices.Sort(g.Spared)
	return g, s.readHead(ctx, bucket, g.covers, func(key string, _ rawstream.Message) error {
		if _, spared := slices.BinarySearch(g.Spared, key); spared {
			return nil
		} else if bucket == tasksBucket { // a prune may have been cut short before it
			return s.DropTask(ctx, key)
		}
		return purgeKeys(ctx, s.js, bucket, key)
	})
}

// readHead visits a bucket's messages, oldest first, for as long as they are within its head.
func (s *Store) readHead(ctx context.Context, bucket string, within func(rawstream.Message) bool, visit func(key string, message rawstream.Message) error) error {
	stream, err := s.js.Stream(ctx, "KV_"+bucket)
	if err != nil {
		return err
	}
	prefix := "$KV." + bucket + "."
	return rawstream.Read(ctx, stream, prefix+">", func(message rawstream.Message) error {
		if !within(message) {
			return rawstream.ErrEnough
		}
		return visit(strings.TrimPrefix(message.Subject, prefix), message)
	})
}
