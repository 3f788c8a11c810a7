package system_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/system"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func android(t *testing.T) *flowtest.Bench {
	t.Parallel()
	return flowtest.On(t, adapters.Android, "", system.Types)
}

func onBoth(t *testing.T, test func(*testing.T, *flowtest.Bench)) {
	t.Parallel()
	for _, platform := range []adapters.Platform{adapters.Android, adapters.HarmonyOS} {
		t.Run(string(platform), func(t *testing.T) { test(t, flowtest.On(t, platform, "", system.Types)) })
	}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s is %v, want %v", what, got, wanted)
	}
}

func last(b *flowtest.Bench) (input sim.Input) {
	if record := b.Phone.Record(); len(record) > 0 {
		return record[len(record)-1]
	}
	return input
}

func TestShell(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench) {
		b.Inputs["v"] = flow.String("a; b")
		b.Nodes(`ACTION_SHELL {"command": "echo ${v}"}`).Want(`{"shell_output": "a; b\n", "shell_success": true}`)
		b.Nodes("ACTION_SHELL {\"command\": \"echo '${v}' \\\"${v}\\\" `echo ${v}` # ${v}\"}").Want(`{"shell_output": "a; b a; b a; b\n"}`)
		b.Nodes(`ACTION_SHELL {"command": "true"}`).Want(`{"shell_output": "OK", "shell_success": true}`)
		b.Nodes(`ACTION_SHELL {"command": "false"}`).Want(`{"shell_output": "Error: (code 1)", "shell_success": false}`)
		b.Nodes(`ACTION_SHELL {"command": "echo ' no ' >&2; exit 3"}`).Want(`{"shell_output": "Error: (code 3) no"}`)
		b.Nodes(`ACTION_SHELL {"command": "echo Error: mine"}`).Want(`{"shell_output": "Error: mine\n", "shell_success": false}`)
		b.Nodes(`ACTION_SHELL {"command": " "}`).Want(`{"shell_output": null, "shell_success": null}`)
		b.Nodes(`ACTION_SHELL {"command": "sleep 9", "timeout_ms": 100}`).Want(`{"shell_success": false, "last_error": null}`)
		b.Nodes(`ACTION_SHELL {"command": "true", "mode": "root"}`).Want(`{"shell_success": false}`)
		b.Inputs["v"] = flow.String("a; echo b")
		b.Nodes(`ACTION_SHELL {"command": "echo ${v}", "raw_interpolation": true}`).Want(`{"shell_output": "a\nb\n"}`)
		long := b.Nodes(`ACTION_SHELL {"command": "printf %300000s x"}`)
		want(t, "the length of a long output", len(long.Variables["shell_output"].Str), 256<<10)
	})
}

func TestAnUnansweredShellEndsTheRun(t *testing.T) {
	b := android(t)
	b.Phone.DropInput("", "")
	run := b.Flow(flowtest.Chain(`ACTION_SHELL {"command": "input keyevent 3"}`, `ACTION_MEDIA_CONTROL`))
	if run.Halt == nil || len(b.Phone.Record()) > 0 {
		t.Errorf("the run ended with %v after %v", run.Halt, b.Phone.Record())
	}
}

func TestAppsOpenAndStop(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench) {
		b.Nodes(`ACTION_LAUNCH_APP {"package_name": "com.example.notes"}`).Want(`{"launch_success": true, "launch_package": "com.example.notes"}`)
		want(t, "the app in front", b.Phone.State().Package, apps.NotesID)
		b.Nodes(`ACTION_FORCE_STOP_APP {"package_name": "com.example.notes; reboot"}`).Want(`{"force_stop_success": false}`)
		b.Nodes(`ACTION_FORCE_STOP_APP {"package_name": "com.example.notes"}`).Want(`{"force_stop_success": true}`)
		want(t, "the app's process", b.Phone.Handset().PID(apps.NotesID), 0)
		b.Nodes(`ACTION_LAUNCH_APP {"package_name": "com.example.absent"}`).Want(`{"launch_success": false}`)
		b.Nodes(`ACTION_LAUNCH_APP {"intent_action": "android.intent.action.CALL"}`).Want(`{"launch_success": false}`)
		b.Nodes(`ACTION_LAUNCH_APP {"package_name": "com.example.notes", "intent_action": "android.settings.DISPLAY_SETTINGS"}`).Want(`{"launch_success": true}`)
		want(t, "the page", b.Phone.State().Page, "Display")
		b.Nodes(`ACTION_OPEN_SETTINGS {"page": "Battery"}`).Want(`{"open_settings_success": true}`)
		want(t, "the page", b.Phone.State().Page, "Battery")
		run := b.Nodes(`ACTION_LAUNCH_APP {"intent_action": "android.settings.BATTERY_SAVER_SETTINGS"}`)
		want(t, "launch_success", run.Variables["launch_success"].Bool, b.Platform == adapters.Android)
		want(t, "whether Battery Saver shows", b.Phone.State().Page == "Battery Saver", b.Platform == adapters.Android)
	})
}

