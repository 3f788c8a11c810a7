package store

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Schedule runs a suite at set times. Its runs are those that bear its name.
type Schedule struct {
	Name    string `json:"name"`
	Cron    string `json:"cron"`
	Zone    string `json:"zone"`
	Overlap string `json:"overlap"`
	Paused  bool   `json:"paused,omitempty"`
	// Timer is the id of its Temporal Schedule.
	Timer string `json:"timer"`
	// Owner is the name of the token whose rights its runs have.
	Owner string `json:"owner"`
	Suite string `json:"suite"`
	// Spec is what PutScheduledSpec returned.
	Spec      string    `json:"spec"`
	CreatedAt time.Time `json:"created_at"`

	// Queued is the key of the firing that waits for an earlier run.
	Queued string `json:"queued,omitempty"`
	// Missed are the latest of MissedCount misses, newest first.
	Missed      []task.Miss `json:"missed,omitempty"`
	MissedCount int         `json:"missed_count,omitempty"`
}

// PutSchedule adds or replaces a schedule.
func (s *Store) PutSchedule(ctx context.Context, schedule Schedule) error {
	return replace(ctx, s.flows, keyOf("schedule", schedule.Name), schedule)
}

// Schedule returns a schedule, or ErrNotFound.
func (s *Store) Schedule(ctx context.Context, name string) (Schedule, error) {
	schedule, _, err := get[Schedule](ctx, s.flows, keyOf("schedule", name))
	return schedule, err
}

// Schedules returns all schedules.
func (s *Store) Schedules(ctx context.Context) ([]Schedule, error) {
	return all[Schedule](ctx, s.flows, "schedule")
}

// DeleteSchedule forgets a schedule.
func (s *Store) DeleteSchedule(ctx context.Context, name string) error {
	return s.flows.Purge(ctx, keyOf("schedule", name))
}

// PutScheduledSpec stores a suite, which may be too large for a record, and returns a reference to it.
func (s *Store) PutScheduledSpec(ctx context.Context, spec run.Spec) (ref string, _ error) {
	ref = "schedules/" + rand.Text()
	data, err := encode(spec)
	if err == nil {
		_, err = s.artifacts.PutBytes(ctx, ref, data)
	}
	return ref, err
}

// ScheduledSpec returns what PutScheduledSpec stored.
func (s *Store) ScheduledSpec(ctx context.Context, ref string) (run.Spec, error) {
	data, err := s.artifacts.GetBytes(ctx, ref)
	if err != nil {
		return run.Spec{}, err
	}
	return decode[run.Spec](data)
}

// DeleteScheduledSpec forgets what PutScheduledSpec stored.
func (s *Store) DeleteScheduledSpec(ctx context.Context, ref string) error {
	return s.artifacts.Delete(ctx, ref)
}
