package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestReadmeCommand(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.env = m.env[:2] // only HOME and TMPDIR, as on a fresh machine
	output := m.run("fleetd", "run", "--sim", "1", batteryGoal).wantExit(0).stdout.String()
	wantContains(t, output, "step 1", `Tap "Battery"`, "succeeded, verified", "Evidence")
	if left := must(os.ReadDir(m.home))(t); len(left) > 0 {
		t.Errorf("a trial left %v behind", left)
	}
}

func TestGoalsThroughTheRealADBServer(t *testing.T) {
	t.Parallel()
	adb := adbtest.Start(t)
	phone := startRack(t, sim.Options{Android: 1}).Phones()[0]
	adb.Connect(t, phone.Address())
	m := newMachine(t)

	m.run("fleetd", "run", "--adb-server", adb.Address(), batteryGoal).wantExit(0)
	if page := phone.State().Page; page != "Battery" {
		t.Errorf("the phone shows %q after `fleetd run`, want Battery", page)
	}

	f := m.startFleet("dev", "--adb-server", adb.Address())
	for _, tc := range []struct{ goal, page, setting, value string }{
		{goal: "Turn off Wi-Fi", page: "Internet", setting: "wifi_on", value: "0"},
		{goal: "../../examples/dark-theme.yaml", page: "Display", setting: "ui_night_mode", value: "2"},
		{goal: "Open Settings and go to About phone", page: "About phone"},
		{goal: "Set the screen timeout to 5 minutes", page: "Screen timeout", setting: "screen_off_timeout", value: "300000"},
		{goal: "Turn on Bluetooth", page: "Bluetooth", setting: "bluetooth_on", value: "1"},
	} {
		ended, state := f.finish(0, tc.goal), phone.State()
		if !ended.Verified || state.Page != tc.page || state.Settings[tc.setting] != tc.value {
			t.Errorf("%s: verified %t on page %q with %s=%q; want page %q and %q", tc.goal, ended.Verified, state.Page, tc.setting, state.Settings[tc.setting], tc.page, tc.value)
		}
	}
	wantFailure(t, f.finish(1, "Open Settings and view the battery warranty certificate"), task.Unverified, "warranty")
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	phone := phones[0]

	wantFailure(t, f.finish(4, "--max-steps", "1", batteryGoal), task.StepLimit, "--max-steps")
	if inputs := phone.Record(); len(inputs) != 1 {
		t.Errorf("a limit of one step sent %+v", inputs)
	}
	wantFailure(t, f.finish(1, f.write("unmet.yaml", "goal: "+batteryGoal+"\nwithin: 200ms\nexpect: [{text: 7%}]")), task.CheckFailed, "7%")
	wantFailure(t, f.finish(1, f.write("missing.yaml", "goal: Tap Start\napp: com.example.missing")), task.UnsupportedTask, "com.example.missing")

	wantFailure(t, f.finish(3, "--no-handoff", eraseGoal), task.SafetyBlocked, "--allow destruction")
	wantTaps(t, phone, eraseButton, 0)
	erased := f.finish(1, "--allow", "destruction", "--strict", eraseGoal)
	wantFailure(t, erased, task.Unverified, "expect")
	wantTaps(t, phone, eraseButton, 1)
	if !erased.OutsideEffects {
		t.Error("an erase did not count as an outside effect")
	}

	passed := f.finish(0, "--expect-text", "87%", batteryGoal)
	if _, image := get(t.Context(), t, f.at.URL+"/v1/tasks/"+passed.ID+"/screenshot", f.token()); http.DetectContentType([]byte(image)) != "image/png" {
		t.Errorf("the screenshot is %.40q, want a PNG", image)
	}
	switched := f.finish(0, "Open Settings and turn on dark theme")
	if last := switched.Evidence[len(switched.Evidence)-1].Element; last == nil || last.Label != switchLabel || last.Value != "on" {
		t.Errorf("the evidence rests on %+v", last)
	}
	if bytes.Equal(must(f.api.Screenshot(t.Context(), switched.ID, 1))(t), must(f.api.Screenshot(t.Context(), switched.ID, 2))(t)) {
		t.Error("two requirements on two pages have one screenshot")
	}
	screen := decode[adapters.Screen](f.ctl("screen", "--json", phone.Serial()).wantExit(0))
	if screen.Package != phone.State().Package || len(screen.Elements) == 0 {
		t.Errorf("screen = %+v, but the phone is in %s", screen, phone.State().Package)
	}

	listed := decode[[]task.Task](f.ctl("list", "--json", "--status", "failed", "--device", phone.Serial(), "--since", "1h", "--limit", "2").wantExit(0))
	if len(listed) != 2 || listed[0].ID != erased.ID {
		t.Errorf("list gave %+v, want the two latest failures, newest first", listed)
	}
	for _, command := range []string{"events", "watch"} {
		var last task.Event
		for line := range strings.Lines(f.ctl(command, "--json", passed.ID).wantExit(0).stdout.String()) {
			before := last.Seq
			if err := json.Unmarshal([]byte(line), &last); err != nil || last.Seq != before+1 {
				t.Fatalf("%s printed %q after event %d: %v", command, line, before, err)
			}
		}
		if last.Type != task.TaskSucceeded {
			t.Errorf("%s ended with %+v", command, last)
		}
	}
	wantKeys(t, decode[map[string]json.RawMessage](f.ctl("get", "--json", passed.ID)),
		"task_id status reason device steps model_calls verified replayed answer variables warnings waiting_for_user failure")
	wantKeys(t, decode[[]map[string]json.RawMessage](f.ctl("devices", "--json"))[0],
		"id serial host usb platform model os api locale state reason battery temperature labels")
}

func wantKeys(t *testing.T, object map[string]json.RawMessage, keys string) {
	t.Helper()
	for key := range strings.FieldsSeq(keys) {
		if _, ok := object[key]; !ok {
			t.Errorf("the JSON lacks %q: %s", key, object)
		}
	}
}
