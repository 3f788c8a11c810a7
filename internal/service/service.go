// Package service is what users can ask of the fleet, whatever the front. It
// checks their input, and words every refusal as a *wire.Refusal.
package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/internal/deciding"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/running"
	"github.com/phonefleet/phonefleet/internal/secrets"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/triggering"
	"github.com/phonefleet/phonefleet/internal/upkeep"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// maxUnfinished stops a runaway script before the queue outgrows the server.
const maxUnfinished = 20_000

// A Service is safe for concurrent use.
type Service struct {
	Tasks *lifecycle.Tasks
	Runs  *running.Runs
	NATS  *nats.Conn
	// Defaults fill what a Spec leaves out.
	Defaults task.Spec
	Agent    *deciding.Agent
	Vault    *secrets.Vault
	Triggers *triggering.Keeper
	Upkeep   *upkeep.Keeper

	// StartedAt tells the firings that fleetd was down for from the others.
	StartedAt time.Time

	changingFlows, scheduling sync.Mutex
}

// Plan checks a spec and says what submitting it would do.
func (s *Service) Plan(ctx context.Context, spec task.Spec) (wire.Plan, error) {
	plan, _, err := s.planWithFlow(ctx, spec)
	return plan, err
}

// planWithFlow also returns the text of the spec's flow, which is not yet stored.
func (s *Service) planWithFlow(ctx context.Context, spec task.Spec) (plan wire.Plan, checked checkedFlow, err error) {
	if err := spec.Validate(); err != nil {
		return plan, checked, wire.Invalid("%v", err)
	}
	if spec.Flow != nil {
		if checked, err = s.checkFlow(ctx, &spec); err != nil {
			return plan, checked, err
		}
	}
	if err := s.checkFixture(ctx, &spec, &checked); err != nil {
		return plan, checked, err
	}
	if err := pinBuilds(ctx, &spec, s.findBuild); err != nil {
		return plan, checked, err
	}
	plan, err = s.plan(ctx, spec, newFindings())
	plan.Warnings = append(plan.Warnings, checked.warnings...)
	return plan, checked, err
}

func (s *Service) plan(ctx context.Context, spec task.Spec, known findings) (wire.Plan, error) {
	if err := mayRun(ctx, spec); err != nil {
		return wire.Plan{}, err
	}
	spec.Goal = strings.TrimSpace(spec.Goal)
	spec.Provider = cmp.Or(strings.ToLower(spec.Provider), s.Defaults.Provider)
	spec.MaxSteps = cmp.Or(spec.MaxSteps, s.Defaults.MaxSteps)
	spec.MaxModelCalls = cmp.Or(spec.MaxModelCalls, s.Defaults.MaxModelCalls)
	spec.Within = cmp.Or(spec.Within, s.Defaults.Within)
	spec.Timeout = cmp.Or(spec.Timeout, s.Defaults.Timeout)
	spec.QueueTimeout = cmp.Or(spec.QueueTimeout, s.Defaults.QueueTimeout)
	if err := s.Agent.Providers.Missing(spec.Provider); err != nil && spec.Instrumentation == nil {
		return wire.Plan{}, wire.Invalid("%v", err)
	}
	if err := s.checkSecrets(ctx, spec, known); err != nil {
		return wire.Plan{}, err
	}
	if err := s.checkResources(spec); err != nil {
		return wire.Plan{}, err
	}
	phones, err := s.placeOnce(&spec, known)
	if err != nil {
		return wire.Plan{}, wire.Invalid("%v", err)
	}
	return wire.Plan{Spec: spec, Devices: orEmpty(phones), Warnings: doubtsAbout(spec)}, nil
}

