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
	grants   bool // builds that are sold lack "atm perm"
	recorder bool // it is Huawei's, and does not work in the emulator
}

var permCommand = regexp.MustCompile(`(?m)^\s*perm\s`)

func (q *inquiry) extras(ctx context.Context, model string) extras {
	return extras{
		grants:   permCommand.MatchString(q.ask(ctx, hdc.Cmd("atm help"))),
		recorder: model != "emulator" && slices.Contains(parseBundleList(q.ask(ctx, hdc.Cmd("bm dump -a"))), recorderBundle),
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
