package harmony

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
	"github.com/phonefleet/phonefleet/adapters/internal/percent"
)

// settingsBundle is Huawei's. Only the latest releases of OpenHarmony's own app know these pages.
const settingsBundle = "com.huawei.hmos.settings"

// settingsPages holds the key by which Settings knows each page.
var settingsPages = map[string]string{
	"main": "", "wifi": "wifi_entry", "bluetooth": "bluetooth_entry", "mobile_network": "mobile_network_entry",
	"display": "display_settings", "sound": "volume_settings", "notifications": "systemui_notification_settings",
	"battery": "battery", "storage": "storage_settings", "location": "location_manager_settings", "date": "date_and_time",
	"language": "set_language_region", "accessibility": "accessibility_feature", "about": "about_device",
	"airplane": "mobile_network_entry", // the switch has no page of its own
}

func (p *performance) openSettings(ctx context.Context, page string) error {
	key, known := settingsPages[page]
	switch {
	case !known:
		return fmt.Errorf("%w: Settings has no page %.40q: name one of %s", adapters.ErrUnsupported, page, strings.Join(slices.Sorted(maps.Keys(settingsPages)), ", "))
	case !p.extras.get().settings:
		return fmt.Errorf("%w: this phone lacks %s, whose pages can be opened directly: launch its Settings and tap instead", adapters.ErrUnsupported, settingsBundle)
	}
	if err := p.requireAwake(ctx); err != nil {
		return err
	}
	args := []string{"-U", key}
	if key == "" {
		// Without a key, a running Settings stays on the page that it was left on.
		args = nil
		if err := p.manage(ctx, adapters.Action{Kind: adapters.StopApp, App: adapters.App{ID: settingsBundle}}); err != nil {
			return err
		}
	}
	app := adapters.App{ID: settingsBundle, Entry: settingsBundle + ".MainAbility"}
	if err := p.startApp(ctx, app, (*bundle).home, args...); err != nil {
		return fmt.Errorf("open the %s settings: %w", page, err)
	}
	return p.awaitForeground(ctx, settingsBundle)
}

var (
	brightnessNow     = regexp.MustCompile(`(?m)^Display Id=\d+ .*? Brightness=(\d{1,6})\b`)
	brightnessLowest  = regexp.MustCompile(`Brightness Limits:.* Min=(\d{1,6})\b`)
	brightnessHighest = regexp.MustCompile(`Brightness Limits: Max=(\d{1,6})\b`)
	brightnessRefused = rejection{
		regexp.MustCompile(`Set brightness to \d+ failed|not a valid`),
		fmt.Errorf("%w: the phone will not set its brightness: use its Settings instead", adapters.ErrUnsupported),
	}
)

const brightnessLooks = 10

func (p *performance) changeSetting(ctx context.Context, name, value string) error {
	switch {
	case name != "brightness":
		return fmt.Errorf("%w: HarmonyOS has no command that changes %.40q: use the phone's Settings instead", adapters.ErrUnsupported, name)
	case !p.extras.get().brightness:
		return fmt.Errorf("%w: this phone has no \"power-shell display\" command, as is usual for those sold: use its Settings instead", adapters.ErrUnsupported)
	}
	share, err := percent.Parse(value)
	if err != nil {
		return err
	}
	read := hdc.Cmd("hidumper -s DisplayPowerManagerService")
	report, err := p.ask(ctx, read)
	if err != nil {
		return err
	}
	lowest, _ := strconv.Atoi(submatch(brightnessLowest, head(report)))
	highest, _ := strconv.Atoi(submatch(brightnessHighest, head(report)))
	if highest == 0 {
		return fmt.Errorf("%w: the phone does not report its brightness, so a change could not be checked", adapters.ErrUnsupported)
	}
	level := strconv.Itoa(share.Of(lowest, highest))
	if _, err := p.change(ctx, hdc.Cmd("power-shell display -s", level), 0, brightnessRefused); err != nil {
		return err
	}
	for range brightnessLooks {
		if report, err = p.ask(ctx, read); err != nil || submatch(brightnessNow, head(report)) == level {
			return err
		}
		if err := hdc.Pause(ctx, settlePause); err != nil {
			return err
		}
	}
	return fmt.Errorf("the phone reports brightness %q, not %s: check that automatic brightness is off", submatch(brightnessNow, head(report)), level)
}
