package system

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

var brightness = flow.Type{
	Name: "ACTION_BRIGHTNESS", Category: category,
	Summary: "Reads the screen's brightness, or changes it and reads it back.",
	Params: []flow.Param{
		actionParam("While brightness is automatic, the phone may undo a `set`.", "set", "get", "auto_on", "auto_off"),
		{Name: "value", Kind: flow.NumberParam, Doc: "For `set`: 0 to 255."},
	},
	Outputs: []flow.Output{
		{Name: "brightness_value", Kind: flow.IntKind, Doc: "The level."},
		{Name: "brightness_mode", Kind: flow.StringKind, Doc: "`auto` or `manual`."},
	},
	Success: "brightness_success", Error: "brightness_error",
	Android:   flow.Standing{Note: "`settings put system`. Where a maker's scale goes beyond 255, the screen is dimmer than asked."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "`get` works; `set` needs `power-shell display`, which phones that are sold lack; the mode cannot be changed."},
	Run:       runBrightness,
}

// A backlight is the screen's brightness as the phone reports it.
type backlight struct {
	level, lowest int
	auto          bool
}

var displayReport = regexp.MustCompile(`(?s)Display Id=\d+ [^\n]*? Brightness=(\d{1,6})\b(.*?)Brightness Limits:[^\n]* Min=(\d{1,6})\b`)

func readBacklight(ctx context.Context, v *flow.Visit) (backlight, error) {
	if tool.OnHarmony(v) {
		found, err := tool.Read(ctx, v, displayReport, "hidumper", "-s", "DisplayPowerManagerService")
		if err != nil {
			return backlight{}, err
		}
		return backlight{level: number(found[0]), auto: strings.Contains(found[1], "Auto Adjust Brightness: ON"), lowest: number(found[2])}, nil
	}
	level, err := stored(ctx, v, "system", "screen_brightness")
	if err != nil {
		return backlight{}, err
	}
	// A phone with no light sensor stores no mode, and is manual.
	mode, _ := stored(ctx, v, "system", "screen_brightness_mode")
	// Android may raise 0 to the lowest level that it can show.
	return backlight{level: number(level), auto: mode == "1", lowest: 1}, nil
}

func runBrightness(ctx context.Context, v *flow.Visit) error {
	action, level := v.Choice("action"), min(max(v.Int("value"), 0), 255)
	if err := changeBrightness(ctx, v, action, strconv.Itoa(level)); err != nil {
		return v.Report(err)
	}
	now, err := readBacklight(ctx, v)
	if err != nil {
		return v.Report(err)
	}
	mode := map[bool]string{true: "auto", false: "manual"}[now.auto]
	v.Set("brightness_value", flow.Int(now.level))
	v.Set("brightness_mode", flow.String(mode))
	if action == "set" && now.level != level && now.level != max(level, now.lowest) || action == "auto_on" && !now.auto || action == "auto_off" && now.auto {
		err = fmt.Errorf("the phone reports brightness %d, %s: try the change by hand", now.level, mode)
	}
	return tool.Await(v, err)
}

func changeBrightness(ctx context.Context, v *flow.Visit, action, level string) error {
	put := func(summary, name, key, value string) error {
		return tool.Order{Summary: summary, Words: []string{"settings", "put", "system", key, value}}.Send(ctx, v, name)
	}
	_, given := v.Number("value")
	switch {
	case action == "get":
		return nil
	case action != "set" && action != "auto_on" && action != "auto_off":
		return tool.Unknown(v, "action")
	case action == "set" && !given:
		return errors.New("there is no value to set: give one from 0 to 255")
	case action == "set" && tool.OnHarmony(v):
		return tool.Order{Summary: "Set the brightness to " + level, Words: []string{"power-shell", "display", "-s", level}, Confirmation: "Set brightness to"}.Send(ctx, v, "level")
	case tool.OnHarmony(v):
		return errors.New("HarmonyOS has no command for automatic brightness: use the phone's Settings")
	case action == "auto_on":
		return put("Turn automatic brightness on", "mode", "screen_brightness_mode", "1")
	case action == "auto_off":
		return put("Turn automatic brightness off", "mode", "screen_brightness_mode", "0")
	}
	return put("Set the brightness to "+level, "level", "screen_brightness", level)
}
