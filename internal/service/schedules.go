package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/triggering"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	maxSchedules = 200
	// timerPatience bounds the wait for Temporal to say a schedule's next time.
	timerPatience = 20 * time.Second
)

var scheduleName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

func (s *Service) schedule(ctx context.Context, name string) (store.Schedule, error) {
	stored, err := s.Tasks.Store.Schedule(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		err = wire.NotFound("no schedule is named %.80q; `fleetctl schedule list` shows them", name)
	}
	return stored, err
}

// CreateSchedule stores a suite, and runs it at set times with the caller's rights.
func (s *Service) CreateSchedule(ctx context.Context, name string, asked run.ScheduleRequest) (run.Schedule, error) {
	switch {
	case len(name) > 200 || !scheduleName.MatchString(name):
		return run.Schedule{}, wire.Invalid("%.80q cannot name a schedule; use up to 200 bytes of letters, digits, . _ and -, as in nightly", name)
	case asked.Spec == nil || strings.TrimSpace(asked.Cron) == "":
		return run.Schedule{}, wire.Invalid(`a schedule needs a suite and its times; give a file, and --cron "0 2 * * *"`)
	}
	s.scheduling.Lock()
	defer s.scheduling.Unlock()
	all, err := s.Tasks.Store.Schedules(ctx)
	switch {
	case err != nil:
		return run.Schedule{}, err
	case slices.ContainsFunc(all, func(other store.Schedule) bool { return other.Name == name }):
		return run.Schedule{}, wire.Conflict("the schedule %s exists; change it with `fleetctl schedule update`, or choose another name", name)
	case len(all) >= maxSchedules:
		return run.Schedule{}, wire.Conflict("there are %d schedules, which is the limit; delete some", maxSchedules)
	}
	return s.saveSchedule(context.WithoutCancel(ctx), store.Schedule{Name: name, Zone: "UTC", Overlap: run.OverlapSkip, CreatedAt: time.Now().UTC()}, asked)
}

// UpdateSchedule changes what is asked for. Later runs have the caller's rights.
func (s *Service) UpdateSchedule(ctx context.Context, name string, asked run.ScheduleRequest) (run.Schedule, error) {
	s.scheduling.Lock()
	defer s.scheduling.Unlock()
	before, err := s.schedule(ctx, name)
	if err != nil {
		return run.Schedule{}, err
	}
	return s.saveSchedule(context.WithoutCancel(ctx), before, asked)
}

// saveSchedule makes a new timer and suite beside the old ones, so that one write changes all or nothing.
func (s *Service) saveSchedule(ctx context.Context, before store.Schedule, asked run.ScheduleRequest) (_ run.Schedule, err error) {
	now := before
	now.Cron, now.Zone = cmp.Or(strings.TrimSpace(asked.Cron), before.Cron), cmp.Or(strings.TrimSpace(asked.TimeZone), before.Zone)
	now.Overlap, now.Owner = cmp.Or(strings.ToLower(asked.Overlap), before.Overlap), access.From(ctx).Name
	if !isZone(now.Zone) {
		return run.Schedule{}, wire.Invalid("%.60q is not a time zone; give one such as Europe/Berlin, Asia/Shanghai or UTC", now.Zone)
	}
	if !slices.Contains(run.Overlaps, now.Overlap) {
		return run.Schedule{}, wire.Invalid("overlap is %.60q; choose from %v", now.Overlap, run.Overlaps)
	}
	defer func() {
		if err != nil {
			s.discard(ctx, now, before)
		}
	}()
	if err = s.takeSuite(ctx, &now, asked.Spec); err != nil {
		return run.Schedule{}, err
	}
	if err = s.takeTimer(ctx, &now, now.Cron != before.Cron || now.Zone != before.Zone); err != nil {
		return run.Schedule{}, err
	}
	if err := s.Tasks.Store.PutSchedule(ctx, now); err != nil {
		before = now // the write may have happened, so both must stay
		return run.Schedule{}, err
	}
	s.discard(ctx, before, now)
	access.Note(ctx, fmt.Sprintf("%s at %s %s, overlap %s", now.Suite, now.Cron, now.Zone, now.Overlap))
	return s.viewSchedule(ctx, now), nil
}

// takeSuite checks the given suite, or else the stored one, as the caller's submission, and stores a given one.
func (s *Service) takeSuite(ctx context.Context, schedule *store.Schedule, given *run.Spec) (err error) {
	var spec run.Spec
	if given != nil {
		spec = *given
	} else if spec, err = s.Tasks.Store.ScheduledSpec(ctx, schedule.Spec); err != nil {
		return err
	}
	spec.Cases = slices.Clone(spec.Cases)
	for i := range spec.Cases { // a build's age matters only when the schedule fires
		trial := &spec.Cases[i].Task
		trial.Install = slices.Clone(trial.Install)
		for at := range trial.Install {
			trial.Install[at].MaxAge = 0
		}
	}
	if _, err := s.newRunCheck(spec, false).input(ctx); err != nil || given == nil {
		return err
	}
	schedule.Suite = given.Name
	schedule.Spec, err = s.Tasks.Store.PutScheduledSpec(ctx, *given)
	return err
}

