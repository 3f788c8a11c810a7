package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// AddEvent appends to a task's log. A step has at most one event of each
// type, so a repeated activity does not log twice.
func (s *Store) AddEvent(ctx context.Context, id string, event task.Event) error {
	event.Time = time.Now().UTC()
	event.Began = event.Began.UTC()
	_, err := create(ctx, s.events, fmt.Sprintf("%s.%d.%d.%s", id, event.Attempt, event.Step, event.Type), event)
	if errors.Is(err, ErrExists) {
		return nil
	}
	return err
}

// Events returns a task's log, oldest first.
func (s *Store) Events(ctx context.Context, id string) ([]task.Event, error) {
	events := []task.Event{}
	err := scan(ctx, s.events, id+".>", func(event task.Event, _ uint64) {
		event.Seq = len(events) + 1
		events = append(events, event)
	})
	return events, err
}

// A Follower receives a task's log and its record, from the start and as they grow.
type Follower struct {
	OnEvent  func(task.Event)
	OnRecord func(Record)
	// Done is asked after each of the above, and every Tick.
	Done func() bool
	Tick time.Duration
}

// Follow feeds a Follower until it is done or ctx ends.
func (s *Store) Follow(ctx context.Context, id string, follower Follower) error {
	events, err := s.events.Watch(ctx, id+".>")
	if err != nil {
		return err
	}
	defer stopWatching(events)
	records, err := s.tasks.Watch(ctx, id)
	if err != nil {
		return err
	}
	defer stopWatching(records)
	tick := time.NewTicker(follower.Tick)
	defer tick.Stop()

	for seq, open := 0, true; open; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
		case entry, ok := <-events.Updates():
			if open = ok; entry != nil {
				event, err := decode[task.Event](entry.Value())
				if err != nil {
					return err
				}
				seq++
				event.Seq = seq
				follower.OnEvent(event)
			}
		case entry, ok := <-records.Updates():
			if open = ok; entry != nil {
				record, err := decode[Record](entry.Value())
				if err != nil {
					return err
				}
				follower.OnRecord(record)
			}
		}
		if follower.Done() {
			return nil
		}
	}
	return errors.New("the watch on the task ended")
}
