package android

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/adapters/internal/percent"
)

// settingsPages holds the intent action of each page.
var settingsPages = map[string]string{
	"main":           "android.settings.SETTINGS",
	"wifi":           "android.settings.WIFI_SETTINGS",
	"bluetooth":      "android.settings.BLUETOOTH_SETTINGS",
	"mobile_network": "android.settings.DATA_ROAMING_SETTINGS",
	"display":        "android.settings.DISPLAY_SETTINGS",
	"sound":          "android.settings.SOUND_SETTINGS",
	"notifications":  "android.settings.NOTIFICATION_SETTINGS",
	"battery":        "android.intent.action.POWER_USAGE_SUMMARY",
	"storage":        "android.settings.INTERNAL_STORAGE_SETTINGS",
	"location":       "android.settings.LOCATION_SOURCE_SETTINGS",
	"date":           "android.settings.DATE_SETTINGS",
	"language":       "android.settings.LOCALE_SETTINGS",
	"accessibility":  "android.settings.ACCESSIBILITY_SETTINGS",
	"about":          "android.settings.DEVICE_INFO_SETTINGS",
	"airplane":       "android.settings.AIRPLANE_MODE_SETTINGS",
}

var settingsAction = regexp.MustCompile(`^android\.settings\.[\w.]+$`)

var noSuchPage = rejection{
	regexp.MustCompile(noLinkApp.output.String() + "|" + launchForbidden.output.String()),
	fmt.Errorf("%w: this phone does not open that page of Settings directly: open the main page and tap instead", adapters.ErrUnsupported),
}

// openSettings does not check which app comes to the front, as vendors serve some pages from other apps.
func (p *performance) openSettings(ctx context.Context, page string) error {
	action, known := settingsPages[page]
	if settingsAction.MatchString(page) {
		action, known = page, true
	}
	if !known {
		return fmt.Errorf("%w: Settings has no page %.40q: name one of %s", adapters.ErrUnsupported, page, strings.Join(slices.Sorted(maps.Keys(settingsPages)), ", "))
	}
	// Without the last flag, a running Settings may stay on the page that it was left on.
	command := adb.Cmd("am start", "-W", "-a", action, "--activity-clear-task")
	result, err := p.change(ctx, command, noSuchPage)
	if err == nil && !launchConfirmed.MatchString(result.Text()) && failed(result) {
		return commandFailure(command, result)
	}
	return err
}

// A reading is how the phone reports one setting.
type reading struct {
	command adb.Command
	// value finds the setting in the output, as its first group.
	value *regexp.Regexp
}

var (
	storedValue = regexp.MustCompile(`(?m)^(\d+|null)\s*$`)
	volumeValue = regexp.MustCompile(`volume is (\d+) in range \[(\d{1,6})\.\.(\d{1,6})\]`)

	errNotReported = fmt.Errorf("%w: the phone does not report it, so a change could not be checked: use its Settings instead", adapters.ErrUnsupported)
	settingRefused = rejection{
		regexp.MustCompile(`SecurityException|Security exception|Permission [Dd]enial|No shell command implementation|Can't find service|Unknown command|Available commands|invalid volume index`),
		fmt.Errorf("%w: the phone does not let adb change it: use its Settings instead", adapters.ErrUnsupported),
	}
)

func stored(namespace, key string) reading {
	return reading{adb.Cmd("settings get", namespace, key), storedValue}
}

// streams are the numbers of AudioManager.
var streams = map[string]string{"volume_ring": "2", "volume_music": "3", "volume_alarm": "4", "volume_notification": "5"}

func (p *performance) changeSetting(ctx context.Context, name, value string) (err error) {
	switch {
	case name == "wifi", name == "bluetooth", name == "dnd":
		err = p.setSwitch(ctx, name, value)
	case name == "brightness":
		err = p.setBrightness(ctx, value)
	case streams[name] != "":
		err = p.setVolume(ctx, streams[name], value)
	default:
		return fmt.Errorf("%w: there is no setting %.40q: name one of wifi, bluetooth, dnd, brightness, %s",
			adapters.ErrUnsupported, name, strings.Join(slices.Sorted(maps.Keys(streams)), ", "))
	}
	if err != nil {
		return fmt.Errorf("set %s: %w", name, err)
	}
	return nil
}

