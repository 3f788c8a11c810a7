package eval_test

import (
	"maps"
	"os/exec"
	"testing"

	"github.com/phonefleet/phonefleet/internal/eval"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/hdctest"
	"github.com/phonefleet/phonefleet/internal/task"
)

// throughADB gives the harness what it has with a real phone: the adb program, and no control port.
func throughADB(t *testing.T) (eval.Harness, *sim.Phone) {
	t.Helper()
	if _, err := exec.LookPath("adb"); err != nil {
		t.Skip("adb is not installed")
	}
	t.Setenv("HOME", t.TempDir())
	rack, phone := startRack(t, sim.Options{Android: 1})
	return eval.Harness{Bridges: map[string]eval.Bridge{"android": {Server: rack.ADBServer()}}}, phone
}

func open(t *testing.T, phone *sim.Phone, id, page string) {
	t.Helper()
	app, _ := phone.Handset().App(id)
	if _, err := phone.Handset().Launch(t.Context(), app, page); err != nil {
		t.Error(err)
	}
}

func TestTheGeneralCasesNeedOnlyADB(t *testing.T) {
	harness, phone := throughADB(t)
	search := func() {
		open(t, phone, apps.SettingsID, "Search settings")
		if err := phone.Handset().Type(t.Context(), "battery"); err != nil {
			t.Error(err)
		}
	}
	deeds := map[string]func(){
		"bluetooth_page":           func() { open(t, phone, apps.SettingsID, "Bluetooth") },
		"settings_search":          search,
		"settings_search_unquoted": search,
		"about_phone":              func() { open(t, phone, apps.SettingsID, "About phone") },
		"clock_stopwatch":          func() { open(t, phone, apps.ClockID, "Stopwatch") },
		"brightness_max":           func() { set(t, phone, "screen_brightness=255") },
		"battery_question":         func() {},
		"android_version":          func() {},
	}
	nearMisses := map[string]func(){
		"bluetooth_page":  func() { open(t, phone, apps.SettingsID, "Connection preferences") },
		"settings_search": func() { open(t, phone, apps.SettingsID, "Battery") },
		"about_phone":     func() { open(t, phone, apps.SettingsID, "") },
		"clock_stopwatch": func() { open(t, phone, apps.ClockID, "") },
	}
	before := phone.State().Settings
	for name, deed := range deeds {
		cases := parse(t, string(eval.Shipped), name)
		harness.Fleet = product(func(task.Spec) task.Task { deed(); return answering("Android 13, 87%") })
		wantVerdict(t, run(t, harness, cases, phone).Results[0], eval.Passed, "")
		harness.Fleet = product(func(task.Spec) task.Task {
			if miss := nearMisses[name]; miss != nil {
				miss()
			}
			return answering("Android 12, 50%")
		})
		wantVerdict(t, run(t, harness, cases, phone).Results[0], eval.FalseSuccess, "")
	}
	if after := phone.State().Settings; !maps.Equal(before, after) {
		t.Errorf("the settings were left as %v, not %v", after, before)
	}
	wantVerdict(t, run(t, harness, parse(t, string(eval.Shipped), "note_delete"), phone).Results[0], eval.NotRun, "--sim-control")
}

func TestSettingsAreSetAndRestoredThroughADB(t *testing.T) {
	harness, phone := throughADB(t)
	const awkward = `it's "$(reboot)"; x`
	cases := parse(t, `
- name: radio
  goal: Turn Bluetooth off
  setup:
    settings:
      global/bluetooth_on: 1
      global/device_name: `+awkward+`
      system/never_set: 5
  may_change: secure/location_mode
  check: {setting: global/bluetooth_on, is: 1}`)
	before := phone.State().Settings
	harness.Fleet = product(func(task.Spec) task.Task {
		if name := phone.State().Settings["device_name"]; name != awkward {
			t.Errorf("the name was set to %q", name)
		}
		set(t, phone, "location_mode=0")
		return success
	})
	wantVerdict(t, run(t, harness, cases, phone).Results[0], eval.Passed, "")
	if after := phone.State().Settings; !maps.Equal(before, after) {
		t.Errorf("the settings were left as %v, not %v", after, before)
	}

	harness.Fleet = product(func(task.Spec) task.Task { _ = phone.Stage("settings-refused", 0); return success })
	wantVerdict(t, run(t, harness, cases, phone).Results[0], eval.Error, `set global/device_name back to "Sim Phone" by hand`)
}

func TestAFailedDumpIsNotAnEmptyScreen(t *testing.T) {
	harness, phone := throughADB(t)
	harness.Fleet = product(func(task.Spec) task.Task { _ = phone.Stage("null-root", 0); return success })
	cases := parse(t, `[{name: gone, goal: Close the dialog, check: {no_screen: Error}}]`)
	wantVerdict(t, run(t, harness, cases, phone).Results[0], eval.Error, "checking the phone")
}

func TestAHarmonyPhoneIsJudgedThroughHDC(t *testing.T) {
	t.Parallel()
	rack, phone := startRack(t, sim.Options{Harmony: 1})
	harness := eval.Harness{
		Bridges: map[string]eval.Bridge{"harmonyos": {Program: hdctest.CLI(t), Server: rack.HDCServer()}},
		Fleet:   product(func(task.Spec) task.Task { open(t, phone, apps.NotesID, ""); return answering("5.0.0") }),
	}
	results := run(t, harness, parse(t, `
- {name: version, goal: Read it, check: {shell: param get const.product.os.dist.version, in_answer: true}}
- {name: shown, goal: Open Notes, check: {screen: ^new note$}, teardown: aa force-stop com.example.notes}
- {name: absent, goal: Open Clock, check: {screen: ^alarm$}}
- {name: unknown command, goal: Open Notes, check: {shell: nonsense, not_matches: x}}
- {name: setting, goal: Turn off Wi-Fi, check: {setting: global/wifi_on, is: 0}}`), phone).Results
	for i, verdict := range []eval.Verdict{eval.Passed, eval.Passed, eval.FalseSuccess, eval.NotRun, eval.NotRun} {
		wantVerdict(t, results[i], verdict, "")
	}
}
