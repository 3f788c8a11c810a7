package system

import (
	"context"
	"regexp"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var radioAction = actionParam("What to do.", "on", "off", "toggle", "status")

var wifi = flow.Type{
	Name: "ACTION_WIFI", Category: category,
	Summary: "Turns Wi-Fi on or off and waits until the phone reports it, or reads its state.",
	Params:  []flow.Param{radioAction},
	Outputs: []flow.Output{
		{Name: "wifi_enabled", Kind: flow.BoolKind, Doc: "For `status` only."},
		{Name: "wifi_state", Kind: flow.IntKind, Doc: "For `status` only: 1 off, 3 on, 4 unknown."},
	},
	Success:   "wifi_success",
	Android:   flow.Standing{Note: "`cmd wifi` or `svc wifi`. It is not turned off on a phone that is attached over the network."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "Reads the state with `hidumper`. No command changes it, so a change reports false."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		if v.Choice("action") != "status" {
			return v.Report(switchRadio(ctx, v, "wifi", wifiIsOn))
		}
		const off, on, unknown = 1, 3, 4
		enabled, err := wifiIsOn(ctx, v)
		if err != nil {
			v.Set("wifi_state", flow.Int(unknown))
			return v.Report(err)
		}
		v.Set("wifi_enabled", flow.Bool(enabled))
		v.Set("wifi_state", flow.Int(map[bool]int{false: off, true: on}[enabled]))
		return v.Report(nil)
	},
}

var bluetooth = flow.Type{
	Name: "ACTION_BLUETOOTH", Category: category,
	Summary:   "Turns Bluetooth on or off and waits until the phone reports it, or reads its state.",
	Params:    []flow.Param{radioAction},
	Outputs:   []flow.Output{{Name: "bluetooth_enabled", Kind: flow.BoolKind, Doc: "For `status` only."}},
	Success:   "bluetooth_success",
	Android:   flow.Standing{Note: "`cmd bluetooth_manager` or `svc bluetooth`."},
	HarmonyOS: flow.Standing{Level: flow.Unavailable, Note: "HarmonyOS has no command for Bluetooth."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		switch {
		case tool.OnHarmony(v):
			return tool.Unavailable(v)
		case v.Choice("action") != "status":
			return v.Report(switchRadio(ctx, v, "bluetooth", bluetoothIsOn))
		}
		enabled, err := bluetoothIsOn(ctx, v)
		if err == nil {
			v.Set("bluetooth_enabled", flow.Bool(enabled))
		}
		return v.Report(err)
	},
}

func switchRadio(ctx context.Context, v *flow.Visit, setting string, isOn func(context.Context, *flow.Visit) (bool, error)) error {
	_, err := v.Act(ctx, "switch", func() (*flow.Move, error) {
		wanted := v.Choice("action")
		if wanted != "on" && wanted != "off" && wanted != "toggle" {
			return nil, tool.Unknown(v, "action")
		}
		on, err := isOn(ctx, v)
		if err != nil || wanted == onOrOff(on) {
			return nil, err
		}
		return &flow.Move{Summary: "Turn " + setting + " " + onOrOff(!on), Action: &adapters.Action{Kind: adapters.ChangeSetting, Setting: setting, Text: onOrOff(!on)}}, nil
	})
	return tool.Confirmed(v, err)
}

func onOrOff(on bool) string { return map[bool]string{true: "on", false: "off"}[on] }

var (
	storedNumber = regexp.MustCompile(`(?m)^(\d{1,6})\s*$`)
	wifiActivity = regexp.MustCompile(`WiFi active state: (activated|inactive)`)
)

// stored reads a number from Android's settings.
func stored(ctx context.Context, v *flow.Visit, namespace, key string) (string, error) {
	found, err := tool.Read(ctx, v, storedNumber, "settings", "get", namespace, key)
	if err != nil {
		return "", err
	}
	return found[0], nil
}

func wifiIsOn(ctx context.Context, v *flow.Visit) (bool, error) {
	if tool.OnHarmony(v) {
		found, err := tool.Read(ctx, v, wifiActivity, "hidumper", "-s", "WifiDevice")
		return err == nil && found[0] == "activated", err
	}
	// In airplane mode, 2 is on and 3 is off.
	state, err := stored(ctx, v, "global", "wifi_on")
	return state == "1" || state == "2", err
}

func bluetoothIsOn(ctx context.Context, v *flow.Visit) (bool, error) {
	state, err := stored(ctx, v, "global", "bluetooth_on")
	return state == "1", err
}
