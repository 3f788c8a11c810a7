package store

import (
	"context"
	"fmt"

	"github.com/phonefleet/phonefleet/internal/task"
)

// An Entry is the journal's record of one action. It is written before the
// phone is touched, and again with the Outcome.
type Entry struct {
	Summary string    `json:"summary"`
	Risk    task.Risk `json:"risk,omitempty"`
	// Housekeeping, such as waking the screen, does not count as changing the phone.
	Housekeeping bool `json:"housekeeping,omitempty"`
	// Outside marks an action that has outside effects without a risk class, such as a shell command.
	Outside bool `json:"outside,omitempty"`
	// SignsIn marks an action of a set-up whose only risk is credentials.
	SignsIn bool `json:"signs_in,omitempty"`
	// Secret marks the typing of a secret, and SendsSecret the action that sent its form.
	Secret      bool `json:"secret,omitempty"`
	SendsSecret bool `json:"sends_secret,omitempty"`
	// Scene refers to what a flow's risky action was chosen on.
	Scene string `json:"scene,omitempty"`
	// HasOutput marks a flow's command. Its Output is inline, or else at OutputRef.
	HasOutput bool   `json:"has_output,omitempty"`
	Output    string `json:"output,omitempty"`
	OutputRef string `json:"output_ref,omitempty"`

	Outcome task.Outcome `json:"outcome,omitempty"` // empty until it is known
	Detail  string       `json:"detail,omitempty"`
	Cause   Cause        `json:"cause,omitempty"`
	// Unadmitted marks a refusal by the fleet's own stores, which says nothing about the phone or the app.
	Unadmitted bool `json:"unadmitted,omitempty"`
	// Seen says that the screen showed an unanswered action to have happened.
	Seen bool `json:"seen,omitempty"`
}

// Cause is the kind of trouble that an action met, where it is of a known kind.
type Cause string

// The kinds of Cause.
const (
	Unsupported  Cause = "unsupported" // the phone can never take this action
	OutOfService Cause = "out_of_service"
	Unreachable  Cause = "unreachable"
)

// Unsettled reports whether the action may still be on its way, or may have happened unseen.
func (e Entry) Unsettled() bool { return e.Outcome == "" || e.Outcome == task.Unknown && !e.Seen }

// AddTo returns the effects with this action's included.
func (e Entry) AddTo(effects task.Effects) task.Effects {
	if e.Housekeeping || e.Outcome == task.Refused || e.Outcome == task.Stale {
		return effects
	}
	effects.ChangedPhone = true
	if e.HasOutsideEffects() && (!effects.OutsideEffects || effects.OnlySignedIn && !e.SignsIn) {
		effects.OutsideEffects, effects.OutsideAction, effects.OnlySignedIn = true, e.String(), e.SignsIn
	}
	return effects
}

// HasOutsideEffects reports whether the action is one that must never be repeated.
func (e Entry) HasOutsideEffects() bool { return e.Risk != "" || e.Outside }

func (e Entry) String() string {
	if e.Risk == "" {
		return e.Summary
	}
	return fmt.Sprintf("%s (%s)", e.Summary, e.Risk)
}

// MainBranch is the journal's branch for a goal's own steps.
const MainBranch = "main"

// JournalKey names an action by the task's own counters. Temporal's run and
// activity ids would give a repeat a new name.
func JournalKey(call task.Call, branch string) string {
	return fmt.Sprintf("%s.%d.%s.%d", call.Task, call.Attempt, branch, call.Step)
}

// Entry returns a journal entry, or ErrNotFound.
func (s *Store) Entry(ctx context.Context, key string) (Entry, error) {
	entry, _, err := get[Entry](ctx, s.journal, key)
	return entry, err
}

// CreateEntry writes an action's first entry, or returns ErrExists.
func (s *Store) CreateEntry(ctx context.Context, key string, entry Entry) error {
	_, err := create(ctx, s.journal, key, entry)
	return err
}

// PutEntry writes a journal entry. Only the host that holds the phone's lease does.
func (s *Store) PutEntry(ctx context.Context, key string, entry Entry) error {
	data, err := encode(entry)
	if err == nil {
		_, err = s.journal.Put(ctx, key, data)
	}
	return err
}

// Journal returns all of a task's entries, oldest first.
func (s *Store) Journal(ctx context.Context, id string) ([]Entry, error) {
	var entries []Entry
	err := scan(ctx, s.journal, id+".>", func(entry Entry, _ uint64) { entries = append(entries, entry) })
	return entries, err
}
