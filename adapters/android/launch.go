package android

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const foregroundLooks = 5

var (
	noSuchApp = rejection{
		regexp.MustCompile(`Error type 3|Activity class .* does not exist|unable to resolve Intent|No activities found to run`),
		fmt.Errorf("%w: the app or its activity does not exist on the phone: install it, or correct its name", adapters.ErrUnsupported),
	}
	launchForbidden = rejection{
		regexp.MustCompile(`Permission Denial: starting`),
		fmt.Errorf("%w: the activity may not be started over adb: export it, or name the app's launcher activity", adapters.ErrUnsupported),
	}
	launchConfirmed = regexp.MustCompile(`(?m)^(?:Status: ok|Events injected: 1)`)
	focusLine       = regexp.MustCompile(`m(?:CurrentFocus|FocusedApp)=.*?\s([A-Za-z][\w.]*)/`)
)

func (p *performance) launch(ctx context.Context, app adapters.App) error {
	if !componentLine.MatchString(app.ID + "/" + cmp.Or(app.Entry, "Main")) {
		return fmt.Errorf("%w: %q with activity %q is not an Android app: give a package name such as com.example.shop", adapters.ErrUnsupported, app.ID, app.Entry)
	}
	if err := p.start(ctx, app); err != nil {
		return fmt.Errorf("launch %s: %w", app.ID, err)
	}
	return nil
}

func (p *performance) start(ctx context.Context, app adapters.App) (err error) {
	if app.Entry == "" {
		if app.Entry, err = p.entryOf(ctx, app.ID); err != nil {
			return err
		}
	}
	command := adb.Cmd("am start", "-W", "-n", app.ID+"/"+app.Entry)
	if app.Entry == "" {
		// The last resort, as monkey has side effects such as unlocking rotation.
		command = adb.Cmd("monkey", "-p", app.ID, "-c", launcherCategory, "1")
	}
	result, err := p.change(ctx, command, noSuchApp, launchForbidden)
	if err != nil || launchConfirmed.MatchString(result.Text()) {
		return err
	}
	// Neither tool's exit code can be trusted, so the effect decides where it can be seen.
	for range foregroundLooks {
		focused, err := p.focusedApps(ctx)
		if err != nil || slices.Contains(focused, app.ID) || (len(focused) == 0 && !failed(result)) {
			return err
		}
		if err := pause(ctx, settlePause); err != nil {
			return err
		}
	}
	return fmt.Errorf("it did not come to the front (%s printed %s): check that it opens by hand", command.Name(), excerpt(result.Text()))
}

// focusedApps returns the packages in front, of which each display has its own.
func (d *device) focusedApps(ctx context.Context) ([]string, error) {
	// Android 10 moved the focus from the second report to the first.
	for _, section := range []string{"displays", "windows"} {
		report, err := d.ask(ctx, adb.Cmd("dumpsys window", section))
		if apps := parseFocus(report); err != nil || len(apps) > 0 {
			return apps, err
		}
	}
	return nil, nil
}

func parseFocus(report string) []string {
	var apps []string
	for _, m := range focusLine.FindAllStringSubmatch(report, -1) {
		apps = append(apps, m[1])
	}
	return apps
}
