package lifecycle

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// An index holds just enough of every task to list and reconcile without reading them all.
type index struct {
	mu   sync.Mutex
	all  map[string]summary
	open map[string]struct{}

	onAttempt func(runID, taskID string)
}

type summary struct {
	id, device string
	run, suite string
	status     task.Status
	created    time.Time
	revision   uint64
	manual     bool
}

func (x *index) note(record store.Record) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.all == nil {
		x.all, x.open = map[string]summary{}, map[string]struct{}{}
	}
	now := record.Task
	if record.Revision <= x.all[now.ID].revision {
		return
	}
	var member task.Membership
	if now.Run != nil {
		if member = *now.Run; x.onAttempt != nil && now.Status != x.all[now.ID].status {
			x.onAttempt(member.Run, now.ID)
		}
	}
	x.all[now.ID] = summary{id: now.ID, device: now.Device, run: member.Run, suite: member.Suite, status: now.Status, created: now.CreatedAt, revision: record.Revision, manual: now.Spec.Manual != nil}
	if x.open[now.ID] = struct{}{}; now.Status.Final() {
		delete(x.open, now.ID)
	}
}

func (x *index) openIDs() []string {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Collect(maps.Keys(x.open))
}

// Unfinished counts the tasks that have not ended.
func (t *Tasks) Unfinished() int {
	t.index.mu.Lock()
	defer t.index.mu.Unlock()
	return len(t.index.open)
}

// FindInHand returns the ids of the open manual leases and of the tasks that wait for a person, newest first.
func (t *Tasks) FindInHand() []string {
	var found []summary
	t.index.mu.Lock()
	for id := range t.index.open {
		if s := t.index.all[id]; s.manual || s.status == task.WaitingForUser {
			found = append(found, s)
		}
	}
	t.index.mu.Unlock()
	return newestFirst(found)
}

// Find returns the ids of the tasks that fit, newest first and whatever the limit.
func (t *Tasks) Find(filter wire.Filter) []string {
	var found []summary
	t.index.mu.Lock()
	for _, s := range t.index.all {
		if (len(filter.Status) == 0 || slices.Contains(filter.Status, s.status)) &&
			(filter.Run == "" || filter.Run == s.run) && (filter.Suite == "" || filter.Suite == s.suite) &&
			(filter.Device == "" || filter.Device == s.device) && !s.created.Before(filter.Since) {
			found = append(found, s)
		}
	}
	t.index.mu.Unlock()
	return newestFirst(found)
}

func newestFirst(found []summary) []string {
	slices.SortFunc(found, func(a, b summary) int { return cmp.Or(b.created.Compare(a.created), cmp.Compare(a.id, b.id)) })
	var ids []string
	for _, s := range found {
		ids = append(ids, s.id)
	}
	return ids
}
