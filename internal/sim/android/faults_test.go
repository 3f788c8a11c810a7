package android_test

import (
	"image/color"
	"image/png"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim/android"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const installExtra = "pm install -g /data/local/tmp/" + extraID + ".apk"

// wordedFaults show in what a command prints. A harmless one lets no input through.
var wordedFaults = []struct {
	fault, line, want string
	status            shell.Status
	harmless          bool
}{
	{"never-idle", "echo stale >/sdcard/d; uiautomator dump /sdcard/d && cat /sdcard/d", "ERROR: could not get idle state.\nstale\n", 0, true},
	{"null-root", dump, "ERROR: null root node returned by UiTestAutomationBridge.\n", 0, true},
	{"theme-stack-trace", dump, "... 3 more\nUI hierchary dumped to: /sdcard/d\n<?xml", 0, true},
	{"automation-taken", dump, "Killed\n", 137, true},
	{"automation-taken", "uiautomator dump; logcat -d -b crash", "already registered!", 0, true},
	{"emoji-breaks-dump", dump, "java.lang.IllegalArgumentException: Illegal character (d83d)", 1, true},
	{"two-displays", "screencap -p", "[Warning] Multiple displays were found, but no display id was specified!", 0, true},
	{"size-override", "wm size", "Physical size: 2160x4800\nOverride size: 1080x2400\n", 0, true},
	{"null-focus", "dumpsys window displays", "mCurrentFocus=null\n  mFocusedApp=null", 0, true},
	{"idle-displays", "dumpsys window displays | grep mCurrentFocus", "  mCurrentFocus=null\n  mCurrentFocus=null\n  mCurrentFocus=Window{", 0, true},
	{"no-screenrecord", "screenrecord", "screenrecord: inaccessible or not found", 127, true},
	{"input-refused", "input tap 400 730", "java.lang.SecurityException: Injecting to another application requires INJECT_EVENTS permission", 255, true},
	{"input-refused-newer", "input keyevent 4", "Injecting input events requires the caller (or the source of the instrumentation, if any) to have the INJECT_EVENTS permission.", 255, true},
	{"unicode-kills-input", "input text é", "Killed\n", 137, true},
	{"activity-missing", startShop, "Error type 3\nError: Activity class {com.example.shop/com.example.shop.MainActivity} does not exist.", 0, true},
	{"monkey-fails", "monkey -p com.example.shop 1", "** SYS_KEYS has no physical keys", 251, false},
	{"install-restricted", installExtra, "Failure [INSTALL_FAILED_USER_RESTRICTED: Install canceled by user]", 1, true},
	{"install-no-space", installExtra, "Failure [INSTALL_FAILED_INSUFFICIENT_STORAGE]", 1, true},
	{"messages-denied", "content query --uri content://sms/inbox", "SecurityException: Permission Denial", 0, true},
	{"clear-forbidden", "pm clear com.example.shop", "adb clearing user data is forbidden.", 1, true},
	{"clear-refused", "pm clear com.example.shop", "does not have permission android.permission.CLEAR_APP_USER_DATA", 255, true},
	{"grant-refused", "pm grant com.example.shop android.permission.CAMERA", "Neither user 2000 nor current process has android.permission.GRANT_RUNTIME_PERMISSIONS.", 255, true},
	{"grant-refused", installExtra, "INSTALL_GRANT_RUNTIME_PERMISSIONS", 255, true},
	{"settings-refused", "settings put global window_animation_scale 0", "writing to settings requires:android.permission.WRITE_SECURE_SETTINGS", 255, true},
	{"several-users", "pm list packages", "Shell does not have permission to access user 150", 0, true},
	{"package-service-late", "getprop sys.boot_completed; pm path android", "1\ncmd: Can't find service: package\n", 20, true},
	{"services-late", "wm size", "cmd: Can't find service: window", 20, true},
	{"stuck-booting", `echo "[$(getprop sys.boot_completed)]"; input keyevent 3`, "[]\ncmd: Can't find service: input", 20, true},
	{"battery-extra-keys", "dumpsys battery | grep level", "  level: 87\n  Capacity level: 3\n", 0, true},
	{"battery-vendor-block", "dumpsys battery | grep state:", "Current OPLUS Battery Service state:\nCurrent Battery Service state:\n", 0, true},
	{"battery-absent", "dumpsys battery", "present: false\n  level: 0\n", 0, true},
	{"repeated-keys", "dumpsys battery | grep level", "  level: 87\n  level: 3\n", 0, true},
	{"noise-before", "getprop ro.serialno", "unused DT entry: type 0x6ffffffe arg 0x1a24\ntest\n", 0, true},
	{"noise-after", "getprop ro.serialno", "test\nopen: Permission denied\n", 0, true},
	{"minimal", "input keyevent 3 && uiautomator dump && getprop", "window_dump.xml\n/system/bin/sh: getprop: inaccessible or not found", 127, false},
}

// stagedFaults need more than one command to show. Each is staged by its own test.
var stagedFaults = map[string]func(p phone, fault string){
	"dump-cut-short": func(p phone, fault string) {
		p.Stage(fault, 1)
		if got := p.run(dump); !strings.Contains(got, "<?xml") || strings.Contains(got, "</hierarchy>") {
			p.Errorf("dump = %q", got)
		}
		p.want(dump, "</hierarchy>", 0)
	},
	"emoji-as-dots": func(p phone, fault string) {
		p.editNote()
		p.check(p.Type(p.Context(), "好😀!"))
		p.Stage(fault, 1)
		p.want(dump, `text="好..!"`, 0)
		p.want(dump, `text="好😀!"`, 0)
	},
	"secure-screen": func(p phone, fault string) {
		p.Stage(fault, 1)
		p.want(dump, `text="Settings"`, 0)
		if !p.black(p.run("screencap -p")) || p.black(p.run("screencap -p")) {
			p.Error("want one black screenshot and then a true one")
		}
	},
	"focus-not-in-windows": func(p phone, fault string) {
		p = fullPhone(p.T, 28)
		p.want("dumpsys window windows", "mFocusedApp=AppWindowToken{", 0)
		p.Stage(fault, 0)
		p.want("dumpsys window windows | grep mCurrentFocus", "", 1)
		p.want("dumpsys window displays", "mCurrentFocus=Window{", 0)
	},
	"typing-outruns-app": func(p phone, fault string) {
		p.Stage(fault, 0)
		p.editNote()
		p.run("input text abcdefghijklmnopqrstuvwxyz")
		p.want(dump, `text="abcdefghijklmnopqrstuvwxyz"`, 0)
		p.tap("Save", "New note", "Text")
		p.run("input text abcdefghijklm; input text nopqrstuvwxyz")
		p.tap("Save")
		if got, want := p.State().Notes, []handset.Note{{Body: "abcdefghijklmnop"}, {Body: "abcdefghijklmnopqrstuvwxyz"}}; !slices.Equal(got, want) {
			p.Errorf("the app saved %q, want %q", got, want)
		}
	},
	"install-hangs": func(p phone, fault string) {
		p.wantHang(fault, "pm install "+p.push(handset.Package{ID: extraID}))
		p.want("pm path "+extraID, "", 1)
	},
	"empty-reply": func(p phone, fault string) {
		p.Stage(fault, 1)
		if got := p.run(startShop); got != "" || p.State().Package != "com.example.shop" {
			p.Errorf("printed %q, with %s in front", got, p.State().Package)
		}
	},
	"babble": func(p phone, fault string) {
		p.Stage(fault, 1)
		command := p.start("true")
		_, err := io.CopyN(io.Discard, command, 8<<20)
		p.check(err)
		command.hangUp()
		if _, err := command.rest(); err == nil {
			p.Error("the babble ended by itself")
		}
	},
	"uiautomator2-wont-start": serverWontStart,
	"uiautomator2-dies":       serverDies,
	"uiautomator2-hangs":      serverHangs,
	"portal-dies":             portalDies,
	"portal-hangs":            func(p phone, fault string) { p.enablePortal(); p.wantHang(fault, portalQuery+"state") },
}

// connectionFaults are tested over the wire, in package adb.
var connectionFaults = []string{
	"shared-serial", "shared-serial-newer", "mdns-serial", "unauthorized", "offline", "offline-until-reconnect",
	"no-permissions", "no-permissions-udev", "server-restart", "unresponsive", "crlf-shell",
}

func (p phone) wantHang(fault, line string) {
	p.Helper()
	p.Stage(fault, 1)
	command := p.start(line)
	p.awaitStrike(fault)
	command.hangUp()
	if output, err := command.rest(); err == nil || output != "" {
		p.Errorf("%s answered %q, %v", line, output, err)
	}
}

func (p phone) black(file string) bool {
	p.Helper()
	image, err := png.Decode(strings.NewReader(file))
	p.check(err)
	for y := 0; y < image.Bounds().Dy(); y += 50 {
		if color.GrayModel.Convert(image.At(image.Bounds().Dx()/2, y)) != (color.Gray{}) {
			return false
		}
	}
	return true
}

func TestFaultPrintsWhatPhonesPrintUntilCleared(t *testing.T) {
	t.Parallel()
	for _, tc := range wordedFaults {
		t.Run(tc.fault, func(t *testing.T) {
			p := fullPhone(t, 33)
			p.push(handset.Package{ID: extraID})
			p.Stage(tc.fault, 0)
			p.want(tc.line, tc.want, tc.status)
			if record := p.Record(); tc.harmless != (len(record) == 0) {
				t.Errorf("record: %v", record)
			}
			p.Clear(tc.fault)
			p.run("logcat -c")
			if got, _ := p.try(tc.line); strings.Contains(got, tc.want) {
				t.Errorf("once cleared, %s = %.400q", tc.line, got)
			}
		})
	}
}

func TestFaultHasItsEffect(t *testing.T) {
	t.Parallel()
	for fault, test := range stagedFaults {
		t.Run(fault, func(t *testing.T) { test(fullPhone(t, 33), fault) })
	}
}

func TestEveryFaultIsTestedAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/simulator-android.md")
	if err != nil {
		t.Fatal(err)
	}
	tested := slices.Clone(connectionFaults)
	for _, tc := range wordedFaults {
		tested = append(tested, tc.fault)
	}
	for _, fault := range android.Faults() {
		if stagedFaults[fault.Name] == nil && !slices.Contains(tested, fault.Name) {
			t.Errorf("%s has no test", fault.Name)
		}
		if !strings.Contains(string(manual), "`"+fault.Name+"`") {
			t.Errorf("%s is not in the manual", fault.Name)
		}
	}
}

func TestFoldableShowsItsOpenDisplayOnlyByID(t *testing.T) {
	t.Parallel()
	p := fullPhone(t, 34)
	p.Stage("two-displays", 0)
	if _, image, _ := strings.Cut(p.run("screencap -p"), "display IDs.\n"); !p.black(image) {
		t.Error("the default display is not the dark one")
	}
	if open := strings.Fields(p.run("dumpsys SurfaceFlinger --display-id"))[1]; p.black(p.run("screencap -p -d " + open)) {
		t.Error("the open display is black")
	}
}

func TestMonkeyUnlocksRotation(t *testing.T) {
	fullPhone(t, 33).want("settings put system accelerometer_rotation 0; monkey -p com.example.shop 1 >/dev/null; settings get system accelerometer_rotation", "1\n", 0)
}

func TestSpinnerKeepsTheScreenFromIdling(t *testing.T) {
	p := fullPhone(t, 33)
	p.signIn()
	p.tap("Account", "Track order")
	p.want(dump, "ERROR: could not get idle state.", 0)
}
