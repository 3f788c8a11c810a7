package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/history"
	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	runsBucket     = "runs"
	runLogBucket   = "run-log"
	runFilesBucket = "run-files"
	maxPageBytes   = 512 << 10 // half of what NATS takes in one message
)

// Runs keeps regression runs: for each a small record, its input, a log while it is open, and then its result.
type Runs struct {
	js           jetstream.JetStream
	records, log jetstream.KeyValue
	files        jetstream.ObjectStore
}

// OpenRuns creates the buckets that are missing.
func (s *Store) OpenRuns(ctx context.Context) (_ *Runs, err error) {
	r := &Runs{js: s.js}
	if r.records, err = s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: runsBucket}); err == nil {
		r.log, err = s.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: runLogBucket})
	}
	if err == nil {
		r.files, err = s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: runFilesBucket})
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store of runs: %w", err)
	}
	return r, nil
}

// A RunRecord is a run as a list shows it, and what only the server needs.
type RunRecord struct {
	Run         run.Run `json:"run"`
	RequestHash string  `json:"request_hash"`
	SubmitSpan  string  `json:"submit_span"`
	// Started is set once Temporal is known to have the workflow.
	Started bool `json:"started,omitempty"`
	// Halt is set when the run is told to stop, and HaltNote may say by what.
	Halt     planner.Halt `json:"halt,omitempty"`
	HaltNote string       `json:"halt_note,omitempty"`
	// Announce is set while the webhook has still to hear of the run's end.
	Announce bool `json:"announce,omitempty"`

	Revision uint64 `json:"-"`
}

// A RunInput is all that was fixed when a run was accepted. Its cases are complete tasks, on pinned builds.
type RunInput struct {
	Spec     run.Spec              `json:"spec"`
	Layout   planner.Layout        `json:"layout"`
	LastGood map[string]task.Build `json:"last_good,omitempty"`
	Warnings []string              `json:"warnings,omitempty"`
}

// A RunFact is one line of a run's log. It has one field set.
type RunFact struct {
	Order   *planner.Order   `json:"order,omitempty"`
	Outcome *planner.Outcome `json:"outcome,omitempty"`
	GivenUp *planner.GivenUp `json:"given_up,omitempty"`
	// Decided is the key of a case and cell. It fixes that result's place in the run's stream.
	Decided string `json:"decided,omitempty"`
}

// A RunResult is a run that has ended, and the keys of its results in the order of its stream.
type RunResult struct {
	Run     run.Run  `json:"run"`
	Decided []string `json:"decided"`
}

// Create stores a new run, or returns ErrExists. Two calls for one id must not overlap.
func (r *Runs) Create(ctx context.Context, record RunRecord, input RunInput) (_ RunRecord, err error) {
	if _, err := r.Record(ctx, record.Run.ID); !errors.Is(err, ErrNotFound) {
		if err == nil {
			err = ErrExists
		}
		return record, err
	}
	if err := putObject(ctx, r.files, record.Run.ID+"/input", input); err != nil {
		return record, err
	}
	record.Revision, err = create(ctx, r.records, record.Run.ID, record)
	return record, err
}

// Record returns a run's record, or ErrNotFound.
func (r *Runs) Record(ctx context.Context, id string) (RunRecord, error) {
	record, revision, err := get[RunRecord](ctx, r.records, id)
	record.Revision = revision
	return record, err
}

// Change is ChangeTask for a run.
func (r *Runs) Change(ctx context.Context, id string, change func(*RunRecord) bool) (RunRecord, error) {
	for {
		record, err := r.Record(ctx, id)
		if err != nil || !change(&record) {
			return record, err
		}
		data, err := encode(record)
		if err != nil {
			return record, err
		}
		if record.Revision, err = r.records.Update(ctx, id, data, record.Revision); !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return record, err
		}
	}
}

// Each visits every run's record.
func (r *Runs) Each(ctx context.Context, visit func(RunRecord)) error {
	return scan(ctx, r.records, jetstream.AllKeys, func(record RunRecord, revision uint64) {
		record.Revision = revision
		visit(record)
	})
}

// Input returns what Create stored.
func (r *Runs) Input(ctx context.Context, id string) (RunInput, error) {
	return getObject[RunInput](ctx, r.files, id+"/input")
}

// Append adds to a log of so many pages, and returns how many it then has. It returns ErrExists
// if the log has grown meanwhile, so a writer with a stale view of the run cannot add to it.
func (r *Runs) Append(ctx context.Context, id string, pages int, facts []RunFact) (int, error) {
	data, err := encode(facts)
	if err != nil || len(facts) == 0 {
		return pages, err
	}
	if half := len(facts) / 2; len(data) > maxPageBytes && half > 0 {
		if pages, err = r.Append(ctx, id, pages, facts[:half]); err != nil {
			return pages, err
		}
		return r.Append(ctx, id, pages, facts[half:])
	}
	_, err = r.log.Create(ctx, fmt.Sprintf("%s.%d", id, pages), data)
	return pages + 1, err
}

// Log visits a run's facts, oldest first.
func (r *Runs) Log(ctx context.Context, id string, visit func(RunFact)) (pages int, err error) {
	err = scan(ctx, r.log, id+".*", func(facts []RunFact, _ uint64) {
		pages++
		for _, fact := range facts {
			visit(fact)
		}
	})
	return pages, err
}

// DropLog frees the log of a run that has ended.
func (r *Runs) DropLog(ctx context.Context, id string) error {
	return purgeKeys(ctx, r.js, runLogBucket, id+".*")
}

// PutResult stores how a run ended.
func (r *Runs) PutResult(ctx context.Context, result RunResult) error {
	return putObject(ctx, r.files, result.Run.ID+"/result", result)
}

// Result returns what PutResult stored.
func (r *Runs) Result(ctx context.Context, id string) (RunResult, error) {
	return getObject[RunResult](ctx, r.files, id+"/result")
}

func historyName(suite string) string { return fmt.Sprintf("history/%x", sha256.Sum256([]byte(suite))) }

// History returns a suite's history, which may be empty. It must not overlap with PutHistory.
func (r *Runs) History(ctx context.Context, suite string) (history.History, error) {
	past, err := getObject[history.History](ctx, r.files, historyName(suite))
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		err = nil
	}
	return past, err
}

// PutHistory replaces a suite's history.
func (r *Runs) PutHistory(ctx context.Context, suite string, past history.History) error {
	return putObject(ctx, r.files, historyName(suite), past)
}

func putObject[T any](ctx context.Context, objects jetstream.ObjectStore, name string, value T) error {
	data, err := encode(value)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, objectTimeout)
		defer cancel()
		_, err = objects.PutBytes(ctx, name, data)
	}
	return err
}

// objectTimeout replaces the client's five seconds, since a large run's objects are tens of megabytes.
const objectTimeout = 2 * time.Minute

func getObject[T any](ctx context.Context, objects jetstream.ObjectStore, name string) (value T, err error) {
	ctx, cancel := context.WithTimeout(ctx, objectTimeout)
	defer cancel()
	data, err := objects.GetBytes(ctx, name)
	if err != nil {
		return value, fmt.Errorf("reading %s: %w", name, err)
	}
	return decode[T](data)
}
