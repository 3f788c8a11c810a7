package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/hdctest"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	shopApp = "app: {android: com.example.shop, harmonyos: com.example.hm}\n"
	extraID = "com.example.extra"
)

// startBoth runs `fleetd dev` on one phone of each platform.
func startBoth(t *testing.T, m *machine, args ...string) (*fleet, []*sim.Phone) {
	t.Helper()
	rack := startRack(t, sim.Options{Android: 1, Harmony: 1})
	return m.startFleet(append([]string{"dev", "--adb-server", rack.ADBServer(), "--hdc-server", rack.HDCServer(), "--hdc-path", hdctest.CLI(t)}, args...)...), rack.Phones()
}

func (m *machine) writePackage(name, id string) string {
	return m.write(name, string(sim.Package(id, "Extra")))
}

func stage(t *testing.T, phone *sim.Phone, fault string) {
	t.Helper()
	if err := phone.Stage(fault, 0); err != nil {
		t.Fatal(err)
	}
}

// padded makes a package many chunks long.
func padded(t *testing.T, small []byte) string {
	var large bytes.Buffer
	archive := zip.NewWriter(&large)
	for _, file := range must(zip.NewReader(bytes.NewReader(small), int64(len(small))))(t).File {
		if err := archive.Copy(file); err != nil {
			t.Fatal(err)
		}
	}
	must(io.CopyN(must(archive.CreateHeader(&zip.FileHeader{Name: "assets"}))(t), rand.Reader, 12<<20))(t)
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return large.String()
}

func TestBothPlatformsAreEquals(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	f, phones := startBoth(t, m)
	m.write("builds/extra.apk", padded(t, sim.Package(extraID, "Extra")))
	m.writePackage("builds/extra.hap", extraID)
	install := m.write("install.yaml", "goal: Open the Extra app\ninstall: [builds/extra.apk, builds/extra.hap]\napp: "+extraID)
	signIn := m.write("sign-in.yaml", shopApp+fmt.Sprintf(
		"allow: [credentials]\nexpect: [Scan a code]\ngoal: Type \"qa\" into User name, type %q into Password and tap Sign in", apps.ShopPassword))

	for _, phone := range phones {
		on := func(args ...string) []string { return append(args, "--platform", phone.Platform()) }
		_ = phone.Handset().Press(t.Context(), handset.KeyPower) // dark
		if f.finish(0, on(switchGoal)...); phone.State().Settings["ui_night_mode"] != "2" {
			t.Errorf("%s is not dark", phone.Serial())
		}
		if f.finish(0, on(install)...); phone.State().Package != extraID {
			t.Errorf("%s shows %s after the install", phone.Serial(), phone.State().Package)
		}
		f.finish(0, on(signIn)...)
		for _, button := range []string{"Crash", "Native fault", "Freeze"} {
			crash := m.write("crash.yaml", shopApp+"goal: Tap Account and tap "+button)
			wantFailure(t, f.finish(1, on(crash)...), task.AppCrashed, "com.example.")
		}
		f.finish(0, on(m.write("after.yaml", shopApp+"goal: Tap Account"))...) // earlier crashes are not this task's
	}

	const unicode = `Open Settings, tap Search settings and type "蓝牙"`
	f.ctl("submit", "--platform", "android", unicode).wantRefusal(2, "蓝牙", "--uiautomator2")
	if f.finish(0, unicode); !slices.Contains(slices.Collect(maps.Values(phones[1].State().Fields)), "蓝牙") {
		t.Errorf("the phone that can type it shows %v", phones[1].State().Fields)
	}
	f.ctl("submit", "--platform", "harmonyos", "--install", filepath.Join(m.home, "builds/extra.apk"), batteryGoal).wantRefusal(2, "harmonyos")
	f.ctl("submit", "--install", m.write("text.apk", "not a zip"), batteryGoal).wantRefusal(2, "text.apk", "complete .apk")
	stage(t, phones[1], "install-unsigned")
	m.write("builds/extra.hap", string(handset.Package{ID: extraID, Version: 2}.File())) // the same file would not be installed again
	wantFailure(t, f.finish(1, "--platform", "harmonyos", install), task.UnsupportedTask, "9568320")
}

