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
		inFront := slices.ContainsFunc(focused, func(front adapters.App) bool { return front.ID == app.ID })
		if err != nil || inFront || (len(focused) == 0 && !failed(result)) {
			return err
		}
		if err := pause(ctx, p.pace.settle); err != nil {
			return err
		}
	}
	return fmt.Errorf("it did not come to the front (%s printed %s): check that it opens by hand", command.Name(), excerpt(result.Text()))
}

var (
	linkScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x1f]*$`)
	noLinkApp  = rejection{
		regexp.MustCompile(`(?m)^Error.*(?:type 3|unable to resolve Intent|does not exist)`),
		fmt.Errorf("%w: no app on the phone opens this link: install one, or correct the link", adapters.ErrUnsupported),
	}
)

// openLink keeps the link out of its errors, as it may hold a token.
func (p *performance) openLink(ctx context.Context, link string, app adapters.App) error {
	if !linkScheme.MatchString(link) {
		return fmt.Errorf("%w: the link is not a URL: start it with a scheme, as in https://example.com", adapters.ErrUnsupported)
	}
	args := []string{"-W", "-a", "android.intent.action.VIEW", "-d", link}
	if app.ID != "" {
		if err := checkPackage(app.ID); err != nil {
			return err
		}
		args = append(args, app.ID)
	}
	result, err := p.change(ctx, adb.Cmd("am start", args...), noLinkApp, launchForbidden)
	if err == nil && !launchConfirmed.MatchString(result.Text()) && failed(result) {
		return fmt.Errorf("am start failed on the link with exit code %d: check that it opens by hand", result.ExitCode)
	}
	return err
}
