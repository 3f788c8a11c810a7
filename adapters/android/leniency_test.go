package android

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

func claims(phone adapters.Device, capability adapters.Capability) bool {
	return slices.Contains(phone.(adapters.ConditionReporter).Condition().Capabilities, capability)
}

func TestOnlyACapabilitysOwnCommandWithdrawsIt(t *testing.T) {
	t.Parallel()
	phone := (&fakeServer{phone: answers(map[string][]reply{
		"pm clear": {unknownCommand, {out: "Success\n"}}, "screencap -p": {{out: pngOf(t, 255)}}, "logcat -d -v threadtime": {{}},
	})}).device(t)
	if _, err := phone.Describe(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, capability := range append(kinds(adapters.Install, adapters.ClearData, adapters.StopApp, adapters.OpenLink), adapters.CanScreenshot, adapters.CanReadLog) {
		if !claims(phone, capability) {
			t.Errorf("an unknown probe withdrew %s", capability)
		}
	}
	for _, works := range []bool{false, true} {
		err := phone.Perform(t.Context(), adapters.Action{Kind: adapters.ClearData, App: adapters.App{ID: "a.b"}})
		if (err == nil) != works || claims(phone, adapters.Capability(adapters.ClearData)) != works || !claims(phone, adapters.Capability(adapters.Install)) {
			t.Errorf("after %v it claims %v", err, phone.(adapters.ConditionReporter).Condition().Capabilities)
		}
	}
}

func TestAHangingProbeMattersOnlyIfEverythingHangs(t *testing.T) {
	t.Parallel()
	for _, hanging := range []string{"screenrecord", "cat", "pm path", "am get-current-user", ""} {
		t.Run(hanging, func(t *testing.T) {
			t.Parallel()
			phone := (&fakeServer{timeout: time.Second, phone: answers(map[string][]reply{hanging: {{raw: hang}}})}).device(t)
			_, err := phone.Describe(t.Context())
			if hanging == "" && !errors.Is(err, adapters.ErrUnreachable) || hanging != "" && err != nil {
				t.Errorf("Describe = %v", err)
			}
		})
	}
}

func TestALostAnswerDoesNotCostTheIdentity(t *testing.T) {
	t.Parallel()
	const bootID = "0a1b2c3d-0000-4000-8000-0123456789ab"
	phone := (&fakeServer{phone: answers(map[string][]reply{
		"getprop": {{}, {out: "Killed\n", exit: exitKilled}, {out: "[ro.serialno]: [R58M1]\n"}}, "cat": {{}, {out: bootID}},
	})}).device(t)
	if info, err := phone.Describe(t.Context()); err != nil || info != (adapters.Info{HardwareID: "R58M1", BootID: bootID}) {
		t.Errorf("Describe = %+v, %v", info, err)
	}
}

func TestWithoutAnExitCodeComplaintsAreToldFromNoise(t *testing.T) {
	t.Parallel()
	for printed, works := range map[string]bool{
		"cmd: Failure calling service input: Broken pipe (32)\n":                  false,
		"/system/bin/sh: input: can't execute: Permission denied\n":               false,
		"java.lang.RuntimeException: boom\n\tat com.android.commands.input.Input": false,
		"android.os.DeadObjectException\n":                                        false,

		vendorNoise: true, "open: Permission denied\n": true,
		"java.io.FileNotFoundException: /data/system/theme_config/a.xml\n\tat java.io.FileInputStream.open\n": true,
	} {
		err := (&fakeServer{oldShell: true, phone: func(string) reply { return reply{out: printed} }}).device(t).Perform(t.Context(), tap)
		if (err == nil) != works || errors.Is(err, adapters.ErrNotPerformed) {
			t.Errorf("after %q, Perform = %v", printed, err)
		}
	}
}

func TestSuccessTextOutweighsNoise(t *testing.T) {
	t.Parallel()
	const noise = "W vendor: Unknown package: com.vendor.x\nW vendor: unable to resolve Intent\npm: not found\n"
	phone := (&fakeServer{phone: answers(map[string][]reply{"pm": {{out: noise + "Success\n"}}, "am start": {{out: noise + "Status: ok\n"}}})}).device(t)
	app := adapters.App{ID: "a.b", Entry: ".C"}
	for _, kind := range []adapters.ActionKind{adapters.ClearData, adapters.Uninstall, adapters.Launch} {
		if err := phone.Perform(t.Context(), adapters.Action{Kind: kind, App: app}); err != nil || !claims(phone, adapters.Capability(kind)) {
			t.Errorf("%s = %v", kind, err)
		}
	}
}

func TestADumpOfTheKeyguardIsNotAScreen(t *testing.T) {
	t.Parallel()
	system := strings.ReplaceAll(page, "com.example", systemUI)
	overApp := strings.Replace(page, "</hierarchy>", `<node package="com.android.systemui" bounds="[0,0][100,200]"/></hierarchy>`, 1)
	for name, tc := range map[string]struct {
		dump, report string
		want         error
		questions    int
	}{
		"dark":        {system, "mWakefulness=Dozing", adapters.ErrAsleep, 1},
		"locked":      {system, "mWakefulness=Awake mDreamingLockscreen=true", adapters.ErrAsleep, 2},
		"over an app": {overApp, "mDreamingLockscreen=true", adapters.ErrAsleep, 2},
		"the shade":   {system, "mWakefulness=Awake mDreamingLockscreen=false", nil, 2},
		"an app":      {page, "mWakefulness=Awake", nil, 0},
		"no area":     {`<hierarchy><node bounds="[0,0][0,0]"/></hierarchy>`, "mWakefulness=Awake", errNoWindow, dumpAttempts},
	} {
		server := &fakeServer{phone: answers(map[string][]reply{"uiautomator": {{out: tc.dump}}, "dumpsys": {{out: tc.report}}})}
		if _, err := server.device(t).Observe(t.Context()); !errors.Is(err, tc.want) || len(server.received("dumpsys")) != tc.questions {
			t.Errorf("%s: Observe = %v after %q", name, err, server.received(""))
		}
	}
}

func TestADumpWithoutASizeTakesTheDisplays(t *testing.T) {
	t.Parallel()
	for right, want := range map[string]adapters.Rect{"100": {Right: 100, Bottom: 200}, "150": {Right: 200, Bottom: 100}} {
		screen, err := (&fakeServer{phone: answers(map[string][]reply{
			"uiautomator": {{out: `<hierarchy><node><node text="a" bounds="[0,0][` + right + `,20]"/></node></hierarchy>`}},
			"wm size":     {{out: "Physical size: 1080x1920\nOverride size: 100x200\n"}},
		})}).device(t).Observe(t.Context())
		if err != nil || screen.Bounds != want {
			t.Errorf("Observe = %+v, %v, want the bounds %+v", screen, err, want)
		}
	}
}