func TestSelftestPassesOnSoundPhonesAndCatchesABrokenOne(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	f, phones := startBoth(t, m, "--uiautomator2",
		m.writePackage("server.apk", "io.appium.uiautomator2.server")+","+m.writePackage("server-androidTest.apk", "io.appium.uiautomator2.server.test"))
	type report struct {
		Trials    []task.Trial
		RawOutput string `json:"raw_output"`
	}
	selftest := func(code int, args ...string) (results []map[string]task.TrialResult, first report) {
		reports := decode[[]report](f.ctl(append([]string{"device", "selftest", "--json", "--out", filepath.Join(m.home, "raw")}, args...)...).wantExit(code))
		for i, report := range reports {
			results = append(results, map[string]task.TrialResult{})
			for _, trial := range report.Trials {
				results[i][trial.Name] = trial.Result
			}
		}
		return results, reports[0]
	}

	results, first := selftest(0, "--link", "shop://basket", "--reboot", "--install", m.writePackage("extra.apk", extraID), "--install", m.writePackage("extra.hap", extraID))
	for i, phone := range phones {
		for _, name := range []string{"tap", "swipe", "type", "unicode", "clear", "launch", "open_link", "open_settings", "push", "install", "uninstall", "reboot"} {
			if results[i][name] != task.TrialPassed {
				t.Errorf("%s is %q in %v", name, results[i][name], results[i])
			}
		}
		if state := phone.State(); state.Boots != 2 || slices.Contains(state.Installed, extraID) {
			t.Errorf("%s has booted %d times and holds %v", phone.Serial(), state.Boots, state.Installed)
		}
	}
	raw := must(zip.OpenReader(first.RawOutput))(t)
	defer func() { _ = raw.Close() }()
	wantContains(t, string(must(fs.ReadFile(raw, "commands.txt"))(t)), "-tap\t")
	eventually(t, "both phones to return from their reboot", func() bool { return len(must(f.api.Devices(t.Context(), "state=ready"))(t)) == 2 })

	stage(t, phones[1], "text-not-entered")
	if results, _ := selftest(1, "--on", "platform=harmonyos"); results[0]["type"] != task.TrialFailed || results[0]["tap"] != task.TrialPassed {
		t.Errorf("a phone that drops text gives %v", results[0])
	}
}

func TestSickPhoneIsQuarantinedAndItsTaskMoves(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 3, "FLEET_GRACE=2s", "FLEET_COMMAND_TIMEOUT=3s")
	stage(t, phones[0], "input-refused")
	stage(t, phones[1], "unresponsive")
	if ended := f.finish(0, batteryGoal); ended.Device != "sim-03" || phones[2].State().Page != "Battery" {
		t.Errorf("the task ended on %s", ended.Device)
	}
	wantContains(t, f.awaitPhone("sim-01", devicepool.Quarantined).Reason, "Security settings")
	wantContains(t, f.awaitPhone("sim-02", devicepool.Quarantined).Reason, "does not answer")
	phones[1].Clear("unresponsive")
	f.awaitPhone("sim-02", devicepool.Ready)
}

func TestPhoneWithOnlyDumpAndInputStillRunsAGoal(t *testing.T) {
	t.Parallel()
	rack := startRack(t, sim.Options{Android: 1, Harmony: 1})
	stage(t, rack.Phones()[0], "minimal")
	stage(t, rack.Phones()[1], "minimal-phone")
	f := newMachine(t).startFleet("dev", "--adb-server", rack.ADBServer(), "--hdc-server", rack.HDCServer())
	for _, phone := range rack.Phones() {
		if ended := f.finish(0, "--device", phone.Serial(), batteryGoal); phone.State().Page != "Battery" || len(ended.Warnings) == 0 {
			t.Errorf("%s shows %q, with the warnings %q", phone.Serial(), phone.State().Page, ended.Warnings)
		}
	}
}

func TestAllowlistReplacesDiscovery(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	f, phones := startBoth(t, m, "--app", "com.example.hm=Bazaar")
	if f.finish(0, "--platform", "harmonyos", "Open the Bazaar app"); phones[1].State().Package != "com.example.hm" {
		t.Errorf("the phone shows %s", phones[1].State().Package)
	}
	wantFailure(t, f.finish(1, m.write("notes.yaml", "goal: Tap New note\napp: com.example.notes")), task.SafetyBlocked, "--app")
}

func TestPhoneKeepsItsIdentityOnAnotherHost(t *testing.T) {
	t.Parallel()
	f := newMachine(t).startFleet("serve")
	rack := startRack(t, sim.Options{Android: 1})
	first := f.startHost("first", rack)
	before := f.finish(0, batteryGoal)
	f.awaitPhone(before.Device, devicepool.Ready)
	first.kill()

	adb := adbtest.Start(t)
	adb.Connect(t, rack.Phones()[0].Address()) // by address now, where it was by cable
	f.start("fleethost", "--host-name", "second", "--adb-server", adb.Address()).awaitReady()
	eventually(t, "the phone to move", func() bool { return f.awaitPhone(before.Device, devicepool.Ready).Host == "second" })
	f.finish(0, "--device", before.Device, switchGoal)
	if tasks := decode[[]task.Task](f.ctl("list", "--json", "--device", before.Device)); len(tasks) != 2 || len(must(f.api.Devices(t.Context()))(t)) != 1 {
		t.Errorf("the phone has %d tasks, and the fleet %v", len(tasks), must(f.api.Devices(t.Context()))(t))
	}
}
