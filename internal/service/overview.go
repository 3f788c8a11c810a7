package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/phonefleet/phonefleet/internal/flow/nodes/feedback"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Nothing in this file asks a phone.

// Unfinished counts the tasks that have not ended, by status.
func (s *Service) Unfinished() map[task.Status]int { return s.Tasks.CountUnfinished() }

// LatestTasks returns the ids of each phone's last n tasks, the newest first.
func (s *Service) LatestTasks(n int) map[string][]string { return s.Tasks.LatestByPhone(n) }

// Queue returns the tasks that have waited longest for a phone, in the order in which they are served.
func (s *Service) Queue(ctx context.Context, limit int) (queued []task.Task, _ error) {
	ids := s.Tasks.Find(wire.Filter{Status: []task.Status{task.Queued}})
	for _, id := range slices.Backward(ids[max(0, len(ids)-limit):]) {
		record, err := s.record(ctx, id)
		if err != nil {
			return nil, err
		}
		if shown := s.view(record); shown.Status == task.Queued {
			queued = append(queued, shown)
		}
	}
	slices.SortStableFunc(queued, func(a, b task.Task) int { return cmp.Compare(b.Spec.Priority, a.Spec.Priority) })
	return queued, nil
}

// Panel returns what flows have put on a phone's status panel.
func (s *Service) Panel(ctx context.Context, phoneID string) (feedback.Panel, error) {
	return feedback.ReadPanel(ctx, s.Tasks.Store.Shelf(), phoneID)
}
