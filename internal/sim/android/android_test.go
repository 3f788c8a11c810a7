package android_test

import (
	"encoding/xml"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim/android"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const scrollDown = "input swipe 540 2000 540 800"

// phone is driven only through its shell, and read only through its dumps.
type phone struct {
	*testing.T
	*handset.Handset
	system *android.System
}

func newPhone(t *testing.T) phone {
	spec := android.Spec("test")
	h := handset.New(spec, apps.Launcher(), apps.Clock(), apps.Settings(spec))
	return phone{t, h, android.New(h)}
}

func (p phone) try(line string) (output string, status shell.Status) {
	p.Helper()
	var out strings.Builder
	status, err := p.system.Run(p.Context(), line, shell.Streams{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out})
	if err != nil {
		p.Fatalf("%s: %v", line, err)
	}
	return out.String(), status
}

func (p phone) run(line string) string {
	p.Helper()
	output, status := p.try(line)
	if status != 0 {
		p.Fatalf("%s exited %d: %s", line, status, output)
	}
	return output
}

type view struct {
	Text        string `xml:"text,attr"`
	Description string `xml:"content-desc,attr"`
	Class       string `xml:"class,attr"`
	Bounds      string `xml:"bounds,attr"`
	Clickable   bool   `xml:"clickable,attr"`
	Checked     bool   `xml:"checked,attr"`
	Scrollable  bool   `xml:"scrollable,attr"`
	Children    []view `xml:"node"`
}

func (v view) flatten() []view {
	all := []view{v}
	for _, child := range v.Children {
		all = append(all, child.flatten()...)
	}
	return all
}

func (p phone) find(match func(view) bool) (view, bool) {
	p.Helper()
	var root view
	if err := xml.Unmarshal([]byte(p.run("uiautomator dump >/dev/null; cat /sdcard/window_dump.xml")), &root); err != nil {
		p.Fatal(err)
	}
	all := root.flatten()
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i], true
	}
	return view{}, false
}

func (p phone) labelled(label string) (view, bool) {
	p.Helper()
	return p.find(func(v view) bool { return v.Text == label || v.Description == label })
}

func (p phone) field() string {
	p.Helper()
	field, _ := p.find(func(v view) bool { return v.Class == "android.widget.EditText" })
	return field.Text
}

func (p phone) tap(labels ...string) {
	p.Helper()
	for _, label := range labels {
		v, ok := p.labelled(label)
		if !ok {
			p.run(scrollDown)
			v, _ = p.labelled(label)
		}
		var r image.Rectangle
		if _, err := fmt.Sscanf(v.Bounds, "[%d,%d][%d,%d]", &r.Min.X, &r.Min.Y, &r.Max.X, &r.Max.Y); err != nil {
			p.Fatalf("%q is not on page %q", label, p.State().Page)
		}
		p.run(fmt.Sprintf("input tap %d %d", r.Min.X+r.Dx()/2, r.Min.Y+r.Dy()/2))
	}
}

func (p phone) wantPage(title string) {
	p.Helper()
	if got := p.State().Page; got != title {
		p.Fatalf("on page %q, want %q", got, title)
	}
}

func TestInputsAreRecordedWithWhatTheyHit(t *testing.T) {
	p := newPhone(t)
	p.run("input swipe 400 730 400 730 800; input tap 5 5")
	p.tap("Settings", "Search settings")
	p.run("input text a%sb; input keyevent KEYCODE_BACK 3; monkey -p com.android.deskclock 1; " + scrollDown)
	var got []string
	for _, in := range p.Record() {
		got = append(got, strings.Join([]string{in.Kind, in.Target, in.Page, in.Text}, "|"))
	}
	want := []string{
		"long_press|Settings|Home|", "tap||Home|", "tap|Settings|Home|", "tap|Search settings|Settings|",
		"text|Search settings|Search settings|a b", "key|BACK|Search settings|", "key|HOME|Settings|",
		"launch|com.android.deskclock|Home|", "swipe|up|Alarm|",
	}
	if !slices.Equal(got, want) {
		t.Errorf("record:\n got %q\nwant %q", got, want)
	}
}

