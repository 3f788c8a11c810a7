package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/deciding"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// prepare gets a phone ready for a goal. What the task asked for is essential,
// and whatever else the phone refuses is a warning.
func (p *phone) prepare(ctx context.Context, v visit, in task.PrepareInput) (prepared task.Prepared, err error) {
	warn := func(format string, args ...any) {
		prepared.Warnings = append(prepared.Warnings, fmt.Sprintf(format, args...))
	}
	if woken, err := p.wake(ctx, v); err != nil {
		return prepared, err
	} else if woken.Outcome != task.Performed {
		warn("the screen may not have been woken: %s", woken.Detail)
	}
	if err := p.furnish(ctx, v, in, &prepared); err != nil || in.InstallOnly {
		return prepared, err
	}

	apps := p.allowed
	if len(apps) == 0 {
		if apps, err = v.device.Apps(ctx); errors.Is(err, adapters.ErrUnreachable) {
			return prepared, p.blame(v, err)
		} else if err != nil {
			warn("the phone did not list its apps: %v", err)
		}
	}
	if reader, ok := v.device.(adapters.VitalsReader); ok { // a goal may ask for a reading, so it must be fresh
		vitals, _ := reader.Vitals(ctx)
		v.about.Battery = vitals.Battery
	}
	if prepared.Profile, err = store.PutValue(ctx, p.store, in.Call, "profile", deciding.Profile{Phone: v.about, Apps: apps}); err != nil || in.App == "" {
		return prepared, err
	}

	if earlier, err := crashes(ctx, v.device, in.App); errors.Is(err, adapters.ErrUnreachable) {
		return prepared, p.blame(v, err)
	} else if err != nil {
		warn("a crash of %s will only be noticed by its dialog: %v", in.App, err)
	} else if prepared.Crashes, err = store.PutValue(ctx, p.store, in.Call, "crashes", crashIDs(earlier)); err != nil {
		return prepared, err
	}
	app := adapters.App{ID: in.App}
	if at := slices.IndexFunc(apps, func(listed adapters.App) bool { return listed.ID == in.App }); at >= 0 {
		app = apps[at]
	}
	err = p.open(ctx, v, app)
	if failure, final := errors.AsType[*task.Failure](err); final && failure.Fault == task.AppFault {
		if crash, _ := p.findCrash(ctx, ctx, v, task.CollectInput{App: in.App, Crashes: prepared.Crashes}); crash != nil {
			return prepared, crash
		}
	}
	return prepared, err
}

// open launches the app until the phone has answered. Opening it twice does no harm, whereas
// a task that began on the home screen would blame the app for what it does not find there.
func (p *phone) open(ctx context.Context, v visit, app adapters.App) error {
	c := change{action: adapters.Action{Kind: adapters.Launch, App: app}, entry: store.Entry{Summary: "Open " + app.ID}}
	entry, err := p.untilAnswered(ctx, v, "open", c)
	if errors.Is(err, adapters.ErrUnreachable) {
		return p.blame(v, err)
	}
	// If its answer was unclear, the first screen shows whether the app came up.
	if err != nil || entry.Outcome == task.Performed || entry.Outcome == task.Unknown && entry.Cause != store.OutOfService {
		return err
	}
	return p.setupFailure(entry, "APP_NOT_OPENED", "Check the name, and that it is installed there")
}

// setupFailure blames the phone where the entry does, and the task otherwise.
func (p *phone) setupFailure(entry store.Entry, reason, remedy string) error {
	if entry.Cause == store.OutOfService || entry.Cause == store.Unreachable {
		return task.Fail(task.DeviceUnavailable, task.PhoneLost, "%s failed at %q: %s", p.id, entry.Summary, entry.Detail)
	}
	return task.Fail(task.UnsupportedTask, reason, "%q failed on %s: %s. %s", entry.Summary, p.id, entry.Detail, remedy)
}
