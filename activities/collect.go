package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
)

// maxReportBytes bounds the crash reports of one task.
const maxReportBytes = 1 << 20

// collect pictures the screen. As a task ends, it also looks for crashes of
// its app and keeps the other evidence. A phone that gives none earns warnings.
func (p *phone) collect(ctx context.Context, v visit, in task.CollectInput) (collected task.Collected, err error) {
	if !in.Last {
		image, err := p.screenshot(ctx, v)
		if err != nil {
			collected.Warnings = []string{"no screenshot was kept: " + p.secrets.redactor.Text(err.Error())}
			return collected, ctx.Err()
		}
		collected.Screenshot, err = p.store.PutArtifact(ctx, in.Call, "screenshot", image)
		return collected, err
	}
	looking := ctx
	if !in.Deadline.IsZero() {
		var cancel context.CancelFunc
		looking, cancel = context.WithDeadline(ctx, in.Deadline)
		defer cancel()
	}
	// Side by side, since a task that was cut short has only a moment.
	var keeping sync.WaitGroup
	var screenshot string
	keeping.Go(func() {
		if screenshot = p.keepLastPicture(ctx, looking, v); in.Failed {
			p.keepLastTree(ctx, looking, v, true)
		}
	})
	keeping.Go(func() { p.stopFilming(looking, filmPatience) })
	if collected.Crash, err = p.findCrash(ctx, looking, v, in); err == nil && (in.Failed || collected.Crash != nil) {
		p.keepLog(ctx, looking, v)
	}
	if keeping.Wait(); !in.Failed {
		p.keepLastTree(ctx, looking, v, collected.Crash != nil)
	}
	collected.Screenshot, collected.Warnings = screenshot, p.dossier.warned()
	if in.Within > 0 {
		collected.Tests = p.dossier.tests
	}
	return collected, cmp.Or(err, ctx.Err())
}

// collecting makes way for the evidence of a task that was cut short, whose time counts from now.
func (p *phone) collecting(ctx context.Context, in task.CollectInput) (task.Collected, error) {
	if in.Within > 0 {
		in.Deadline = time.Now().Add(time.Duration(in.Within))
		p.dismiss(func(running task.Call) bool { return running.Lease == in.Lease && running.FirstRun == in.FirstRun })
	}
	return leased(p, p.collect)(ctx, in)
}

func (p *phone) findCrash(ctx, looking context.Context, v visit, in task.CollectInput) (*task.Failure, error) {
	if in.Crashes == "" {
		return nil, nil
	}
	earlier, err := store.Value[[]string](ctx, p.store, in.Crashes)
	if err != nil {
		return nil, err
	}
	now, err := crashes(looking, v.device, in.App)
	if errors.Is(err, adapters.ErrUnreachable) && in.Within == 0 {
		return nil, p.blame(v, err)
	} else if err != nil {
		p.dossier.warn("the crash log was not read: %v", err)
	}
	p.keepCrashReports(ctx, v, earlier, now)
	crash := firstNewCrash(earlier, now)
	if crash != nil {
		crash.Message = p.secrets.redactor.Text(crash.Message)
	}
	return crash, nil
}

func (p *phone) keepCrashReports(ctx context.Context, v visit, earlier []string, now []adapters.Crash) {
	var reports []string
	for _, crash := range now {
		if !slices.Contains(earlier, crash.ID) {
			reports = append(reports, cmp.Or(crash.Report, crash.Summary)+"\n")
		}
	}
	if reports != nil {
		p.exhibit(ctx, v.call, task.Artifact{Name: "crash.txt", Kind: task.CrashArtifact},
			tail(p.secrets.redactor.Text(strings.Join(reports, "\n")), maxReportBytes))
	}
}

func (p *phone) keepLastPicture(ctx, looking context.Context, v visit) (ref string) {
	image, err := p.screenshot(looking, v)
	if err != nil {
		p.dossier.warn("no screenshot was kept: %v", err)
		return ""
	}
	name := "screen.png"
	if http.DetectContentType(image) == "image/jpeg" {
		name = "screen.jpg"
	}
	return p.exhibit(ctx, v.call, task.Artifact{Name: name, Kind: task.ScreenshotArtifact}, image)
}

// keepLastTree takes the task's last look. A dump can take seconds, so only a failure is worth a new one.
func (p *phone) keepLastTree(ctx, looking context.Context, v visit, failed bool) {
	screen := p.unmasked
	if screen.Fingerprint == "" || failed && time.Since(p.latest.at) > p.clocks.SnapshotAge {
		now, err := read(looking, v.device)
		switch {
		case err == nil:
			screen = now
		case screen.Fingerprint == "":
			p.dossier.warn("no UI tree was kept: %v", err)
			return
		default:
			p.dossier.warn("the UI tree that was kept is of the task's last look, because the screen could not be read as it ended: %v", err)
		}
	}
	screen = p.secrets.redactor.Screen(screen)
	screen.Elements = slices.Clone(screen.Elements)
	for i, e := range screen.Elements {
		screen.Elements[i].ID = p.secrets.redactor.Text(e.ID)
	}
	tree, err := json.MarshalIndent(screen, "", " ")
	if err != nil {
		p.dossier.warn("no UI tree was kept: %v", err)
		return
	}
	p.exhibit(ctx, v.call, task.Artifact{Name: "tree.json", Kind: task.TreeArtifact}, tree)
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
			return task.Fail(task.AppCrashed, "NOT_RESPONDING", "%s stopped responding during the task: %s. `fleetctl artifacts` has the report", crash.App, crash.Summary)
		}
		return task.Fail(task.AppCrashed, "CRASH", "%s crashed during the task: %s. `fleetctl artifacts` has the report", crash.App, crash.Summary)
	}
	return nil
}
