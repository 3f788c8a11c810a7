package android

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const (
	foregroundLooks = 5
	component       = `\s([A-Za-z][\w.]*)/([\pL\pN_.$]+)`
)

var (
	focusedWindow = regexp.MustCompile(`mCurrentFocus=.*?` + component)
	focusedTask   = regexp.MustCompile(`(?:mFocusedApp=|ResumedActivity[:=]).*?` + component)
	windowTitle   = regexp.MustCompile(`^\d+ Window\{.*?` + component)
)

// Foreground implements adapters.ForegroundReader.
func (d *device) Foreground(ctx context.Context) (adapters.App, error) {
	// Nothing has the focus during a transition.
	for range foregroundLooks {
		apps, err := d.focusedApps(ctx)
		switch {
		case err != nil:
			return adapters.App{}, err
		case len(apps) > 0:
			return apps[0], nil
		case !slices.Contains(d.Condition().Capabilities, adapters.CanForeground):
			return adapters.App{}, fmt.Errorf("%w: the phone has no dumpsys command", adapters.ErrUnsupported)
		}
		if err := pause(ctx, d.pace.settle); err != nil {
			return adapters.App{}, err
		}
	}
	if asleep, _ := d.isAsleep(ctx); asleep {
		return adapters.App{}, fmt.Errorf("%w: no app is in front while the screen is off: wake the phone", adapters.ErrAsleep)
	}
	return adapters.App{}, errors.New("the phone names no app in front: check that it is unlocked")
}

// focusedApps returns the apps in front, likeliest first. Each display has its own.
func (d *device) focusedApps(ctx context.Context) ([]adapters.App, error) {
	// Android 10 moved the focus from the second report to the first.
	for _, command := range []adb.Command{adb.Cmd("dumpsys window", "displays"), adb.Cmd("dumpsys window", "windows"), adb.Cmd("dumpsys activity", "activities")} {
		report, err := d.ask(ctx, command)
		if apps := parseFocus(report); err != nil || len(apps) > 0 {
			return apps, err
		}
	}
	return nil, nil
}

func parseFocus(report string) []adapters.App {
	var apps, system []adapters.App
	for _, m := range focusedWindow.FindAllStringSubmatch(report, -1) {
		if m[1] == systemUI {
			system = append(system, adapters.App{ID: m[1], Entry: m[2]})
		} else {
			apps = append(apps, adapters.App{ID: m[1], Entry: m[2]})
		}
	}
	// A pop-up or a system dialog has the focus without naming its activity.
	for _, m := range focusedTask.FindAllStringSubmatch(report, -1) {
		// A foldable's cover screen always has a task of the system's.
		if m[1] != systemUI {
			apps = append(apps, adapters.App{ID: m[1], Entry: m[2]})
		}
	}
	if apps = append(apps, system...); len(apps) > 0 {
		return apps
	}
	// Windows are listed from the top down.
	for window := range strings.SplitSeq(report, "Window #") {
		if m := windowTitle.FindStringSubmatch(window); m != nil && strings.Contains(window, " isVisible=true") {
			return []adapters.App{{ID: m[1], Entry: m[2]}}
		}
	}
	return nil
}
