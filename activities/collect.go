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

// collect looks for crashes of the task's app and keeps a picture of the last
// screen. A phone that gives neither earns warnings.
func (p *phone) collect(ctx context.Context, v visit, in task.CollectInput) (collected task.Collected, err error) {
	if in.Crashes != "" {
		earlier, err := store.Value[[]string](ctx, p.store, in.Crashes)
		if err != nil {
			return collected, err
		}
		now, err := crashes(ctx, v.device, in.App)
		if errors.Is(err, adapters.ErrUnreachable) {
			return collected, p.blame(v, err)
		} else if err != nil {
			collected.Warnings = append(collected.Warnings, fmt.Sprintf("the crash log was not read: %v", err))
		}
		if collected.Crash = firstNewCrash(earlier, now); collected.Crash != nil {
			collected.Crash.Message = p.secrets.redactor.Text(collected.Crash.Message)
		}
	}
	image, err := p.screenshot(ctx, v)
	if err != nil {
		collected.Warnings = append(collected.Warnings, "no screenshot was kept: "+p.secrets.redactor.Text(err.Error()))
		return collected, ctx.Err()
	}
	collected.Screenshot, err = p.store.PutArtifact(ctx, in.Call, "screenshot", image)
	return collected, err
}

func crashes(ctx context.Context, device adapters.Device, app string) ([]adapters.Crash, error) {
	reader, ok := device.(adapters.CrashReader)
	if !ok {
		return nil, fmt.Errorf("%w: this phone keeps no crash log", adapters.ErrUnsupported)
	}
	return reader.Crashes(ctx, app)
}

// crashIDs leaves out the reports, which can quote anything that was ever typed.
func crashIDs(crashes []adapters.Crash) (ids []string) {
	for _, crash := range crashes {
		ids = append(ids, crash.ID)
	}
	return ids
}

func firstNewCrash(earlier []string, now []adapters.Crash) *task.Failure {
	for _, crash := range now {
		if slices.Contains(earlier, crash.ID) {
			continue
		}
		if crash.NotResponding {
			return task.Fail(task.AppCrashed, "NOT_RESPONDING", "%s stopped responding during the task: %s. The phone's log has the report", crash.App, crash.Summary)
		}
		return task.Fail(task.AppCrashed, "CRASH", "%s crashed during the task: %s. The phone's log has the report", crash.App, crash.Summary)
	}
	return nil
}
