package lifecycle

import (
	"cmp"
	"slices"

	"github.com/phonefleet/phonefleet/internal/task"
)

// CountUnfinished counts the tasks that have not ended, by their stored status.
func (t *Tasks) CountUnfinished() map[task.Status]int {
	t.index.mu.Lock()
	defer t.index.mu.Unlock()
	counts := map[task.Status]int{}
	for id := range t.index.open {
		counts[t.index.all[id].status]++
	}
	return counts
}

// LatestByPhone returns the ids of each phone's last n tasks, the newest first.
func (t *Tasks) LatestByPhone(n int) map[string][]string {
	latest := map[string][]summary{}
	t.index.mu.Lock()
	for _, s := range t.index.all {
		kept := latest[s.device]
		at, _ := slices.BinarySearchFunc(kept, s, func(a, b summary) int { return cmp.Compare(b.revision, a.revision) })
		if s.device != "" && at < n {
			latest[s.device] = slices.Insert(kept[:min(len(kept), n-1)], at, s)
		}
	}
	t.index.mu.Unlock()
	ids := make(map[string][]string, len(latest))
	for phone, kept := range latest {
		for _, s := range kept {
			ids[phone] = append(ids[phone], s.id)
		}
	}
	return ids
}
