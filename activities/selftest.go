package activities

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/selftest"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// selftest tries the phone's capabilities, with every change passing the gate.
// Its actions are harmless, so after a crash it starts over under new keys.
func (p *phone) selftest(ctx context.Context, v visit, in task.SelftestInput) (result task.Result, err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	options := selftest.Options{Selftest: in.Selftest, Device: v.device, Apps: p.allowed}
	options.Perform = func(ctx context.Context, action adapters.Action) error {
		entry, err := p.pass(ctx, v, change{
			key:    store.JournalKey(in.Call, "selftest-"+rand.Text()),
			action: action,
			entry:  store.Entry{Summary: "Try " + string(action.Kind)},
		})
		if err != nil {
			abort(err)
		} else if entry.Outcome != task.Performed {
			err = errors.New(entry.Detail)
		}
		return err
	}
	if len(in.Install) > 0 {
		var remove func()
		if options.Package, remove, err = p.fetch(ctx, in.Install[0]); err != nil {
			return result, err
		}
		defer remove()
	}
	trials, transcript, err := selftest.Run(ctx, options)
	if err := errors.Join(context.Cause(ctx), err); err != nil {
		return result, err
	}

	result = task.Result{Status: task.Succeeded, Verified: true, Trials: trials}
	var failed []string
	for _, trial := range trials {
		if trial.Result == task.TrialFailed {
			failed = append(failed, trial.Name)
		}
	}
	if failed != nil {
		result.Status, result.Verified = task.Failed, false
		result.Failure = task.Fail(task.CheckFailed, "SELFTEST_FAILED", "%s failed at %s; send the raw output with a bug report", p.id, strings.Join(failed, ", "))
		result.Failure.Fault = task.FleetFault
	}
	if result.Transcript, err = p.store.PutArtifact(ctx, in.Call, "transcript", transcript); err != nil {
		return result, fmt.Errorf("storing the raw output: %w", err)
	}
	return result, nil
}
