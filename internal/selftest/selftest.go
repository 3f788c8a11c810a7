// Package selftest tries each capability that a phone declares, and judges it
// by its effect. It assumes only that the phone has a Settings app.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Options say what to try, and how.
type Options struct {
	task.Selftest
	// Device is only read. Every change goes through Perform.
	Device  adapters.Device
	Perform func(context.Context, adapters.Action) error
	// Apps, unless it is empty, holds the only apps that may be launched.
	Apps []adapters.App
	// Package holds the paths of an app that may be installed and removed.
	Package []string
}

// A trial returns what it saw, or an error: a skipped, an unseen, or a failure.
type trial struct {
	name string
	// needs is the capability that it tries, or empty for what every phone must do.
	needs adapters.Capability
	try   func(*bench, context.Context) (string, error)
}

type (
	skipped string // says what the trial lacked
	unseen  string // says why the effect cannot be checked
)

func (s skipped) Error() string { return string(s) }
func (u unseen) Error() string  { return string(u) }

func ofAction(kind adapters.ActionKind, try func(*bench, context.Context) (string, error)) trial {
	return trial{string(kind), adapters.Capability(kind), try}
}

func of(capability adapters.Capability, try func(*bench, context.Context) (string, error)) trial {
	return trial{string(capability), capability, try}
}

// Later trials work on what earlier ones left.
var trials = []trial{
	{"describe", "", (*bench).describe},
	ofAction(adapters.Wake, (*bench).wake),
	{"screen", "", (*bench).screen},
	of(adapters.CanScreenshot, (*bench).screenshot),
	of(adapters.CanReadVitals, (*bench).vitals),
	of(adapters.CanListApps, (*bench).listApps),
	ofAction(adapters.Launch, (*bench).launch),
	of(adapters.CanForeground, (*bench).foreground),
	ofAction(adapters.StopApp, (*bench).stop),
	ofAction(adapters.OpenSettings, (*bench).openSettings),
	ofAction(adapters.ChangeSetting, (*bench).changeSetting),
	ofAction(adapters.Swipe, (*bench).swipe),
	ofAction(adapters.Tap, (*bench).tap),
	ofAction(adapters.TypeText, (*bench).typeASCII),
	ofAction(adapters.ClearText, (*bench).clear),
	of(adapters.CanTypeUnicode, (*bench).typeUnicode),
	ofAction(adapters.LongPress, (*bench).longPress),
	ofAction(adapters.PressKey, (*bench).home),
	ofAction(adapters.OpenLink, (*bench).openLink),
	ofAction(adapters.PushFile, (*bench).push),
	of(adapters.CanPullFile, (*bench).pull),
	ofAction(adapters.Remove, (*bench).remove),
	of(adapters.CanReadLog, (*bench).log),
	of(adapters.CanSeeCrashes, (*bench).crashes),
	of(adapters.CanRecord, (*bench).record),
	ofAction(adapters.Install, (*bench).install),
	ofAction(adapters.Grant, (*bench).grant),
	ofAction(adapters.Revoke, (*bench).revoke),
	ofAction(adapters.ClearData, (*bench).clearData),
	ofAction(adapters.Uninstall, (*bench).uninstall),
	ofAction(adapters.Reboot, (*bench).reboot),
}

// A bench is the phone under test and what has been learnt of it.
type bench struct {
	Options
	declared  []adapters.Capability
	info      adapters.Info
	settings  adapters.App
	installed adapters.App
	pushed    []byte
}

// Run tries every capability, and returns the results and a zip file of the raw output.
func Run(ctx context.Context, options Options) (results []task.Trial, transcript []byte, err error) {
	b, log := &bench{Options: options}, newTranscript()
	if reporter, ok := options.Device.(adapters.ConditionReporter); ok {
		b.declared = reporter.Condition().Capabilities
	}
	for _, t := range trials {
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		results = append(results, b.run(adapters.WithTranscript(ctx, log.under(t.name)), t))
	}
	transcript, err = log.finish(b.info, results)
	return results, transcript, err
}

func (b *bench) can(capability adapters.Capability) bool {
	return slices.Contains(b.declared, capability)
}

func (b *bench) run(ctx context.Context, t trial) task.Trial {
	if t.needs != "" && !b.can(t.needs) {
		return task.Trial{Name: t.name, Result: task.TrialNotDeclared}
	}
	began := time.Now()
	seen, err := t.try(b, ctx)
	result := task.Trial{Name: t.name, Result: task.TrialPassed, Detail: seen, Took: task.Duration(time.Since(began).Round(time.Millisecond))}
	if err != nil {
		result.Result, result.Detail = task.TrialFailed, fmt.Sprintf("%.500s", err)
	}
	if errors.As(err, new(skipped)) {
		result.Result = task.TrialSkipped
	} else if errors.As(err, new(unseen)) {
		result.Result = task.TrialSent
	}
	return result
}

// ability returns the optional interface behind a capability that the phone declared.
func ability[T any](b *bench) (T, error) {
	able, ok := b.Device.(T)
	if !ok {
		return able, errors.New("the driver declares it and does not implement it")
	}
	return able, nil
}

const (
	effectTimeout = 5 * time.Second
	lookInterval  = 200 * time.Millisecond
)

// until repeats a look until it has no complaint, and gives the last one when time is up.
func until(ctx context.Context, timeout time.Duration, look func() error) error {
	for deadline := time.Now().Add(timeout); ; {
		err := look()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if !clock.Pause(ctx, lookInterval) {
			return ctx.Err()
		}
	}
}

// expect performs an action and waits for the screen to show its effect.
func (b *bench) expect(ctx context.Context, action adapters.Action, complaint func(adapters.Screen) error) (screen adapters.Screen, err error) {
	if err := b.Perform(ctx, action); err != nil {
		return screen, err
	}
	err = until(ctx, effectTimeout, func() (err error) {
		if screen, err = b.Device.Observe(ctx); err != nil {
			return err
		}
		return complaint(screen)
	})
	return screen, err
}

func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}
