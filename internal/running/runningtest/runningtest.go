// Package runningtest stands in for the phones and tasks of a run, so that tests can drive one without either.
package runningtest

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/running"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Fleet is a running.Pool, and running.Attempts that pass as soon as they are accepted.
type Fleet struct {
	// Trouble, if set, is asked before and after each task is stored. Its error is that of the call.
	Trouble func() error

	phones  []devicepool.Phone
	mu      sync.Mutex
	ran     map[string]string // the phone of each task
	changed func(runID, taskID string)
}

// NewFleet spreads phones evenly over models.
func NewFleet(phones, models int) *Fleet {
	f := &Fleet{ran: map[string]string{}, Trouble: func() error { return nil }}
	for i := range phones {
		f.phones = append(f.phones, devicepool.Phone{ID: fmt.Sprint("phone-", i), Model: fmt.Sprint("M", i%models), Platform: "android", State: devicepool.Ready})
	}
	return f
}

// Submit starts a run of so many cases on each model.
func Submit(t testing.TB, runs *running.Runs, id string, cases int) {
	t.Helper()
	input := store.RunInput{Spec: run.Spec{Name: id, Each: []string{"model"}}}
	for i := range cases {
		input.Spec.Cases = append(input.Spec.Cases, run.Case{Name: fmt.Sprint("case ", i), Task: task.Spec{Goal: "Open Settings"}})
	}
	var err error
	if input.Layout, err = planner.Lay(input.Spec, runs.Rack()); err == nil {
		err = runs.Accept(t.Context(), running.Submission{ID: id, Input: input})
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Ran counts the distinct tasks that were accepted.
func (f *Fleet) Ran() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.ran)
}

// AcceptAttempt implements running.Attempts.
func (f *Fleet) AcceptAttempt(_ context.Context, id string, spec task.Spec, member task.Membership) error {
	if err := f.Trouble(); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range f.phones {
		if phone := f.phones[(len(f.ran)+i)%len(f.phones)]; phone.Model == spec.On["model"] {
			f.ran[id] = phone.ID
			break
		}
	}
	if err := f.Trouble(); err != nil {
		return err // and nobody hears of the task's end
	}
	f.changed(member.Run, id)
	return nil
}

// CancelAttempt implements running.Attempts. The task has already ended.
func (f *Fleet) CancelAttempt(context.Context, string) error { return nil }

// Attempt implements running.Attempts.
func (f *Fleet) Attempt(_ context.Context, id string) (task.Task, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	phone, known := f.ran[id]
	if !known {
		return task.Task{}, store.ErrNotFound
	}
	now := time.Now()
	return task.Task{ID: id, Status: task.Succeeded, Verified: true, Device: phone, StartedAt: now.Add(-time.Minute), FinishedAt: now}, nil
}

// OnAttempt implements running.Attempts.
func (f *Fleet) OnAttempt(changed func(runID, taskID string)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.changed = changed
}

// Phones implements running.Pool.
func (f *Fleet) Phones() []devicepool.Phone { return f.phones }

// Check implements running.Pool.
func (f *Fleet) Check(on devicepool.Selector) ([]devicepool.Phone, error) { return on.Filter(f.phones) }

// Explain implements running.Pool.
func (f *Fleet) Explain(string) string { return "" }

// Items implements running.Pool.
func (f *Fleet) Items(string) []devicepool.Item { return nil }

// Quarantine implements running.Pool.
func (f *Fleet) Quarantine(context.Context, string, string, devicepool.Actor) error {
	return errors.New("no stand-in phone fails")
}