// Submit accepts a task. The same key and spec give the same task, and created false.
func (s *Service) Submit(ctx context.Context, spec task.Spec, idempotencyKey string) (_ task.Task, created bool, _ error) {
	hash, err := requestHash(spec, idempotencyKey)
	if err != nil {
		return task.Task{}, false, err
	}
	id := task.IDFor(cmp.Or(idempotencyKey, rand.Text()))
	record, err := s.Tasks.Store.Task(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		record, err = s.accept(ctx, id, spec, hash)
		created = err == nil
	}
	if err != nil && !errors.Is(err, store.ErrExists) {
		return task.Task{}, false, err
	}
	if record.RequestHash != hash {
		return task.Task{}, false, keyReused(idempotencyKey, id)
	}
	noteSubmission(ctx, record.Task, created)
	return s.view(record), created, nil
}

func (s *Service) accept(ctx context.Context, id string, spec task.Spec, hash string) (store.Record, error) {
	plan, checked, err := s.planWithFlow(ctx, spec)
	if err != nil {
		return store.Record{}, err
	}
	if err := s.checkUploaded(ctx, plan.Spec, newFindings()); err != nil {
		return store.Record{}, err
	}
	if err := s.Upkeep.Room(); err != nil {
		return store.Record{}, err
	}
	if s.Tasks.Unfinished() >= maxUnfinished {
		return store.Record{}, wire.Unavailable("%d tasks are unfinished, which is the limit; wait for some, or cancel them", maxUnfinished)
	}
	if err := s.storeFlows(ctx, &plan.Spec, checked); err != nil {
		return store.Record{}, err
	}
	return s.Tasks.Accept(ctx, id, plan.Spec, hash)
}

// requestHash is of the spec as sent, so that a change of the server's defaults does not make it another request.
func requestHash[Spec task.Spec | run.Spec](spec Spec, idempotencyKey string) (string, error) {
	if len(idempotencyKey) > task.MaxIdempotencyKeyLength {
		return "", wire.Invalid("the idempotency key is longer than %d bytes; shorten it", task.MaxIdempotencyKeyLength)
	}
	sent, err := json.Marshal(spec)
	return digest(string(sent)), err
}

func keyReused(idempotencyKey, id string) error {
	return wire.Conflict("idempotency key %q was used for another request (%s); use a new key, or send that request unchanged", idempotencyKey, id)
}

func digest(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}

// Cancel asks a task to stop. Asking again is harmless.
func (s *Service) Cancel(ctx context.Context, id string) (task.Task, error) {
	if _, err := s.record(ctx, id); err != nil {
		return task.Task{}, err
	}
	record, err := s.Tasks.Cancel(ctx, id)
	if status := record.Task.Status; err == nil && status.Final() && status != task.Cancelled {
		err = wire.Conflict("%s has already %s, so there is nothing to cancel", id, status)
	}
	return s.view(record), err
}

// Retry runs a failed or cancelled task again, if it left the phone as it was.
func (s *Service) Retry(ctx context.Context, id string) (task.Task, error) {
	if _, err := s.record(ctx, id); err != nil {
		return task.Task{}, err
	}
	record, err := s.Tasks.Retry(ctx, id, func(ended task.Task) error {
		switch {
		case ended.Run != nil:
			return wire.Conflict("%s is an attempt of %s, whose verdicts rest on it; use `fleetctl submit --rerun-failed %[2]s`", id, ended.Run.Run)
		case !ended.Status.Final():
			return wire.Conflict("%s is still %s; wait for it to end, or cancel it", id, ended.Status)
		case ended.Status == task.Succeeded:
			return wire.Conflict("%s has succeeded; submit a new task to run it again", id)
		case ended.ChangedPhone:
			return wire.Conflict("%s has already changed the phone, so a retry could repeat an action; read `fleetctl events %s`, then submit a new task", id, id)
		}
		return cmp.Or(s.mayRunAgain(ctx, ended.Spec), s.Upkeep.Room())
	})
	return s.view(record), err
}

// StoresFailed words for a user an error of the service that is no refusal.
func StoresFailed(err error) *wire.Refusal {
	return &wire.Refusal{Status: http.StatusServiceUnavailable, Detail: "fleetd could not use its stores (" + err.Error() + "); look at its log and free disk space, then try again"}
}

func orEmpty[T any](values []T) []T {
	if values == nil {
		return []T{}
	}
	return values
}
