package harmony

import (
	"context"
	"regexp"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

var _ interface {
	adapters.Device
	adapters.ConditionReporter
	adapters.VitalsReader
	adapters.ForegroundReader
	adapters.FileReader
	adapters.LogReader
	adapters.CrashReader
	adapters.Recorder
} = (*device)(nil)

// extras are what only some phones have.
type extras struct {
	grants     bool // builds that are sold lack "atm perm"
	recorder   bool // it is Huawei's, and does not work in the emulator
	settings   bool // it is Huawei's
	brightness bool // builds that are sold lack "power-shell display"
}

var (
	permCommand    = regexp.MustCompile(`(?m)^\s*perm\s`)
	displayCommand = regexp.MustCompile(`(?m)^\s*display\s`)
)

func (q *inquiry) extras(ctx context.Context, model string) extras {
	bundles := parseBundleList(q.ask(ctx, hdc.Cmd("bm dump -a")))
	return extras{
		grants:     permCommand.MatchString(q.ask(ctx, hdc.Cmd("atm help"))),
		recorder:   model != "emulator" && slices.Contains(bundles, recorderBundle),
		settings:   slices.Contains(bundles, settingsBundle),
		brightness: displayCommand.MatchString(q.ask(ctx, hdc.Cmd("power-shell help"))),
	}
}

// Condition implements adapters.ConditionReporter.
func (d *device) Condition() adapters.Condition {
	condition := adapters.Condition{Backend: "uitest", Capabilities: []adapters.Capability{
		adapters.CanTypeUnicode, adapters.CanScreenshot, adapters.CanListApps, adapters.CanForeground,
		adapters.CanReadVitals, adapters.CanReadLog, adapters.CanSeeCrashes,
	}}
	kinds := []adapters.ActionKind{
		adapters.Tap, adapters.LongPress, adapters.Swipe, adapters.PressKey, adapters.TypeText, adapters.ClearText,
		adapters.Launch, adapters.Wake, adapters.OpenLink, adapters.StopApp, adapters.ClearData, adapters.Uninstall,
		adapters.Remove, adapters.Reboot,
	}
	has := d.extras.get()
	if has.grants {
		kinds = append(kinds, adapters.Grant, adapters.Revoke)
	}
	if has.settings {
		kinds = append(kinds, adapters.OpenSettings)
	}
	if has.brightness {
		kinds = append(kinds, adapters.ChangeSetting)
	}
	if d.target.HasProgram() {
		kinds = append(kinds, adapters.Install, adapters.PushFile)
		condition.Capabilities = append(condition.Capabilities, adapters.CanPullFile)
		if has.recorder {
			condition.Capabilities = append(condition.Capabilities, adapters.CanRecord)
		}
	}
	for _, kind := range kinds {
		condition.Capabilities = append(condition.Capabilities, adapters.Capability(kind))
	}
	return condition
}
