package harmony_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/harmony"
	"github.com/phonefleet/phonefleet/internal/sim/hdc"
)

// homeAbility picks an ability by the rules that hold on real phones.
func (p *phone) homeAbility(bundle string) (name string) {
	var info struct {
		EntryModuleName string
		HapModuleInfos  []struct {
			ModuleName, MainElementName string
			AbilityInfos                []struct {
				Name    string
				Enabled bool
				Skills  []struct{ Entities []string }
			}
		}
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(p.run("bm dump -n "+bundle), bundle+":\n")), &info); err != nil {
		p.t.Fatal(err)
	}
	short := func(name string) string { return name[strings.LastIndex(name, ".")+1:] }
	for _, module := range info.HapModuleInfos {
		for _, a := range module.AbilityInfos {
			if module.ModuleName == info.EntryModuleName && a.Enabled && len(a.Skills) > 0 && short(a.Name) == short(module.MainElementName) {
				name = a.Name
			}
		}
	}
	return name
}

func TestEveryAppStartsByTheAbilityThatItsManifestNames(t *testing.T) {
	p := newPhone(t)
	equal(t, "the launcher's ability", p.homeAbility("com.ohos.sceneboard"), "")
	for range 2 {
		for _, app := range p.Apps() {
			p.run("bm dump -a", "ID: 100:\n", "\t"+app.ID+"\n")
			p.run("bm dump -a -l", `"label": "`+app.Label+`"`)
			p.run("aa start -b "+app.ID+" -a "+p.homeAbility(app.ID), started)
			equal(t, "app in front", p.State().Package, app.ID)
			p.run("aa dump -l", "bundle name ["+app.ID+"]\n        ability type [PAGE]\n        state #FOREGROUND")
		}
		p.Stage("ability-renamed", 0)
	}
	p.run(startShop, "Error Code:10104001  Error Message:")
}

func TestFailedLaunchesExitZero(t *testing.T) {
	p := newPhone(t)
	for args, code := range map[string]string{
		"-b com.example.none -a EntryAbility":         "10104002",
		"-b com.example.hm":                           "10103101",
		"-U nothing://here":                           "10103101",
		"-b com.example.hm -a LegacyAbility":          "10104001",
		"-b com.example.hm -a EntryAbility -m absent": "10104001",
	} {
		p.run("aa start "+args, "error: failed to start ability.\nError Code:"+code+"  Error Message:")
	}
	p.Stage("screen-locks", 1)
	p.run(startShop, "Error Code:10106102")
	equal(t, "app in front", p.State().Package, "com.ohos.sceneboard")
	p.run("uitest uiInput swipe 630 2176 630 544; "+startShop, started)
}

func TestInstallsThatARealPhoneRefuses(t *testing.T) {
	p := newPhone(t)
	install := func(file []byte, answer string) {
		t.Helper()
		if err := p.system.Files().Write("/data/local/tmp/a.hap", file, time.Now()); err != nil {
			t.Fatal(err)
		}
		p.run("bm install -p /data/local/tmp/a.hap", answer)
	}
	install([]byte("not a zip"), "code:9568320")
	install(handset.Package{ID: "com.example.extra", MinAPI: 99}.File(), "code:9568297")
	install(handset.Package{ID: "com.example.extra", Version: 2}.File(), "install bundle successfully.")
	install(handset.Package{ID: "com.example.extra", Version: 1}.File(), "code:9568263")
	p.run("bm dump -n com.example.extra", `"versionCode": 2`)
	p.run("bm install -p /data/local/tmp/none.hap", "code:9568269")
	p.run("bm uninstall -n com.huawei.hmos.settings", "error: failed to uninstall bundle.")
	p.run("bm uninstall -n com.example.extra; bm dump -n com.example.extra", "uninstall bundle successfully.", "error: failed to get information")
}

func TestDataAndPermissions(t *testing.T) {
	p := newPhone(t)
	p.signIn()
	token := regexp.MustCompile(`"tokenID": (\d+)`).FindStringSubmatch(p.run("atm dump -t -b com.example.hm", `"grantStatus": -1`))[1]
	grant := "atm perm -g -i " + token + " -p ohos.permission."
	p.Stage("user-build", 1)
	p.run(grant+"CAMERA", "'perm' is not a valid atm command")
	p.run(grant+"MICROPHONE", "Failure")
	p.run(grant+"CAMERA", "Success")
	equal(t, "granted", p.Granted("com.example.hm", "ohos.permission.CAMERA"), true)

	p.Stage("not-developer-mode", 1)
	equal(t, "answer outside developer mode", p.run("bm clean -n com.example.hm -d"), "")
	p.run("bm clean -n com.example.hm -c", "clean bundle cache files successfully.")
	equal(t, "account", p.State().Account, "ada")
	p.run("bm clean -n com.example.hm -d", "clean bundle data files successfully.")
	equal(t, "account", p.State().Account, "")
}