func (p *performance) setSwitch(ctx context.Context, name, value string) error {
	verb, known := map[string]string{"on": "enable", "off": "disable"}[value]
	switch {
	case !known:
		return fmt.Errorf("%w: it takes on or off, not %.40q", adapters.ErrUnsupported, value)
	case name == "dnd":
		modes := map[string][]string{"on": {"1", "2", "3"}, "off": {"0"}}
		return p.bring(ctx, stored("global", "zen_mode"), modes[value], adb.Cmd("cmd notification set_dnd", value))
	case name == "bluetooth":
		states := map[string][]string{"on": {"1"}, "off": {"0"}}
		return p.bring(ctx, stored("global", "bluetooth_on"), states[value], adb.Cmd("cmd bluetooth_manager", verb), adb.Cmd("svc bluetooth", verb))
	case value == "off" && isOnNetwork(p.serial):
		return fmt.Errorf("%w: the phone is attached over the network, and would be lost: attach it by USB", adapters.ErrUnsupported)
	}
	// In airplane mode, 2 is on and 3 is off.
	states := map[string][]string{"on": {"1", "2"}, "off": {"0", "3"}}
	return p.bring(ctx, stored("global", "wifi_on"), states[value], adb.Cmd("cmd wifi set-wifi-enabled", verb+"d"), adb.Cmd("svc wifi", verb))
}

// isOnNetwork is false for loopback, where emulators are.
func isOnNetwork(serial string) bool {
	host, _, err := net.SplitHostPort(serial)
	return strings.Contains(serial, "._tcp") || err == nil && host != "localhost" && !net.ParseIP(host).IsLoopback()
}

func (p *performance) setBrightness(ctx context.Context, value string) error {
	share, err := percent.Parse(value)
	if err != nil {
		return err
	}
	put := func(key, value string) error {
		return p.bring(ctx, stored("system", key), []string{value}, adb.Cmd("settings put", "system", key, value))
	}
	// Adaptive brightness would override the level.
	if err := put("screen_brightness_mode", "0"); err != nil {
		return err
	}
	return put("screen_brightness", strconv.Itoa(share.Of(1, 255)))
}

func (p *performance) setVolume(ctx context.Context, stream, value string) error {
	share, err := percent.Parse(value)
	if err != nil {
		return err
	}
	for _, tool := range []func(...string) adb.Command{
		func(args ...string) adb.Command { return adb.Cmd("cmd media_session volume", args...) },
		func(args ...string) adb.Command { return adb.Cmd("media volume", args...) }, // before Android 11
	} {
		volume := reading{tool("--stream", stream, "--get"), volumeValue}
		report, err := p.ask(ctx, volume.command)
		if err != nil {
			return err
		}
		if found := volumeValue.FindStringSubmatch(report); found != nil {
			lowest, _ := strconv.Atoi(found[2])
			highest, _ := strconv.Atoi(found[3])
			step := strconv.Itoa(share.Of(lowest, highest))
			return p.bring(ctx, volume, []string{step}, tool("--stream", stream, "--set", step))
		}
	}
	return errNotReported
}

// bring makes the phone report one of the wanted values, with the first of the commands that it does not refuse.
func (p *performance) bring(ctx context.Context, setting reading, wanted []string, commands ...adb.Command) error {
	var now string
	look := func() (bool, error) {
		report, err := p.ask(ctx, setting.command)
		if found := setting.value.FindStringSubmatch(report); found != nil {
			now = found[1]
		}
		return slices.Contains(wanted, now), err
	}
	done, err := look()
	if done || err != nil {
		return err
	}
	if now == "" {
		return errNotReported
	}
	for _, command := range commands {
		if err = p.changeQuietly(ctx, command, settingRefused); !errors.Is(err, adapters.ErrUnsupported) {
			break
		}
	}
	if err != nil {
		return err
	}
	// A radio takes seconds to follow.
	if done, err = p.poll(ctx, look); done || err != nil {
		return err
	}
	return fmt.Errorf("the phone took the command and still reports %s: try it by hand, and check for a prompt, airplane mode or Do Not Disturb", now)
}
