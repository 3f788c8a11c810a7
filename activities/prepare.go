package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// prepare wakes the phone, lists its apps and opens the task's. Only the last is essential.
func (p *phone) prepare(ctx context.Context, v visit, in task.PrepareInput) (prepared task.Prepared, err error) {
	woken, err := p.pass(ctx, v, change{
		key:    store.JournalKey(in.Call, "wake"),
		action: adapters.Action{Kind: adapters.Wake},
		entry:  store.Entry{Summary: "Wake the screen", Housekeeping: true},
	})
	if err != nil {
		return prepared, err
	}
	if woken.Outcome != task.Performed {
		prepared.Warnings = append(prepared.Warnings, "the screen may not have been woken: "+woken.Detail)
	}

	apps, err := v.device.Apps(ctx)
	if errors.Is(err, adapters.ErrUnreachable) {
		return prepared, p.blame(v, err)
	}
	if err != nil {
		prepared.Warnings = append(prepared.Warnings, fmt.Sprintf("the phone did not list its apps: %v", err))
	}
	if prepared.Apps, err = store.PutValue(ctx, p.store, in.Call, "apps", apps); err != nil || in.App == "" {
		return prepared, err
	}

	app := adapters.App{ID: in.App}
	if at := slices.IndexFunc(apps, func(listed adapters.App) bool { return listed.ID == in.App }); at >= 0 {
		app = apps[at]
	}
	opened, err := p.pass(ctx, v, change{
		key:    store.JournalKey(in.Call, store.MainBranch),
		action: adapters.Action{Kind: adapters.Launch, App: app},
		entry:  store.Entry{Summary: "Open " + in.App},
	})
	if err == nil && opened.Outcome == task.Refused {
		return prepared, task.Fail(task.UnsupportedTask, "APP_NOT_OPENED",
			"%s did not open on %s: %s. Check the name, and that it is installed there", in.App, p.id, opened.Detail)
	}
	return prepared, err
}

// collect keeps a picture of the last screen. A phone that gives none earns a warning.
func (p *phone) collect(ctx context.Context, v visit, call task.Call) (task.Collected, error) {
	image, err := v.device.Screenshot(ctx)
	if err != nil {
		return task.Collected{Warnings: []string{fmt.Sprintf("no screenshot was kept: %v", err)}}, ctx.Err()
	}
	ref, err := p.store.PutArtifact(ctx, call, "screenshot", image)
	return task.Collected{Screenshot: ref}, err
}
