package lifecycle

import (
	"context"
	"time"

	"github.com/phonefleet/phonefleet/internal/store"
)

// NoteAccepted keeps who first accepted a task's repair.
func (t *Tasks) NoteAccepted(ctx context.Context, id, by string, at time.Time) (store.Record, error) {
	return t.change(ctx, id, func(record *store.Record) bool {
		repair := record.Task.Repair
		if repair == nil || !repair.AcceptedAt.IsZero() {
			return false
		}
		repair.AcceptedBy, repair.AcceptedAt = by, at
		return true
	})
}