// takeTimer keeps a timer that works and has the right times.
func (s *Service) takeTimer(ctx context.Context, schedule *store.Schedule, retimed bool) error {
	ctx, cancel := context.WithTimeout(ctx, timerPatience)
	defer cancel()
	if !retimed {
		if _, err := triggering.NextTime(ctx, s.Triggers.Temporal, schedule.Timer); err == nil {
			return nil
		}
	}
	schedule.Timer = "schedule-" + strings.ToLower(rand.Text())
	return triggering.StartCron(ctx, s.Triggers.Temporal, *schedule)
}

// discard deletes the timer and the suite of a schedule's one version, unless the kept version shares them.
func (s *Service) discard(ctx context.Context, old, kept store.Schedule) {
	var err error
	if old.Timer != kept.Timer && old.Timer != "" {
		err = triggering.DeleteSchedule(ctx, s.Triggers.Temporal, old.Timer) // if this fails, its next firing deletes it
	}
	if old.Spec != kept.Spec && old.Spec != "" {
		err = errors.Join(err, s.Tasks.Store.DeleteScheduledSpec(ctx, old.Spec))
	}
	if err != nil {
		slog.Warn("what a schedule no longer needs was not deleted", "schedule", old.Name, "error", err)
	}
}

// PauseSchedule stops or resumes a schedule's firings. Its runs go on.
func (s *Service) PauseSchedule(ctx context.Context, name string, paused bool) (run.Schedule, error) {
	s.scheduling.Lock()
	defer s.scheduling.Unlock()
	stored, err := s.schedule(ctx, name)
	if err != nil {
		return run.Schedule{}, err
	}
	// In this order, a crash never leaves a record that promises runs with a timer that stands still.
	ctx, stored.Paused = context.WithoutCancel(ctx), paused
	timer := s.Triggers.Temporal.ScheduleClient().GetHandle(ctx, stored.Timer)
	if !paused {
		err = timer.Unpause(ctx, client.ScheduleUnpauseOptions{})
	}
	if err == nil {
		err = s.Tasks.Store.PutSchedule(ctx, stored)
	}
	if err == nil && paused {
		err = timer.Pause(ctx, client.SchedulePauseOptions{})
	}
	if err != nil {
		return run.Schedule{}, err
	}
	return s.viewSchedule(ctx, stored), nil
}

// DeleteSchedule forgets a schedule. Its runs go on.
func (s *Service) DeleteSchedule(ctx context.Context, name string) error {
	s.scheduling.Lock()
	defer s.scheduling.Unlock()
	stored, err := s.schedule(ctx, name)
	if ctx = context.WithoutCancel(ctx); err == nil {
		err = s.Tasks.Store.DeleteSchedule(ctx, name)
	}
	if err == nil {
		s.discard(ctx, stored, store.Schedule{})
	}
	return err
}

// Schedules lists the schedules by name.
func (s *Service) Schedules(ctx context.Context) ([]run.Schedule, error) {
	all, err := s.Tasks.Store.Schedules(ctx)
	slices.SortFunc(all, func(a, b store.Schedule) int { return strings.Compare(a.Name, b.Name) })
	shown, turns := make([]run.Schedule, len(all)), make(chan struct{}, 4)
	ctx, cancel := context.WithTimeout(ctx, timerPatience)
	defer cancel()
	var viewing sync.WaitGroup
	for i, stored := range all {
		turns <- struct{}{}
		viewing.Go(func() { shown[i] = s.viewSchedule(ctx, stored); <-turns })
	}
	viewing.Wait()
	return shown, err
}

func (s *Service) viewSchedule(ctx context.Context, stored store.Schedule) run.Schedule {
	ctx, cancel := context.WithTimeout(ctx, timerPatience)
	defer cancel()
	shown := run.Schedule{
		Name: stored.Name, Suite: stored.Suite, Cron: stored.Cron, TimeZone: stored.Zone, Overlap: stored.Overlap, Paused: stored.Paused,
		Owner: stored.Owner, Queued: stored.Queued != "", MissedCount: stored.MissedCount, Missed: orEmpty(stored.Missed),
	}
	if runs := s.runsOf(stored); len(runs) > 0 {
		last, err := s.Runs.Summary(ctx, runs[0].ID)
		if shown.LastRun = &last; err != nil {
			shown.LastRun = &runs[0] // as it was stored, without its progress
		}
	}
	if !stored.Paused {
		next, err := triggering.NextTime(ctx, s.Triggers.Temporal, stored.Timer)
		if zone, zoneErr := time.LoadLocation(stored.Zone); err == nil && zoneErr == nil {
			shown.Next = next.In(zone)
		} else {
			shown.Trouble = fmt.Sprintf("its timer gives no next time (%v); if that lasts, run `fleetctl schedule update %s`", cmp.Or(err, zoneErr), stored.Name)
		}
	}
	return shown
}

// runsOf returns a schedule's runs, newest first.
func (s *Service) runsOf(schedule store.Schedule) (runs []run.Run) {
	for _, record := range s.Runs.Records() {
		if record.Run.Schedule == schedule.Name && !record.Run.CreatedAt.Before(schedule.CreatedAt) {
			runs = append(runs, record.Run)
		}
	}
	return runs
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
