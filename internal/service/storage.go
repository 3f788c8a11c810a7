package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/serviceerror"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/triggering"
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

// DeleteBuilds forgets every build under a name. Tasks and runs that were given one keep its files.
func (s *Service) DeleteBuilds(ctx context.Context, name string) error {
	if name == "" {
		return wire.Invalid("the build's name is empty; `fleetctl build list` shows the names")
	}
	if _, err := s.history(ctx, name); err != nil {
		return err
	}
	access.Note(ctx, name)
	return s.Tasks.Store.DropBuilds(ctx, name)
}

// RemakeTimers gives Temporal the timer of each schedule whose timer it lacks, as after a restore.
func (s *Service) RemakeTimers(ctx context.Context) error {
	all, err := s.Tasks.Store.Schedules(ctx)
	for _, schedule := range all {
		err = errors.Join(err, s.remakeTimer(ctx, schedule.Name))
	}
	return err
}

func (s *Service) remakeTimer(ctx context.Context, name string) error {
	s.scheduling.Lock()
	defer s.scheduling.Unlock()
	ctx, cancel := context.WithTimeout(ctx, timerPatience)
	defer cancel()
	schedule, err := s.Tasks.Store.Schedule(ctx, name)
	if err != nil {
		return err
	}
	_, err = s.Triggers.Temporal.ScheduleClient().GetHandle(ctx, schedule.Timer).Describe(ctx)
	if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
		return triggering.StartCron(ctx, s.Triggers.Temporal, schedule)
	}
	return err
}
