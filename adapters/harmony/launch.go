package harmony

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

const (
	foregroundLooks = 5
	// usualAbility is the name in the project template, which most apps keep.
	usualAbility = "EntryAbility"
)

var (
	errNoAbility = fmt.Errorf("%w: the app has no such ability", adapters.ErrUnsupported)

	startRejections = []rejection{
		{regexp.MustCompile(`10106102|screen is locked`), errLocked},
		{regexp.MustCompile(`10104001|ability does not exist|resolve ability err`), errNoAbility},
		{regexp.MustCompile(`10104002|is not installed`), errNotInstalled},
		{regexp.MustCompile(`10103001|visibility|invisible`), fmt.Errorf("%w: the ability may not be started over hdc: export it, or name the app's home ability", adapters.ErrUnsupported)},
	}
)

// startApp starts the ability that app names, or else the one that pick finds.
// What was given or remembered is tried first, and the phone is asked only if that is wrong.
func (p *performance) startApp(ctx context.Context, app adapters.App, pick func(*bundle) (ability, bool), more ...string) error {
	if err := p.requireAwake(ctx); err != nil {
		return err
	}
	tried := ability{Name: app.Entry}
	if known := p.catalog.bundle(app.ID); known != nil && app.Entry == "" {
		tried, _ = pick(known)
	}
	if tried.Name != "" {
		if err := p.startAbility(ctx, app.ID, tried, more); !errors.Is(err, errNoAbility) {
			return err
		}
	}
	found, err := p.describeBundle(ctx, app.ID)
	switch {
	case errors.Is(err, errNoReport) && tried.Name == "":
		return p.startAbility(ctx, app.ID, ability{Name: usualAbility}, more)
	case errors.Is(err, errNoReport):
		return fmt.Errorf("%w as %q: correct its name", errNoAbility, tried.Name)
	case err != nil:
		return err
	}
	chosen, ok := pick(found)
	if app.Entry != "" {
		suggestion := cmp.Or(chosen.Name, "another")
		if chosen, ok = found.page(func(_ module, a ability) bool { return sameAbility(a.Name, app.Entry) }); !ok {
			return fmt.Errorf("%w as %q: name %s", errNoAbility, app.Entry, suggestion)
		}
	}
	if !ok {
		return fmt.Errorf("%w: it has no icon, and no page to open: name an ability, or another app", adapters.ErrUnsupported)
	}
	return p.startAbility(ctx, app.ID, chosen, more)
}

// startAbility always names the ability, as a start without one leaves a dialog on the screen.
func (p *performance) startAbility(ctx context.Context, id string, a ability, more []string) error {
	args := []string{"-b", id, "-a", a.Name}
	if a.Module != "" {
		args = append(args, "-m", a.Module)
	}
	return p.start(ctx, append(args, more...))
}

func (p *performance) start(ctx context.Context, args []string) error {
	err := p.demand(ctx, hdc.Cmd("aa start", args...), "start ability successfully", startRejections...)
	if errors.Is(err, errLocked) {
		p.lockSuspected.Store(true)
	}
	if errors.Is(err, errNoSuccess) && strings.Contains(err.Error(), "10103101") {
		return fmt.Errorf("%w: no app takes it, and the phone may show a dialog that says so: install the app, or correct the link", adapters.ErrUnsupported)
	}
	return err
}

// awaitForeground gives an app a moment, since aa returns before anything is
// drawn. One that does not come is left for the caller's next look to find.
func (d *device) awaitForeground(ctx context.Context, id string) error {
	for range foregroundLooks {
		if app, err := d.Foreground(ctx); err != nil || app.ID == id {
			return ctx.Err()
		}
		if err := hdc.Pause(ctx, settlePause); err != nil {
			return err
		}
	}
	return nil
}

// Foreground implements adapters.ForegroundReader. With no app in front, it names the scene board.
func (d *device) Foreground(ctx context.Context) (adapters.App, error) {
	var report string
	for _, command := range []hdc.Command{hdc.Cmd("aa dump -l"), hdc.Cmd("aa dump -a")} {
		var err error
		if report, err = d.ask(ctx, command); err != nil {
			return adapters.App{}, err
		}
		if app, told := parseForeground(report); told {
			return app, nil
		}
	}
	return adapters.App{}, fmt.Errorf("%w: the phone does not name the app in front: aa printed %s", adapters.ErrUnsupported, excerpt(report))
}

var (
	// inFront does not match "app state", which holds for all of an app's abilities.
	inFront         = regexp.MustCompile(`(?m)^(?: ID #\d+)?\s*state #FOREGROUND`)
	recordBundle    = regexp.MustCompile(`bundle name \[([^\]\n]+)\]`)
	recordAbility   = regexp.MustCompile(`main name \[([^\]\n]+)\]`)
	missionsHeading = regexp.MustCompile(`User ID #|mission list|Mission ID #`)
)

func parseForeground(report string) (app adapters.App, told bool) {
	report, _, _ = strings.Cut(head(report), "AppRunningRecords")
	for record := range strings.SplitSeq(report, "AbilityRecord") {
		if id := submatch(recordBundle, record); id != "" && strings.Contains(record, "ability type [PAGE]") && inFront.MatchString(record) {
			return adapters.App{ID: id, Entry: submatch(recordAbility, record)}, true
		}
	}
	if missionsHeading.MatchString(report) {
		return adapters.App{ID: sceneBoard}, true
	}
	return adapters.App{}, false
}
