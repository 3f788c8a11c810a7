package android

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

// A keeper runs one phone's service, and restarts it, until the link ends.
type keeper struct {
	pace     pace
	assigned chan struct{} // closed once assignment is set
	// hurry cuts short the pause before a restart.
	hurry chan struct{}

	mu sync.Mutex
	assignment
	current backend // nil while the service is down
	failure error   // why it is down
	// outcome is closed, and replaced, each time that the service comes up or goes down.
	outcome  chan struct{}
	stop     context.CancelCauseFunc
	finished bool
}

type assignment struct {
	name    string
	pinned  bool
	service service // nil for stock commands
}

var (
	errStarting  = errors.New("it is still being installed and started")
	errLinkEnded = errors.New("the link to the phone has ended")
)

func newKeeper(pace pace) *keeper {
	return &keeper{pace: pace, assigned: make(chan struct{}), hurry: make(chan struct{}), outcome: make(chan struct{}), failure: errStarting}
}

// assign takes the first assignment, and ignores later ones.
func (k *keeper) assign(work assignment) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.name == "" {
		k.assignment = work
		close(k.assigned)
	}
}

func (k *keeper) isAssigned() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.name != ""
}

func (k *keeper) run(ctx context.Context) {
	defer k.announce(nil, errLinkEnded)
	select {
	case <-ctx.Done():
		return
	case <-k.assigned:
	}
	for wait := k.pace.firstRestart; k.service != nil; wait = min(2*wait, k.pace.lastRestart) {
		began := time.Now()
		k.serveOnce(ctx)
		if time.Since(began) > k.pace.lastRestart {
			wait = k.pace.firstRestart
		}
		select {
		case <-ctx.Done():
			return
		case <-k.hurry:
		case <-time.After(wait):
		}
	}
}

func (k *keeper) serveOnce(ctx context.Context) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	k.mu.Lock()
	k.stop = stop
	k.mu.Unlock()
	stop(k.service.serve(ctx, func(running backend) { k.announce(running, nil) }))
	k.announce(nil, context.Cause(ctx))
}

func (k *keeper) announce(running backend, failure error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.current, k.failure, k.finished = running, failure, errors.Is(failure, errLinkEnded)
	close(k.outcome)
	k.outcome = make(chan struct{})
}

// await has a service that is down tried now, and waits at most limit for the outcome.
func (k *keeper) await(ctx context.Context, limit time.Duration) error {
	k.mu.Lock()
	outcome, settled := k.outcome, k.service == nil || k.current != nil || k.finished
	k.mu.Unlock()
	if settled {
		return nil
	}
	overdue := time.After(limit)
	for hurry := k.hurry; ; hurry = nil {
		select {
		case hurry <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		case <-outcome:
			return nil
		case <-overdue:
			return nil
		}
	}
}

// running returns the backend, nil for stock commands, or the failure of a pinned one.
func (k *keeper) running() (backend, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.current == nil && k.service != nil && k.pinned {
		return nil, k.pinErrorLocked(k.failure)
	}
	return k.current, nil
}

// pinErrorLocked passes on only the words of cause, whose kind would misplace the blame.
func (k *keeper) pinErrorLocked(cause error) error {
	kind := adapters.ErrOutOfService
	if k.finished || errors.Is(cause, adapters.ErrUnreachable) {
		kind = adapters.ErrUnreachable
	}
	return fmt.Errorf("%w: it is pinned to %s, which is not running: %s", kind, k.name, cause.Error())
}

// abandon has a backend that failed stopped, and later restarted. It returns
// once stock commands can take its place, or with an error if they may not.
func (k *keeper) abandon(ctx context.Context, failed backend, cause error) error {
	k.mu.Lock()
	outcome, isCurrent := k.outcome, k.current == failed
	if isCurrent {
		k.stop(cause)
	}
	k.mu.Unlock()
	if isCurrent {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-outcome:
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.pinned {
		return k.pinErrorLocked(cause)
	}
	return nil
}

// status returns the Backend and Notice of a Condition.
func (k *keeper) status() (name, notice string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.service == nil:
		return stockBackend, ""
	case k.current != nil:
		return k.name, ""
	case k.pinned:
		return k.name, fmt.Sprintf("the phone is pinned to %s, which is not running: %v", k.name, k.failure)
	}
	return stockBackend, fmt.Sprintf("stock commands are used while %s is not running: %v", k.name, k.failure)
}
