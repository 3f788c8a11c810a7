package store

import (
	"errors"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

func TestReburyDropsTheCondemnedAndWhatANamesakeWouldInherit(t *testing.T) {
	s := openStores(t)
	for _, id := range []string{"older", "condemned", "reused", "newer"} {
		s.addTask(id, 1)
	}
	s.ok(errorOf(s.ChangeTask(s.ctx, "reused", func(record *Record) bool {
		record.Task.CreatedAt = time.Now().Add(2 * clockSlack)
		return true
	})))
	condemned, err := s.Task(s.ctx, "condemned")
	s.ok(err)
	s.ok(s.CondemnTasks(s.ctx, map[string]uint64{"condemned": condemned.Revision}, time.Now()))
	s.ok(s.Rebury(s.ctx))

	type left struct{ record, journal, checkpoint, events bool }
	whole := left{true, true, true, true}
	for id, want := range map[string]left{"older": whole, "newer": whole, "condemned": {}, "reused": {record: true, events: true}} {
		journal, journalErr := s.Journal(s.ctx, id)
		events, eventsErr := s.Events(s.ctx, id)
		s.ok(errors.Join(journalErr, eventsErr))
		checkpointErr := errorOf(s.Checkpoint(s.ctx, task.Call{Task: id, Attempt: 1}, task.MainFlow))
		if got := (left{errorOf(s.Task(s.ctx, id)) == nil, len(journal) > 0, checkpointErr == nil, len(events) > 0}); got != want {
			t.Errorf("%s has %+v, want %+v", id, got, want)
		}
	}
}