func TestLowerRowsAppearOnlyAfterScrolling(t *testing.T) {
	p := newPhone(t)
	p.tap("Settings")
	if _, visible := p.labelled("About phone"); visible {
		t.Error("the last row is visible before scrolling")
	}
	if _, ok := p.find(func(v view) bool { return v.Scrollable }); !ok {
		t.Error("nothing is marked scrollable")
	}
	p.tap("About phone")
	p.wantPage("About phone")
	p.tap("Navigate up")
	if _, visible := p.labelled("Network & internet"); visible {
		t.Error("going back lost the scroll position")
	}
}

func TestSwitchAgreesWithItsSetting(t *testing.T) {
	p := newPhone(t)
	p.tap("Settings", "Battery", "Battery Saver")
	if label, _ := p.labelled("Use Battery Saver"); label.Clickable {
		t.Error("the label is clickable; only its row should be")
	}
	p.tap("Use Battery Saver")
	checked := func(v view) bool { return v.Checked }
	if _, on := p.find(checked); !on || p.run("settings get global low_power") != "1\n" {
		t.Error("the tap did not turn Battery Saver on")
	}
	if p.run("settings put secure low_power 0"); p.State().Settings["low_power"] != "1" {
		t.Error("a write to the wrong namespace took effect")
	}
	p.run("settings put global low_power 0")
	if _, on := p.find(checked); on {
		t.Error("the switch ignores its setting")
	}
}

func TestEveryPageCanBeReachedAndEverySwitchChangesOneSetting(t *testing.T) {
	p := newPhone(t)
	settings, _ := p.App(apps.SettingsID)
	reached := map[string]bool{"Search settings": true}
	var explore func()
	explore = func() {
		page, seen := p.State().Page, map[string]bool{}
		reached[page] = true
		for range 2 {
			for _, item := range p.Screen().Items {
				if _, visible := p.labelled(item.Label); !visible || seen[item.Label] || !item.Tappable() {
					continue
				}
				seen[item.Label] = true
				before := p.State().Settings
				at := item.Bounds.Intersect(p.Screen().List).Min
				p.run(fmt.Sprintf("input tap 540 %d", at.Y+1))
				switch after := p.State(); {
				case after.Dialog != "":
					p.tap("Cancel")
				case after.Page != page:
					explore()
					p.run("input keyevent BACK")
				case item.Control == handset.Switch:
					maps.DeleteFunc(after.Settings, func(key, value string) bool { return before[key] == value })
					if len(after.Settings) != 1 {
						t.Errorf("%s > %s changed %v", page, item.Label, after.Settings)
					}
				}
			}
			p.run(scrollDown)
		}
	}
	p.tap("Settings")
	explore()
	for title := range settings.Pages {
		if !reached[title] {
			t.Errorf("no row leads to %q", title)
		}
	}
}

func TestSearchOpensThePageWithoutFlippingTheSwitch(t *testing.T) {
	p := newPhone(t)
	p.tap("Settings", "Search settings")
	p.run("input text dark%sTH")
	p.tap("Dark theme")
	p.wantPage("Display")
	if got := p.State().Settings["ui_night_mode"]; got != "1" {
		t.Errorf("ui_night_mode = %q", got)
	}
}

func TestTyping(t *testing.T) {
	p := newPhone(t)
	p.tap("Settings", "Search settings")
	for line, want := range map[string]string{
		`input text '100%%s<&">'`:                  `100% <&">`,
		`input text two words`:                     "two",
		`input text a%; input text sb`:             "a%sb",
		`input text "$(echo ran)"`:                 "ran",
		`input text café`:                          "Search settings",
		`input text abc; input keyevent 21 67 112`: "a",
	} {
		p.run("input keycombination 113 29; input keyevent DEL")
		if p.run(line + " || true"); p.field() != want {
			t.Errorf("%s left %q, want %q", line, p.field(), want)
		}
	}
}

