package android_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func (p phone) pushID(id string) string { return p.push(handset.Package{ID: id, Version: 1}) }

func (p phone) signIn() {
	p.Helper()
	p.tap("Shop", "User name")
	p.run("input text 'ann\t" + apps.ShopPassword + "\n'")
	p.wantPage("Shop")
}

func TestInstalledAppCanBeLaunchedGrantedAndRemoved(t *testing.T) {
	p := fullPhone(t, 33)
	p.want("pm install -r -t -g "+p.push(handset.Package{ID: extraID, Label: "Extra", Version: 2, Permissions: []string{apps.AndroidCamera}}), "Success", 0)
	p.want("pm list packages -3 --show-versioncode", "package:com.example.extra versionCode:2\n", 0)
	p.want("dumpsys package "+extraID, "CAMERA: granted=true", 0)
	if p.run("pm revoke " + extraID + " " + apps.AndroidCamera); p.Granted(extraID, apps.AndroidCamera) {
		t.Error("the permission was not revoked")
	}
	p.want("pm grant "+extraID+" android.permission.INTERNET", "not a changeable permission type", 255)
	p.tap("Extra")
	p.want("dumpsys window displays", "u0 com.example.extra/", 0)
	p.want("pm uninstall "+extraID, "Success", 0)
	p.wantPage("Home")
	p.want("pm uninstall "+extraID, "Failure [DELETE_FAILED_INTERNAL_ERROR]", 1)
	p.want("pm clear "+extraID, "Failed", 1)
}

func TestInstallSaysWhyItFails(t *testing.T) {
	p := fullPhone(t, 33)
	p.run("pm install " + p.push(handset.Package{ID: extraID, Version: 2}))
	p.want("pm install -r "+p.pushID(extraID), "Failure [INSTALL_FAILED_VERSION_DOWNGRADE", 1)
	p.want("pm install -r -d "+p.pushID(extraID), "Success", 0)
	p.want("pm install "+p.push(handset.Package{ID: "com.example.new", MinAPI: 34}), "Failure [INSTALL_FAILED_OLDER_SDK", 1)
	p.want("pm install "+p.pushID(apps.SettingsID), "Failure [INSTALL_FAILED_UPDATE_INCOMPATIBLE", 1)
	p.want("echo junk >/sdcard/a.apk; pm install /sdcard/a.apk", "Failure [INSTALL_PARSE_FAILED_NOT_APK", 1)
	p.want("pm install /sdcard/none.apk", "Unable to open file", 255)
}

func TestSessionInstallsOnlyWhenCommitted(t *testing.T) {
	p := fullPhone(t, 33)
	session := func(ids ...string) string {
		id := regexp.MustCompile(`\[(\d+)]`).FindStringSubmatch(p.run("pm install-create -r"))[1]
		for _, pkg := range ids {
			p.want("f="+p.pushID(pkg)+"; pm install-write -S $(stat -c %s $f) "+id+" "+pkg+" - <$f", "Success: streamed", 0)
		}
		return id
	}
	abandoned := session(extraID)
	p.run("pm install-abandon " + abandoned)
	p.want("pm install-commit "+abandoned, "no access to session", 255)
	p.want("pm install-commit "+session(extraID, "com.example.other"), "INSTALL_FAILED_INVALID_APK", 1)
	p.want("pm path "+extraID, "", 1)
	p.want("pm install-commit "+session(extraID)+" && pm path "+extraID, "Success\npackage:/data/app/", 0)
}

func TestClearingDataSignsOut(t *testing.T) {
	p := fullPhone(t, 33)
	p.signIn()
	p.want("pm clear "+apps.ShopID, "Success", 0)
	p.run(startShop)
	p.wantPage("Welcome")
}

func TestDeepLinkAndPermissionPrompt(t *testing.T) {
	p := fullPhone(t, 33)
	p.signIn()
	p.tap("Scan a code")
	p.want(dump, `resource-id="com.android.permissioncontroller:id/permission_allow_button" class="android.widget.Button" package="com.google.android.permissioncontroller"`, 0)
	if p.tap("Allow"); !p.Granted(apps.ShopID, apps.AndroidCamera) {
		t.Error("Allow granted nothing")
	}
	p.run("am start -W -a android.intent.action.VIEW -d shop://basket")
	p.wantPage("Basket")
	p.want("am start -a android.intent.action.VIEW -d nothing://here", "unable to resolve Intent", 0)
}

func TestCrashesAreLoggedAsAndroidLogsThem(t *testing.T) {
	const stamp = `(?m)^\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} +\d+ +\d+ `
	for button, tc := range map[string]struct{ log, focus string }{
		"Crash":        {`E AndroidRuntime: FATAL EXCEPTION: main\n.*Process: com.example.shop, PID: \d+\n`, "Application Error: com.example.shop"},
		"Native fault": {`F libc    : Fatal signal 11 \(SIGSEGV\).*\(om.example.shop\)\n(?s:.*)>>> com.example.shop <<<`, "Application Error: com.example.shop"},
		"Freeze":       {`E ActivityManager: ANR in com.example.shop \(.*\n.*PID: \d+\n.*Reason: Input`, "Application Not Responding: com.example.shop"},
	} {
		p := fullPhone(t, 33)
		p.signIn()
		p.tap("Account", button)
		if log := p.run("logcat -d -v threadtime -b main -b system -b crash"); !regexp.MustCompile(stamp + tc.log).MatchString(log) {
			t.Errorf("%s logged:\n%s", button, log)
		}
		p.want("dumpsys window displays", tc.focus, 0)
		p.want(dump, "android:id/aerr_close", 0)
	}
}