func TestOpenURL(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench) {
		for written, link := range map[string]string{
			"example.com/a?b=1&c=$(id)": "https://example.com/a?b=1&c=$(id)", "example.com:8080/50%": "https://example.com:8080/50%", "HTTP://example.com": "http://example.com",
		} {
			b.Nodes(`ACTION_OPEN_URL {"url": "` + written + `"}`).Want(`{"open_url_success": true, "open_url": "` + link + `"}`)
			want(t, "the link", last(b).Target, link)
		}
		for _, refused := range []string{"", "tel:110", "file:///sdcard/a", "https://me:pw@example.com", "me@example.com"} {
			b.Nodes(`ACTION_OPEN_URL {"url": "` + refused + `"}`).Want(`{"open_url_success": false}`)
		}
		want(t, "the number of inputs", len(b.Phone.Record()), 3)
	})
}

func TestIntentsCarryTextAsData(t *testing.T) {
	b := android(t)
	const text = `-a "it's" $(reboot) 你好`
	b.Inputs["v"] = flow.String(text)
	b.Nodes(`ACTION_SHARE {"text": "${v}", "subject": "s"}`).Want(`{"share_success": true}`)
	want(t, "what was shared", last(b).Text, "android.intent.extra.SUBJECT=s\nandroid.intent.extra.TEXT="+text)
	b.Nodes(`ACTION_SET_ALARM {"hour": "7", "minute": 5, "label": "${v}"}`).Want(`{"alarm_success": true}`)
	want(t, "the alarm's label", b.Phone.State().Settings["alarm_07:05"], text)
	b.Nodes(`ACTION_SET_ALARM {"hour": 24, "minute": 0}`).Want(`{"alarm_success": false}`)
	for extras, sent := range map[string]string{
		`{"a": "${v}", "b": 5, "c": true}`: "a=" + text + "\nb=5\nc=true", `"{\"a\": \"${v}\"}"`: "a=" + text, `"{broken"`: "",
	} {
		b.Nodes(`ACTION_SEND_BROADCAST {"action": "com.example.PING", "package": "com.example.shop", "extras": ` + extras + `}`).Want(`{"broadcast_success": true}`)
		got := last(b)
		want(t, "the broadcast", [3]string{got.Target, got.ID, got.Text}, [3]string{"com.example.PING", apps.ShopID, sent})
	}
}

func TestSettingsChangeAndReadBack(t *testing.T) {
	b := android(t)
	for _, step := range []struct{ node, variables, key, value string }{
		{`ACTION_WIFI {"action": "off"}`, `{"wifi_success": true, "wifi_enabled": null}`, "wifi_on", "0"},
		{`ACTION_WIFI {"action": "status"}`, `{"wifi_enabled": false, "wifi_state": 1}`, "wifi_on", "0"},
		{`ACTION_WIFI {"action": "toggle"}`, `{"wifi_success": true}`, "wifi_on", "1"},
		{`ACTION_WIFI {"action": "of"}`, `{"wifi_success": false}`, "wifi_on", "1"},
		{`ACTION_BLUETOOTH {"action": " ON "}`, `{"bluetooth_success": true}`, "bluetooth_on", "1"},
		{`ACTION_BLUETOOTH {"action": "status"}`, `{"bluetooth_enabled": true}`, "bluetooth_on", "1"},
		{`ACTION_VOLUME {"action": "set", "value": 50}`, `{"volume_current": 7, "volume_max": 15, "volume_success": true}`, "volume_music", "7"},
		{`ACTION_VOLUME {"action": "up", "stream": "other"}`, `{"volume_current": 8}`, "volume_music", "8"},
		{`ACTION_VOLUME {"action": "mute"}`, `{"volume_current": 0}`, "volume_music", "0"},
		{`ACTION_VOLUME {"action": "mute"}`, `{"volume_success": true}`, "volume_music", "0"},
		{`ACTION_VOLUME {"action": "unmute"}`, `{"volume_current": 8}`, "volume_music", "8"},
		{`ACTION_VOLUME {"action": "set"}`, `{"volume_success": false}`, "volume_music", "8"},
		{`ACTION_VOLUME {"action": "set", "stream": "call", "value": -5}`, `{"volume_current": 1, "volume_max": 5}`, "volume_voice", "1"},
		{`ACTION_BRIGHTNESS {"action": "auto_on"}`, `{"brightness_mode": "auto"}`, "screen_brightness_mode", "1"},
		{`ACTION_BRIGHTNESS {"action": "set", "value": 300}`, `{"brightness_value": 255, "brightness_mode": "auto"}`, "screen_brightness", "255"},
		{`ACTION_BRIGHTNESS {"action": "auto_off"}`, `{"brightness_mode": "manual", "brightness_success": true}`, "screen_brightness_mode", "0"},
		{`ACTION_DND_MODE {"action": "on"}`, `{"dnd_state": "on", "dnd_success": true}`, "zen_mode", "2"},
		{`ACTION_DND_MODE {"action": "alarms"}`, `{"dnd_state": "alarms"}`, "zen_mode", "3"},
		{`ACTION_DND_MODE`, `{"dnd_state": "alarms"}`, "zen_mode", "3"},
		{`ACTION_CHANGE_SETTING {"setting": "dnd", "value": false}`, `{"change_setting_success": true}`, "zen_mode", "0"},
	} {
		b.Nodes(step.node).Want(step.variables)
		want(t, step.key+" after "+step.node, b.Phone.State().Settings[step.key], step.value)
	}
}

