package system

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/task"
)

// pages holds the page that each intent action means on either platform.
var pages = map[string]string{
	"SETTINGS": "main", "WIFI_SETTINGS": "wifi", "BLUETOOTH_SETTINGS": "bluetooth", "DATA_ROAMING_SETTINGS": "mobile_network",
	"DISPLAY_SETTINGS": "display", "SOUND_SETTINGS": "sound", "NOTIFICATION_SETTINGS": "notifications",
	"android.intent.action.POWER_USAGE_SUMMARY": "battery", "INTERNAL_STORAGE_SETTINGS": "storage",
	"LOCATION_SOURCE_SETTINGS": "location", "DATE_SETTINGS": "date", "LOCALE_SETTINGS": "language",
	"ACCESSIBILITY_SETTINGS": "accessibility", "DEVICE_INFO_SETTINGS": "about", "AIRPLANE_MODE_SETTINGS": "airplane",
}

// pageOf returns an action that has no page as it is, which only Android takes.
func pageOf(action string) string {
	return cmp.Or(pages[strings.TrimPrefix(action, "android.settings.")], action)
}

func openPage(ctx context.Context, v *flow.Visit, page string) error {
	return perform(ctx, v, fmt.Sprintf("Open the %s settings", page), adapters.Action{Kind: adapters.OpenSettings, Text: page})
}

var openSettings = flow.Type{
	Name: "ACTION_OPEN_SETTINGS", Category: category, Ours: true,
	Summary: "Opens a page of Settings by a name that is the same on every phone.",
	Params:  []flow.Param{{Name: "page", Kind: flow.ChoiceParam, Choices: slices.Sorted(maps.Values(pages)), Default: "main", Doc: "The page."}},
	Success: "open_settings_success", Error: "open_settings_error",
	Android: flow.Standing{Note: "The page's intent action."}, HarmonyOS: flow.Standing{Note: "Needs Huawei's Settings."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		page, err := tool.Choice(v, "page")
		if err == nil {
			err = openPage(ctx, v, page)
		}
		return v.Report(err)
	},
}

var changeSetting = flow.Type{
	Name: "ACTION_CHANGE_SETTING", Category: category, Ours: true,
	Summary: "Changes a setting and reads it back, which counts as a check of the phone.",
	Params: []flow.Param{
		{Name: "setting", Kind: flow.ChoiceParam, Required: true, Doc: "The setting.",
			Choices: []string{"wifi", "bluetooth", "dnd", "brightness", "volume_music", "volume_ring", "volume_alarm", "volume_notification"}},
		{Name: "value", Required: true, Doc: "`on` or `off`; for brightness and volumes, a whole percentage."},
	},
	Success: "change_setting_success", Error: "change_setting_error",
	Android:   flow.Standing{Note: "Wi-Fi is not turned off on a phone that is attached over the network."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "Only brightness, on phones that have `power-shell display`."},
	Run: func(ctx context.Context, v *flow.Visit) error {
		setting, value := v.Choice("setting"), strings.TrimSuffix(v.Choice("value"), ".0")
		if word, isBoolean := map[string]string{"true": "on", "false": "off"}[value]; isBoolean {
			value = word
		}
		err := perform(ctx, v, fmt.Sprintf("Set %.40s to %.40s", setting, value), adapters.Action{Kind: adapters.ChangeSetting, Setting: setting, Text: value})
		if err == nil {
			v.Prove(task.Evidence{Requirement: setting + " is " + value, Satisfied: true, Observed: "the phone reports that value"})
		}
		return v.Report(err)
	},
}
