package android

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// namespaces lists the settings that a handset keeps under their bare names.
// It keeps any other as NAMESPACE/NAME, so a write to the wrong namespace
// succeeds and changes nothing, as on a phone.
var namespaces = map[string][]string{
	"global": {
		"wifi_on", "mobile_data", "data_roaming", "airplane_mode_on", "data_saver", "bluetooth_on", "nfc_on", "low_power",
		"adaptive_battery_management_enabled", "zen_mode", "auto_time", "auto_time_zone", "device_name",
		"stay_on_while_plugged_in", "window_animation_scale", "transition_animation_scale", "animator_duration_scale",
	},
	"secure": {
		"notification_badging", "notification_history_enabled", "automatic_storage_manager_enabled", "ui_night_mode",
		"night_display_activated", "high_text_contrast_enabled", "accessibility_display_inversion_enabled", "location_mode",
	},
	"system": {
		"status_bar_show_battery_percent", "vibrate_when_ringing", "sound_effects_enabled", "haptic_feedback_enabled",
		"screen_brightness", "screen_brightness_mode", "accelerometer_rotation", "screen_off_timeout", "show_password", "time_12_24",
	},
}

func namespaceOf(name string) string {
	for namespace, names := range namespaces {
		if slices.Contains(names, name) {
			return namespace
		}
	}
	return ""
}

func (s *System) settings(_ context.Context, p *shell.Process) error {
	if p.Arg(0) == "--user" && len(p.Args) > 1 {
		p.Args = p.Args[2:]
	}
	verb, namespace, key := p.Arg(0), p.Arg(1), p.Arg(2)
	need, known := map[string]int{"list": 2, "get": 3, "delete": 3, "put": 4}[verb]
	switch {
	case !known:
		return p.Fail(255, "Invalid command: %s", verb)
	case namespaces[namespace] == nil:
		return p.Fail(255, "Invalid namespace '%s'", namespace)
	case len(p.Args) < need:
		return p.Fail(255, "Bad arguments")
	case namespaceOf(key) != namespace:
		key = namespace + "/" + key
	}
	if (verb == "put" || verb == "delete") && s.Strikes(faultSettingsRefused) {
		return exception(p, verb, "SecurityException: Permission denial: writing to settings requires:android.permission.WRITE_SECURE_SETTINGS")
	}
	values := s.allSettings()
	switch verb {
	case "list":
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if name, ok := strings.CutPrefix(key, namespace+"/"); ok || namespaceOf(key) == namespace {
				p.Printf("%s=%s\n", name, values[key])
			}
		}
	case "get":
		value, set := values[key]
		if !set {
			value = "null"
		}
		p.Printf("%s\n", value)
	case "put":
		return s.putSetting(p, key, p.Arg(3))
	case "delete":
		rows := 0
		if s.handset.DeleteSetting(key) {
			rows = 1
		}
		p.Printf("Deleted %d rows\n", rows)
	}
	return nil
}

// allSettings adds the values that Android starts with to the handset's own.
func (s *System) allSettings() map[string]string {
	values := map[string]string{
		currentKeyboardKey: stockKeyboard, enabledKeyboardsKey: stockKeyboard,
		"secure/android_id": fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.handset.Spec().Serial))),
	}
	maps.Copy(values, s.handset.Settings())
	return values
}

func (s *System) putSetting(p *shell.Process, key, value string) error {
	if err := s.handset.SetSetting(key, value); err != nil {
		return exception(p, "put", "IllegalStateException: "+err.Error())
	}
	return nil
}

func (s *System) svc(_ context.Context, p *shell.Process) error {
	key := map[string]string{"wifi": "wifi_on", "bluetooth": "bluetooth_on", "data": "mobile_data", "nfc": "nfc_on"}[p.Arg(0)]
	value := map[string]string{"enable": "1", "disable": "0"}[p.Arg(1)]
	if p.Arg(0) == "power" && p.Arg(1) == "stayon" {
		key = "stay_on_while_plugged_in"
		value = map[string]string{"false": "0", "ac": "1", "usb": "2", "wireless": "4", "true": "7"}[p.Arg(2)]
	}
	if key == "" || value == "" {
		return p.Fail(1, "Available commands:\n    power\n    data\n    wifi\n    nfc\n    bluetooth")
	}
	return s.putSetting(p, key, value)
}

// toggle sets a setting to 1 or 0 if the arguments are exactly on or off.
func (s *System) toggle(p *shell.Process, key, on, off string) error {
	value, ok := map[string]string{on: "1", off: "0"}[strings.Join(p.Args, " ")]
	if !ok {
		return unknownCommand(p)
	}
	return s.putSetting(p, key, value)
}

func (s *System) wifi(_ context.Context, p *shell.Process) error {
	return s.toggle(p, "wifi_on", "set-wifi-enabled enabled", "set-wifi-enabled disabled")
}

func (s *System) bluetooth(_ context.Context, p *shell.Process) error {
	return s.toggle(p, "bluetooth_on", "enable", "disable")
}

func (s *System) connectivity(_ context.Context, p *shell.Process) error {
	return s.toggle(p, "airplane_mode_on", "airplane-mode enable", "airplane-mode disable")
}