func TestCrashesLeaveFaultLogsAndLogLines(t *testing.T) {
	p := newPhone(t)
	const faultLogger = "hidumper -s 1201 -a '-p Faultlogger %s'"
	p.run(fmt.Sprintf(faultLogger, "-l"), "No fault log exist.")
	p.signIn()
	for button, kind := range map[string]string{"crash": "jscrash", "crash_native": "cppcrash", "freeze": "appfreeze"} {
		p.run(startShop, started)
		p.tap("id", "account")
		p.tap("id", button)
		p.want(1, "pidof com.example.hm")
		name := regexp.MustCompile(kind + `-com.example.hm-\d+-\d{14}`).FindString(p.run(fmt.Sprintf(faultLogger, "-l")))
		crashes := p.Crashes()
		p.run(fmt.Sprintf(faultLogger, "-f "+name), "Module name:com.example.hm\n", crashes[len(crashes)-1].Reason)
	}
	if log := p.run("hilog -x -L E -t app", "the basket has no owner"); strings.Contains(log, "signed in") {
		t.Errorf("the filter let other levels through:\n%s", log)
	}
	line := regexp.MustCompile(`^\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} +\d+ +\d+ I \w+/Shop: signed in\n$`)
	if got := p.run("hilog -z 1 -T Shop"); !line.MatchString(got) {
		t.Errorf("log line = %q", got)
	}
	p.run("hilog -r")
	equal(t, "cleared log", p.run("hilog -x"), "")
}

func TestReadings(t *testing.T) {
	p := newPhone(t)
	p.SetVitals(handset.Vitals{Battery: 9, Celsius: 41.5, StorageTotal: 1024e3, StorageFree: 256e3})
	p.run("hidumper -s BatteryService -a -i", "\ncapacity: 9 \n", "temperature: 415 \n", "pluggedType: 0 \n")
	p.run("df /data", " 1000       750       250  75% /data\n")
	equal(t, "API level", p.run("param get const.ohos.apiversion"), "12 \n")
	p.run("param get none", `Get parameter "none" fail! errNum is:106!`)
	p.run("power-shell timeout -o 600000; hidumper -s PowerManagerService -a -s", "OverrideTimeout=600000ms")
	p.Stage("render-resolution", 1)
	p.Stage("foldable", 1)
	p.run("hidumper -s RenderService -a screen", "screen[0]: id=0, powerStatus=POWER_STATUS_OFF", "screen[1]: id=1, powerStatus=POWER_STATUS_ON", "render resolution=1260x2720")
}

func TestMinimalPhoneKnowsOnlyTheDumpAndInput(t *testing.T) {
	p := newPhone(t)
	p.Stage("minimal-phone", 0)
	for _, line := range []string{"aa dump -l", "bm dump -a", "param get x", "hidumper", "snapshot_display", "power-shell wakeup", "hilog -x"} {
		p.want(127, line, "inaccessible or not found")
	}
	p.want(1, "uitest screenCap")
	p.tap("text", "Notes")
	equal(t, "app in front", p.State().Package, "com.example.notes")
}

func TestEveryFaultIsDocumented(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../../docs/simulator-harmonyos.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(harmony.Faults)), maps.Keys(hdc.Faults)) {
		if !strings.Contains(string(manual), "| `"+name+"` |") {
			t.Errorf("the manual has no row for %s", name)
		}
	}
}

func FuzzCommandLine(f *testing.F) {
	for _, line := range []string{
		startShop + "; uitest uiInput inputText 600 400 'a b'; uitest uiInput keyEvent 2072 2017; uitest dumpLayout -i",
		startSettings + "; uitest uiInput fling 5 2000 2147483647 50 40000; uitest uiInput doubleClick 600 900",
		"aa start -U shop://product/2 -b com.example.hm; aa dump -a; aa force-stop com.ohos.sceneboard",
		"bm dump -n com.example.notes -l; bm install -p /data; bm uninstall -n com.example.hm; bm clean -n x -d",
		"hidumper -s 1201 -a '-p Faultlogger -f x'; hilog -z 3 -v year -L E,I; param get; df; date +%s",
		"atm perm -c -i 1 -p x; atm dump -t -b com.example.hm; power-shell timeout -o 5; power-shell suspend; reboot",
	} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		p := bootPhone(t, harmony.Spec("a"))
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		_, _, _ = p.try(ctx, line)
		// Whatever was run, the phone still shows a screen.
		p.run("power-shell wakeup; uitest dumpLayout -p /dev/null", "DumpLayout saved to:")
	})
}