func TestOnlyASettingThatTookVerifiesTheRun(t *testing.T) {
	b := android(t)
	want(t, "verified", b.Nodes(`ACTION_CHANGE_SETTING {"setting": "wifi", "value": "off"}`).Verdict(false).Verified, true)
	want(t, "verified", b.Nodes(`ACTION_CHANGE_SETTING {"setting": "wifi", "value": "dim"}`).Verdict(false).Verified, false)
}

func TestHarmonyDoesWhatItHasCommandsFor(t *testing.T) {
	t.Parallel()
	b := flowtest.On(t, adapters.HarmonyOS, "", system.Types)
	b.Nodes(`ACTION_BRIGHTNESS {"action": "set", "value": 0}`).Want(`{"brightness_success": true, "brightness_value": 5}`)
	want(t, "the brightness", b.Phone.State().Settings["screen_brightness"], "5")
	b.Nodes(`ACTION_VOLUME {"action": "up"}`).Want(`{"volume_success": true, "volume_current": null}`)
	want(t, "the key", last(b).Target, "VOLUME_UP")
	b.Nodes(`ACTION_WIFI {"action": "status"}`).Want(`{"wifi_enabled": true, "wifi_state": 3}`)
	b.Nodes(`ACTION_SEND_BROADCAST {"action": "ping"}`).Want(`{"broadcast_success": true}`)
	wantFalse(t, b, `ACTION_WIFI {"action": "off"}`, `ACTION_BLUETOOTH {"action": "on"}`, `ACTION_VOLUME {"action": "get"}`, `ACTION_DND_MODE`,
		`ACTION_BRIGHTNESS {"action": "auto_on"}`, `ACTION_SHARE {"text": "a"}`, `ACTION_SET_ALARM {"hour": 1, "minute": 2}`,
		`ACTION_FLASHLIGHT {"action": "on"}`, `ACTION_SEND_BROADCAST {"action": "pong", "extras": {"a": 1}}`)
	want(t, "the last input", last(b).Target, "ping")
}

func wantFalse(t *testing.T, b *flowtest.Bench, nodes ...string) {
	t.Helper()
	before := b.Phone.State().Settings
	for _, node := range nodes {
		name, _, _ := strings.Cut(node, " ")
		run := b.Nodes(node).Want(`{"` + b.Types[name].Success + `": false, "last_error": null}`)
		want(t, "whether "+node+" gave a reason", len(run.Verdict(false).Warnings) > 0, true)
	}
	want(t, "whether the settings are as before", maps.Equal(before, b.Phone.State().Settings), true)
}

func TestAPhoneThatLacksTheCommandsReportsFalse(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench) {
		b.Phone.Handset().Stage(map[adapters.Platform]string{adapters.Android: "minimal", adapters.HarmonyOS: "minimal-phone"}[b.Platform], 0)
		wantFalse(t, b, `ACTION_LAUNCH_APP {"package_name": "com.example.notes"}`, `ACTION_FORCE_STOP_APP {"package_name": "com.example.notes"}`,
			`ACTION_OPEN_URL {"url": "example.com"}`, `ACTION_SHARE {"text": "a"}`, `ACTION_SEND_BROADCAST {"action": "a"}`,
			`ACTION_SET_ALARM {"hour": 1, "minute": 2}`, `ACTION_WIFI {"action": "status"}`, `ACTION_BLUETOOTH {"action": "toggle"}`,
			`ACTION_VOLUME {"action": "mute"}`, `ACTION_BRIGHTNESS {"action": "set", "value": 9}`, `ACTION_DND_MODE {"action": "on"}`,
			`ACTION_FLASHLIGHT {"action": "on"}`, `ACTION_OPEN_SETTINGS`, `ACTION_CHANGE_SETTING {"setting": "brightness", "value": 9}`)
	})
}

