package android

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const launcherCategory = "android.intent.category.LAUNCHER"

var (
	componentLine = regexp.MustCompile(`^([A-Za-z][\w.]*)/([\pL\pN_.$]+)$`)
	packageLine   = regexp.MustCompile(`(?m)^package:([A-Za-z][\w.]*)$`)
)

// Apps implements adapters.Device. Only a backend can tell their labels.
func (d *device) Apps(ctx context.Context) ([]adapters.App, error) {
	if err := d.learnUser(ctx); err != nil {
		return nil, err
	}
	apps, err := d.stockApps(ctx)
	if fast, _ := d.keeper.running(); fast != nil && err == nil {
		// The list is of use without them.
		labels, _ := fast.labels(ctx)
		for i := range apps {
			apps[i].Label = labels[apps[i].ID]
		}
	}
	return apps, err
}

func (d *device) stockApps(ctx context.Context) ([]adapters.App, error) {
	apps, err := d.launcherApps(ctx)
	if err != nil || len(apps) > 0 {
		return apps, err
	}
	// Before Android 7 there is only the list of all packages.
	listing, err := d.ask(ctx, adb.Cmd("pm list packages", d.asUser()...))
	if err != nil {
		return nil, err
	}
	for _, m := range packageLine.FindAllStringSubmatch(listing, -1) {
		apps = append(apps, adapters.App{ID: m[1]})
	}
	switch {
	case len(apps) > 0:
		return apps, nil
	case stillBooting.output.MatchString(listing):
		return nil, stillBooting.err
	}
	return nil, fmt.Errorf("%w: the phone does not list its apps (it printed %s): name the app by its package", adapters.ErrUnsupported, excerpt(listing))
}

func (d *device) launcherApps(ctx context.Context) ([]adapters.App, error) {
	listing, err := d.ask(ctx, adb.Cmd("cmd package query-activities", d.asUser("--brief", "-a", "android.intent.action.MAIN", "-c", launcherCategory)...))
	if err != nil {
		return nil, err
	}
	return parseActivities(listing), nil
}

// parseActivities returns one entry for each package: its default, or else its first.
func parseActivities(listing string) []adapters.App {
	var apps []adapters.App
	position, hasDefault := map[string]int{}, map[string]bool{}
	isDefault := false
	for line := range strings.Lines(listing) {
		m := componentLine.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil {
			isDefault = strings.Contains(line, "isDefault=true")
			continue
		}
		app := adapters.App{ID: m[1], Entry: m[2]}
		if i, seen := position[app.ID]; !seen {
			position[app.ID] = len(apps)
			apps = append(apps, app)
		} else if isDefault && !hasDefault[app.ID] {
			apps[i] = app
		}
		hasDefault[app.ID] = hasDefault[app.ID] || isDefault
		isDefault = false
	}
	return apps
}

// entryOf finds the activity that opens an app. It is empty if the phone will not tell.
func (d *device) entryOf(ctx context.Context, id string) (string, error) {
	isApp := func(app adapters.App) bool { return app.ID == id }
	resolved, err := d.ask(ctx, adb.Cmd("cmd package resolve-activity", d.asUser("--brief", id)...))
	if err != nil {
		return "", err
	}
	// An app with several entries resolves to the system's chooser.
	apps := parseActivities(resolved)
	if !slices.ContainsFunc(apps, isApp) {
		if apps, err = d.launcherApps(ctx); err != nil {
			return "", err
		}
	}
	if i := slices.IndexFunc(apps, isApp); i >= 0 {
		return apps[i].Entry, nil
	}
	if len(apps) > 0 || strings.Contains(resolved, "No activity found") {
		return "", noSuchApp.err
	}
	return "", nil
}
