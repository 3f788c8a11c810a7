package triggering

import "github.com/phonefleet/phonefleet/internal/task"

// Unsettled returns the ids of the tasks whose end a lane has yet to see. If one were deleted, the lane would submit it again.
func (k *Keeper) Unsettled() (ids []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, e := range k.enabled {
		for _, lane := range e.lanes {
			for _, run := range lane.Runs {
				ids = append(ids, task.IDFor(e.keyOf(run.Event)))
			}
		}
	}
	return ids
}