func TestABrightnessThatDoesNotTakeReportsFalse(t *testing.T) {
	t.Parallel()
	b := flowtest.On(t, adapters.HarmonyOS, "", system.Types)
	b.Phone.Handset().Stage("brightness-stuck", 0)
	wantFalse(t, b, `ACTION_BRIGHTNESS {"action": "set", "value": 9}`)
}

func TestMediaKeys(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench) {
		b.Nodes(`ACTION_MEDIA_CONTROL`).Want(`{"media_success": true}`)
		want(t, "whether music plays", b.Phone.Handset().Surroundings().Music, true)
		b.Nodes(`ACTION_MEDIA_CONTROL {"cmd": "play_pause"}`, `ACTION_MEDIA_CONTROL {"cmd": "prev"}`)
		want(t, "whether music plays", b.Phone.Handset().Surroundings().Music, false)
		want(t, "the key", last(b).Target, string(handset.KeyPrevious))
	})
}

func TestTheScreenSleepsWakesAndUnlocks(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench) {
		b.Phone.Handset().SetLock(handset.SwipeLock, "")
		for _, step := range []struct {
			action string
			state  [2]bool
		}{{"sleep", [2]bool{true, true}}, {"wake", [2]bool{false, true}}, {"wake_and_unlock", [2]bool{}}} {
			b.Nodes(`ACTION_SCREEN_WAKE {"action": "` + step.action + `"}`).Want(`{"screen_wake_success": true}`)
			want(t, "asleep and locked after "+step.action, [2]bool{b.Phone.State().Asleep, b.Phone.State().Locked}, step.state)
		}
	})
}

func TestAPasswordReachesOnlyTheLockScreen(t *testing.T) {
	b := android(t)
	b.Reveal = strings.NewReplacer("‹secret:pin›", "4711").Replace
	const unlock = `ACTION_SCREEN_WAKE {"action": "wake_and_unlock", "password": "‹secret:pin›"}`
	b.Nodes(`ACTION_SCREEN_WAKE {"action": "wake_and_unlock", "password": "a b"}`).Want(`{"screen_wake_success": false}`)
	b.Nodes(unlock).Want(`{"screen_wake_success": true}`)
	want(t, "the inputs of an unlocked phone", len(b.Phone.Record()), 1)

	b.Phone.Handset().SetLock(handset.PINLock, "4711")
	b.Nodes(`ACTION_SCREEN_WAKE {"action": "wake_and_unlock", "password": "1111"}`).Want(`{"screen_wake_success": false}`)
	run := b.Nodes(unlock).Want(`{"screen_wake_success": true}`)
	want(t, "locked", b.Phone.State().Locked, false)
	want(t, "whether the log holds the password", strings.Contains(strings.Join(run.Log, ""), "4711"), false)
}

func TestAPasswordStaysOutOfAnAppOnAPhoneThatDoesNotTellItsLock(t *testing.T) {
	b := android(t)
	b.Nodes(`ACTION_LAUNCH_APP {"package_name": "com.example.notes"}`)
	b.Phone.Handset().Stage("minimal", 0)
	const unlock = `ACTION_SCREEN_WAKE {"action": "wake_and_unlock", "password": "4711"}`
	before := len(b.Phone.Record())
	b.Nodes(unlock).Want(`{"screen_wake_success": true}`)
	want(t, "the inputs of an unlocked phone", len(b.Phone.Record())-before, 1)

	b.Phone.Handset().SetLock(handset.PINLock, "4711")
	b.Nodes(`ACTION_SCREEN_WAKE {"action": "sleep"}`, unlock).Want(`{"screen_wake_success": true}`)
	want(t, "locked", b.Phone.State().Locked, false)
}

func TestTheFlashlightTileIsTappedOnlyIfItMustChange(t *testing.T) {
	b := android(t)
	b.Nodes(`ACTION_LAUNCH_APP {"package_name": "com.example.notes"}`, `ACTION_FLASHLIGHT {"action": "toggle"}`, `ACTION_FLASHLIGHT {"action": "on"}`).
		Want(`{"flashlight_success": true, "flashlight_on": true}`)
	want(t, "the torch", b.Phone.State().Settings["secure/flashlight_enabled"], "1")
	want(t, "the app in front", b.Phone.State().Package, apps.NotesID)
	b.Nodes(`ACTION_FLASHLIGHT {"action": "on"}`, `ACTION_FLASHLIGHT {"action": "toggle"}`).Want(`{"flashlight_on": false}`)
	want(t, "the torch", b.Phone.State().Settings["secure/flashlight_enabled"], "0")
}
