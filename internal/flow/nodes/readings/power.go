package readings

import (
	"context"
	"errors"
	"regexp"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/phoneread"
)

var battery = flow.Type{
	Name: "ACTION_GET_BATTERY", Category: category,
	Summary: "Reads the battery's level, and whether it is charging.",
	Result:  flow.Output{Name: "battery_level", Kind: flow.IntKind, Doc: "From 0 to 100."}, KeepsResult: true,
	Outputs: []flow.Output{{Name: "battery_charging", Kind: flow.BoolKind, Doc: "Also true when it is full."}},
	Success: "battery_success", Error: "battery_error",
	Android:   flow.Standing{Note: "`dumpsys battery`."},
	HarmonyOS: flow.Standing{Note: "`hidumper -s BatteryService`."},
	Run:       reported(readBattery),
}

var (
	// Vendors add blocks before and after the standard one, and repeat its keys.
	batteryStatus  = regexp.MustCompile(`(?s)^(?:.*?Current Battery Service state:)?.*?\n\s*status: *(\d+)`)
	chargingStatus = regexp.MustCompile(`(?m)^\s*chargingStatus: *(\d+)`)
)

func readBattery(ctx context.Context, v *flow.Visit) error {
	line, pattern, charging, full := "dumpsys battery", batteryStatus, "2", "5"
	if tool.OnHarmony(v) {
		line, pattern, charging, full = "hidumper -s BatteryService -a -i", chargingStatus, "1", "3"
	}
	status, err := phoneread.Find(ctx, v.Query, line, pattern, "its battery's state")
	if err != nil {
		return err
	}
	var vitals adapters.Vitals
	if err := v.Read(ctx, func(device adapters.Device) (err error) {
		if reader, ok := device.(adapters.VitalsReader); ok {
			vitals, err = reader.Vitals(ctx)
		}
		return err
	}); err != nil {
		return err
	}
	if vitals.Battery == nil {
		return errors.New("the phone reports no battery: use a phone that has one")
	}
	v.SetResult(flow.Int(*vitals.Battery))
	v.Set("battery_charging", flow.Bool(status[0] == charging || status[0] == full))
	return nil
}

var screenState = flow.Type{
	Name: "ACTION_GET_SCREEN_STATE", Category: category,
	Summary: "Reads whether the screen is on and whether it is locked, without waking it.",
	Outputs: []flow.Output{
		{Name: "screen_on", Kind: flow.BoolKind, Doc: "The screen is lit."},
		{Name: "screen_locked", Kind: flow.BoolKind, Doc: "The lock screen is up."},
	},
	Success: "screen_state_success", Error: "screen_state_error",
	Android:   flow.Standing{Note: "`dumpsys power` and `dumpsys window`."},
	HarmonyOS: flow.Standing{Note: "`hidumper` of the power and screen lock services."},
	Run:       reported(readScreenState),
}

var (
	wakefulness = regexp.MustCompile(`\b(?:mWakefulness|getWakefulnessLocked\(\))=(Awake|Asleep|Dozing|Dreaming)`)
	powerState  = regexp.MustCompile(`Current State: *(AWAKE|DIM|INACTIVE|STAND_BY|DOZE|SLEEP|FREEZE|HIBERNATE)`)
	// keyguard matches each release's word for the lock screen.
	keyguard = regexp.MustCompile(`(?:\b(?:m(?:Showing|Dreaming)Lockscreen|isStatusBarKeyguard|(?:m|is)KeyguardShowing)=|KeyguardServiceDelegate\s+showing=|\bscreenLocked\W+)(true|false)`)
)

func readScreenState(ctx context.Context, v *flow.Visit) error {
	powerLine, pattern, lockLine := "dumpsys power", wakefulness, "dumpsys window"
	if tool.OnHarmony(v) {
		powerLine, pattern, lockLine = "hidumper -s PowerManagerService -a -s", powerState, "hidumper -s ScreenlockService -a -all"
	}
	state, err := phoneread.Find(ctx, v.Query, powerLine, pattern, "whether its screen is on")
	if err != nil {
		return err
	}
	v.Set("screen_on", flow.Bool(map[string]bool{"Awake": true, "Dreaming": true, "AWAKE": true, "DIM": true}[state[0]]))
	reply, err := phoneread.Ask(ctx, v.Query, lockLine)
	if err != nil {
		return err
	}
	var locked flow.Value
	for _, sign := range keyguard.FindAllStringSubmatch(reply.Text, -1) {
		locked = flow.Bool(locked.Bool || sign[1] == "true")
	}
	if v.Set("screen_locked", locked); locked.IsNull() {
		return reply.Lacks("whether it is locked")
	}
	return nil
}
