package service

import (
	"context"
	"fmt"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Prune deletes now what a retention of that length would.
func (s *Service) Prune(ctx context.Context, asked wire.PruneRequest) (wire.Pruned, error) {
	age := time.Duration(asked.OlderThan)
	if age < time.Second {
		return wire.Pruned{}, wire.Invalid("older_than is %s; give a time of a second or more, like 168h", age)
	}
	pruned, err := s.Upkeep.Prune(ctx, time.Now().Add(-age))
	access.Note(ctx, fmt.Sprintf("older than %s: %d runs, %d tasks, %d builds", age, pruned.Runs, pruned.Tasks, pruned.Builds))
	return pruned, err
}
