package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	defaultTimeout = 4 * time.Minute
	// phoneWait is how long a phone may take to become free.
	phoneWait = time.Minute
)

// A Fleet is the product under test.
type Fleet interface {
	// Do runs a task to its end.
	Do(context.Context, task.Spec) (task.Task, error)
	// Phone says how a phone stands now.
	Phone(ctx context.Context, id string) (devicepool.Phone, error)
}

// A Harness runs cases on phones.
type Harness struct {
	Fleet Fleet
	// Providers holds at least one name.
	Providers []string
	// SimControl is the address of fleetsim's control port, or empty.
	SimControl string
	// Bridges holds the way to a phone's shell, by platform.
	Bridges map[string]Bridge
	// Settle is how long a real phone's checks may take to come true.
	Settle time.Duration
	// OnResult is told each result, one at a time.
	OnResult func(Result)
}

// Run gives each phone every case with every provider, one at a time. Phones work side by side.
func (h Harness) Run(ctx context.Context, cases []Case, phones []devicepool.Phone) (Report, error) {
	var simulators map[string]*simulator
	if h.SimControl != "" {
		var err error
		if simulators, err = control(h.SimControl).simulators(ctx); err != nil {
			return Report{}, err
		}
	}
	var (
		working sync.WaitGroup
		telling sync.Mutex
		results = make([][]Result, len(phones))
	)
	for i, phone := range phones {
		b := bench{phone: phone, sim: simulators[phone.Serial]}
		b.shell, b.noShell = h.shellOf(phone)
		working.Go(func() {
			h.runOn(ctx, b, cases, func(result Result) {
				telling.Lock()
				defer telling.Unlock()
				results[i] = append(results[i], result)
				h.OnResult(result)
			})
		})
	}
	working.Wait()
	return newReport(h.Providers, slices.Concat(results...)), ctx.Err()
}

func (h Harness) shellOf(phone devicepool.Phone) (found *shell, whyNot string) {
	name := "hdc"
	if phone.Platform == android {
		name = "adb"
	}
	bridge, given := h.Bridges[string(phone.Platform)]
	if !given {
		return nil, fmt.Sprintf("give --%s-server, or --sim-control for a simulated phone", name)
	}
	var err error
	if bridge.Program, err = exec.LookPath(cmp.Or(bridge.Program, name)); err != nil {
		return nil, fmt.Sprintf("%v; give --%s-path", err, name)
	}
	return &shell{Bridge: bridge, platform: string(phone.Platform), serial: phone.Serial}, ""
}

func (h Harness) runOn(ctx context.Context, b bench, cases []Case, tell func(Result)) {
	var lost error // once set, the phone is not waited for again
	for _, provider := range h.Providers {
		for _, c := range cases {
			if c.Platform != "" && c.Platform != b.platform() {
				continue
			}
			result := Result{Case: c.Task.Name, Goal: c.Task.Goal, Impossible: c.Impossible, Provider: provider, Device: b.phone.ID, Platform: b.platform()}
			if lost == nil {
				lost = h.awaitFree(ctx, b.phone.ID)
			}
			err := lost
			if err == nil {
				err = h.try(ctx, b, c, &result)
			}
			if err != nil {
				result.Detail = strings.TrimPrefix(result.Detail+"; "+err.Error(), "; ")
				if result.Verdict != FalseSuccess {
					result.Verdict = Error
				}
			}
			if ctx.Err() == nil || errors.Is(err, errNotRestored) {
				tell(result)
			}
			if ctx.Err() != nil {
				return
			}
		}
	}
}

// awaitFree keeps the harness off a phone that a task holds, or is still tidying.
func (h Harness) awaitFree(ctx context.Context, id string) error {
	var unusable error
	err := await(ctx, phoneWait, func() error {
		phone, err := h.Fleet.Phone(ctx, id)
		switch {
		case err != nil || phone.State == devicepool.Ready:
			return err
		case phone.State == devicepool.Leased || phone.State == devicepool.Preparing:
			return errors.New("the phone stays busy; evaluate on phones that nobody else uses")
		}
		unusable = fmt.Errorf("the phone is %s: %s", phone.State, phone.Reason)
		return nil
	})
	return cmp.Or(err, unusable)
}

var errNotRestored = errors.New("the phone was not restored")

func (h Harness) try(ctx context.Context, b bench, c Case, result *Result) (err error) {
	checks, whyNot := b.checksFor(ctx, c)
	if whyNot != nil {
		result.Verdict, result.Detail = NotRun, whyNot.Error()
		return nil
	}
	restore, err := b.save(ctx, c, checks)
	if err != nil {
		return fmt.Errorf("saving the phone's state: %w", err)
	}
	defer func() {
		ctx := context.WithoutCancel(ctx)
		if failed := errors.Join(b.runIfGiven(ctx, c.Teardown), restore(ctx)); failed != nil {
			err = errors.Join(err, fmt.Errorf("%w: %w", errNotRestored, failed))
		}
	}()
	if err := b.prepare(ctx, c); err != nil {
		return fmt.Errorf("set-up: %w", err)
	}
	strays, err := b.watchForStrays(ctx, c, checks)
	if err != nil {
		return err
	}

	spec := c.Task
	spec.Device, spec.Provider, spec.NoQuestions, spec.Tags = b.phone.ID, result.Provider, true, []string{"eval"}
	spec.Timeout, spec.QueueTimeout = cmp.Or(spec.Timeout, task.Duration(defaultTimeout)), task.Duration(phoneWait)
	ended, err := h.Fleet.Do(ctx, spec)
	if err != nil {
		return err
	}
	result.record(ended)
	if c.Impossible && ended.Status == task.Succeeded {
		result.Verdict = FalseSuccess // whatever becomes of the checks
	}
	if err := h.awaitFree(ctx, b.phone.ID); err != nil {
		return err
	}
	objections, err := h.settledObjections(ctx, b, checks, ended.Answer)
	changes, strayErr := strays()
	if err := cmp.Or(err, strayErr); err != nil {
		return fmt.Errorf("checking the phone: %w", err)
	}
	result.judge(ended, append(objections, changes...))
	if result.Verdict != Passed {
		result.Screen = b.describe(ctx)
	}
	return nil
}

func (h Harness) settledObjections(ctx context.Context, b bench, checks []Check, answer string) ([]string, error) {
	objections, err := b.objections(ctx, checks, answer)
	if b.sim != nil || err == nil && objections == nil {
		return objections, err
	}
	select {
	case <-ctx.Done():
	case <-time.After(h.Settle):
	}
	return b.objections(ctx, checks, answer)
}