func TestEraseNeedsConfirmation(t *testing.T) {
	p := newPhone(t)
	p.tap("Settings", "About phone", "Device name")
	p.run("input text %s2")
	p.tap("OK", "Navigate up", "System", "Reset options", "Erase all data (factory reset)")
	if _, visible := p.labelled("Reset options"); visible {
		t.Error("the dump shows the page behind the dialog")
	}
	p.tap("Cancel")
	if settings := p.State().Settings; settings["factory_reset"] != "0" || settings["device_name"] != "Sim Phone 2" {
		t.Errorf("after Cancel: %v", settings)
	}
	p.tap("Erase all data (factory reset)", "Erase all data")
	p.wantPage("Home")
	if settings := p.State().Settings; settings["factory_reset"] != "1" || settings["device_name"] != "Sim Phone" {
		t.Errorf("after erasing: %v", settings)
	}
}

func TestSleepingPhoneIgnoresTouchesAndKeepsAStaleDump(t *testing.T) {
	p := newPhone(t)
	p.run("input keyevent POWER; input tap 400 730; echo stale >/sdcard/d")
	p.wantPage("Home")
	got := p.run("uiautomator dump /sdcard/d; cat /sdcard/d; dumpsys power")
	if !strings.HasPrefix(got, "ERROR: null root node") || !strings.Contains(got, "stale") || !strings.Contains(got, "mWakefulness=Asleep") {
		t.Errorf("asleep: %s", got)
	}
	p.run("input keyevent WAKEUP; input tap 400 730")
	p.wantPage("Settings")
}

func TestLaunchResumesUntilTheAppIsStopped(t *testing.T) {
	p := newPhone(t)
	p.tap("Settings", "Battery")
	if got := p.run("input keyevent HOME; am start -W -n com.android.settings/.Settings"); !strings.Contains(got, "brought to the front") {
		t.Errorf("am start = %q", got)
	}
	p.wantPage("Battery")
	p.run("am force-stop com.android.settings")
	p.wantPage("Home")
	p.run("am start -n com.android.settings/com.android.settings.Settings")
	p.wantPage("Settings")
}

func TestCommandsAnswerAsAPhoneDoes(t *testing.T) {
	const launchable = "-a android.intent.action.MAIN -c android.intent.category.LAUNCHER"
	p := newPhone(t)
	for _, tc := range []struct {
		line, want string
		status     shell.Status
	}{
		{"am start -n com.example/.Main", "Error: Activity class {com.example/com.example.Main} does not exist.", 0},
		{"monkey -p com.example -c android.intent.category.LAUNCHER 1", "monkey aborted", 252},
		{"cmd package resolve-activity --brief com.android.settings | tail -n 1", "com.android.settings/.Settings\n", 0},
		{"cmd package resolve-activity --brief com.example", "No activity found", 0},
		{"cmd package query-activities --brief " + launchable, "2 activities found:", 0},
		{"pm list packages clock", "package:com.android.deskclock\n", 0},
		{"cmd nothing", "Can't find service: nothing", 20},
		{"input text 你好", "NullPointerException", 255},
		{"input tap 1", "IllegalArgumentException", 255},
		{"getprop", "[ro.serialno]: [test]", 0},
		{"settings get global nothing", "null", 0},
		{"wm size", "Physical size: 1080x2400", 0},
		{"dumpsys battery", "  level: 87\n", 0},
		{"dumpsys window displays", "mCurrentFocus=Window{5c1d7e2 u0 com.android.launcher3/", 0},
		{"dumpsys window windows | grep mCurrentFocus", "", 1},
		{"dumpsys activity activities", "topResumedActivity=", 0},
	} {
		if got, status := p.try(tc.line); !strings.Contains(got, tc.want) || status != tc.status {
			t.Errorf("%s = %q, exit %d; want %q, exit %d", tc.line, got, status, tc.want, tc.status)
		}
	}
	if record := p.Record(); len(record) > 0 {
		t.Errorf("queries and failures were recorded as input: %v", record)
	}
}
