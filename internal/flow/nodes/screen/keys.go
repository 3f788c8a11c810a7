package screen

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

var globalKey = flow.Type{
	Name: "ACTION_GLOBAL_KEY", Category: category, Success: "key_success",
	Summary: "Presses a key, or opens a panel of the system.",
	Params: []flow.Param{{Name: "key", Kind: flow.ChoiceParam, Required: true, Doc: "Habitat documents the last three, but does not know them.", Choices: []string{
		"back", "home", "recents", "notifications", "quick_settings", "power_dialog", "screenshot_toggle", "enter", "delete", "space", "tab", "power", "screenshot", "menu",
	}}},
	Risk:    "Enter, by what it would submit, and space on a focused button, which is sent as a tap.",
	Android: keysOnAndroid, HarmonyOS: keysOnHarmony,
	Run: func(ctx context.Context, v *flow.Visit) error { return v.Report(press(ctx, v, "key")) },
}

var globalNav = flow.Type{
	Name: "ACTION_GLOBAL_NAV", Category: category, Success: "nav_success", Error: "nav_error",
	Summary: "Does one of the system's navigation actions.",
	Params: []flow.Param{{Name: "action", Kind: flow.ChoiceParam, Required: true, Doc: "What to do.", Choices: []string{
		"back", "home", "recents", "notifications", "quick_settings", "power_dialog", "lock_screen", "take_screenshot",
	}}},
	Android: keysOnAndroid, HarmonyOS: keysOnHarmony,
	Run: func(ctx context.Context, v *flow.Visit) error { return v.Report(press(ctx, v, "action")) },
}

var (
	keysOnAndroid = flow.Standing{Note: "Key events, and `cmd statusbar` for the panels. power_dialog holds the power key, which opens the assistant on some phones."}
	keysOnHarmony = flow.Standing{Level: flow.Nearest, Note: "The panels are pulled down from the top edge. The power dialog and the system's screenshot report false."}
)

var driverKeys = map[string]adapters.Key{
	"back": adapters.KeyBack, "home": adapters.KeyHome, "recents": adapters.KeyRecents, "power": adapters.KeyPower,
	"enter": adapters.KeyEnter, "delete": adapters.KeyBackspace, "tab": adapters.KeyTab,
}

// keyLines do what the drivers have no key for.
var keyLines = map[adapters.Platform]map[string]string{
	adapters.Android: {
		"space": "input keyevent 62", "menu": "input keyevent 82", "lock_screen": "input keyevent 223", "power_dialog": "input keyevent --longpress 26",
		"screenshot": "input keyevent 120", "screenshot_toggle": "input keyevent 120", "take_screenshot": "input keyevent 120",
		"notifications": "cmd statusbar expand-notifications", "quick_settings": "cmd statusbar expand-settings",
	},
	adapters.HarmonyOS: {"space": "uitest uiInput keyEvent 2050", "menu": "uitest uiInput keyEvent 2067", "lock_screen": "power-shell suspend"},
}

// harmonyPanels says how far across the top edge each panel is pulled down.
var harmonyPanels = map[string]float64{"notifications": .2, "quick_settings": .85}

func press(ctx context.Context, v *flow.Visit, param string) error {
	name, err := choice(v, param)
	if err != nil {
		return err
	}
	platform, e := v.Environment().Platform, &eyes{Visit: v}
	summary := "Press " + strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], "_", " ")
	return e.act(ctx, "press", func() (*flow.Move, error) {
		if key, ok := driverKeys[name]; ok {
			return &flow.Move{Summary: summary, Action: &adapters.Action{Kind: adapters.PressKey, Key: key}}, nil
		}
		if line, ok := keyLines[platform][name]; ok {
			move := &flow.Move{Summary: summary, Do: func(ctx context.Context, device adapters.Device) (string, error) {
				return "", runKeyLine(ctx, device, platform, line)
			}}
			if name == "space" {
				return spaceOrTap(ctx, e, move)
			}
			return move, nil
		}
		across, ok := harmonyPanels[name]
		if !ok {
			return nil, fmt.Errorf("HarmonyOS has no command for %s; for a picture, use ACTION_SCREENSHOT", name)
		}
		s, err := e.look(ctx)
		if err != nil {
			return nil, err
		}
		pull := adapters.Action{Kind: adapters.Swipe, At: pointIn(s.Bounds, across, 0), To: pointIn(s.Bounds, across, .6), Duration: 300 * time.Millisecond}
		return &flow.Move{Summary: "Pull down " + strings.ReplaceAll(name, "_", " "), Action: &pull, Screen: s}, nil
	})
}

// spaceOrTap taps a button that has the focus. Space would press it, unseen by the risk gate.
func spaceOrTap(ctx context.Context, e *eyes, space *flow.Move) (*flow.Move, error) {
	s, err := e.look(ctx)
	if err != nil {
		return nil, err
	}
	button := first(keep(s.Elements, func(e adapters.Element) bool {
		return e.Focused && (e.Role == adapters.RoleButton || e.Role == adapters.RoleSwitch)
	}))
	if button == nil || focusedField(*s) != nil {
		return space, nil
	}
	tap := adapters.Action{Kind: adapters.Tap, At: button.Bounds.Center()}
	return &flow.Move{Summary: "Press the focused " + nameOf(*button), Action: &tap, Target: button, Screen: s}, nil
}

func runKeyLine(ctx context.Context, device adapters.Device, platform adapters.Platform, line string) error {
	result, err := flow.RunShell(ctx, device, line)
	if err != nil {
		return err
	}
	said := strings.TrimSpace(result.Stdout + result.Stderr)
	worked := said == ""
	if platform == adapters.HarmonyOS {
		worked = strings.Contains(said, "No Error") || strings.Contains(said, "SuspendDevice is called")
	}
	if !worked || result.ExitCode != 0 {
		return fmt.Errorf("the phone refused `%s`, and said %.200q", line, said)
	}
	return nil
}