func TestLogcatFiltersAndFollows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fullPhone(t, 33)
		p.run("logcat -c")
		p.WriteLog("E", "Old", "one")
		since := strings.TrimSpace(p.run("sleep 2; date '+%m-%d %H:%M:%S.000'"))
		p.WriteLog("D", "New", "two")
		p.WriteLog("W", "New", "three")
		for options, want := range map[string]string{
			"-d": "one\ntwo\nthree\n", "-d -T '" + since + "'": "two\nthree\n", "-t 1": "three\n", "-d '*:W'": "one\nthree\n", "-d -s Old": "one\n",
		} {
			if got := p.run("logcat -v raw " + options); got != "--------- beginning of main\n"+want {
				t.Errorf("logcat %s = %q, want %q", options, got, want)
			}
		}
		follower := p.start("logcat -c; logcat -v raw")
		synctest.Wait()
		p.WriteLog("I", "New", "four")
		first, _ := follower.ReadString('\n')
		if second, err := follower.ReadString('\n'); second != "four\n" {
			t.Errorf("following gave %q, %q, %v", first, second, err)
		}
	})
}

func TestRebootComesBackPartByPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const readID = "cat /proc/sys/kernel/random/boot_id"
		p := fullPhone(t, 33)
		before := p.run(readID)
		if _, err := p.start("reboot").rest(); !errors.Is(err, handset.ErrInputLost) || p.system.Powered() {
			t.Fatalf("reboot gave %v, and powered is %t", err, p.system.Powered())
		}
		p.eventually(p.system.Powered)
		if got := p.run("getprop sys.boot_completed"); got != "\n" || p.run(readID) == before {
			t.Errorf("as adbd starts: boot_completed is %q, boot id %q", got, p.run(readID))
		}
		p.eventually(func() bool { return p.run("getprop sys.boot_completed") == "1\n" })
		p.want("pm path android", "cmd: Can't find service: package", 20)
		time.Sleep(time.Second)
		p.want("pm path android", "package:", 0)
	})
}

func TestRecordingIsPlayableUnlessKilled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for line, playable := range map[string]bool{
			"screenrecord --time-limit 5 /sdcard/r.mp4":                    true,
			"screenrecord /sdcard/r.mp4 & sleep 1; kill -INT $!; wait":     true,
			"screenrecord /sdcard/r.mp4 & sleep 1; pkill -2 screenrecord":  true,
			"screenrecord /sdcard/r.mp4 & sleep 1; kill -9 $!; wait; true": false,
		} {
			p := fullPhone(t, 33)
			p.run(line)
			if file := p.run("cat /sdcard/r.mp4"); file[4:8] != "ftyp" || strings.Contains(file, "moov") != playable {
				t.Errorf("%s: want an MP4 whose index is there: %t", line, playable)
			}
		}
	})
}

func TestPINLockOpensOnlyToItsPIN(t *testing.T) {
	p := fullPhone(t, 33)
	p.SetLock(handset.PINLock, "1234")
	p.want("wm dismiss-keyguard; input text 9; input keyevent 66; dumpsys window", "mDreamingLockscreen=true", 0)
	p.want(dump, `resource-id="com.android.systemui:id/pinEntry"`, 0)
	p.want("input text 12; input keyevent 10 11 66; dumpsys window", "mDreamingLockscreen=false", 0)
}

func TestStateIsReadAndChangedAsOnAPhone(t *testing.T) {
	p := fullPhone(t, 33)
	p.SetVitals(handset.Vitals{Battery: 40, Celsius: 46.5, StorageTotal: 4 << 30, StorageFree: 1 << 30})
	for line, want := range map[string]string{
		"dumpsys battery":        "status: 3\n  health: 2\n  present: true\n  level: 40\n  scale: 100\n  voltage: 4212\n  temperature: 465\n",
		"dumpsys thermalservice": "Thermal Status: 3\n",
		"df -k /data":            "4194304  3145728   1048576  75% /data\n",
		"ime list -s":            "com.android.inputmethod.latin/.LatinIME\n",
		startShop + "; ps -A":    " S com.example.shop\n",

		"svc power stayon true; settings get global stay_on_while_plugged_in":         "7\n",
		"cmd -w wifi set-wifi-enabled disabled; settings get global wifi_on":          "0\n",
		"cmd bluetooth_manager disable; settings get global bluetooth_on":             "0\n",
		"cmd connectivity airplane-mode enable; settings get global airplane_mode_on": "1\n",
		"cmd notification set_dnd on; settings get global zen_mode":                   "2\n",
	} {
		p.want(line, want, 0)
	}
}

func TestOlderPhoneLacksNewerCommands(t *testing.T) {
	p := fullPhone(t, 28)
	p.want("input keycombination 113 29", "Error: Unknown command: keycombination", 0)
	p.want("cmd wifi set-wifi-enabled disabled", "No shell command implementation.", 0)
	p.want("dumpsys thermalservice", "Can't find service: thermalservice", 0)
	p.want("dumpsys activity activities", "mResumedActivity: ", 0)
}

func TestRefusalsAreWordedAlikeEachTime(t *testing.T) {
	p, old := fullPhone(t, 33), fullPhone(t, 22)
	p.run("echo junk >/sdcard/junk")
	for range 20 {
		p.want("logcat -x -y -z", "Unknown option '-x'", 1)
		old.want("df -h -k", "-h: No such file or directory\n-k:", 0)
		id := regexp.MustCompile(`\d+`).FindString(p.run("pm install-create"))
		p.want("for part in a b c; do pm install-write "+id+" $part /sdcard/junk; done; pm install-commit "+id, "vmdl.tmp/a:", 1)
	}
}
