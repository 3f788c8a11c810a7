package handset_test

import (
	"context"
	"errors"
	"image"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func newHandset() *handset.Handset {
	return apps.NewHandset(handset.Spec{Width: 1080, Height: 2400, Density: 420, Battery: 87})
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func tapFirstIcon(t *testing.T, h *handset.Handset) error {
	return h.Touch(t.Context(), image.Pt(100, 700), image.Pt(100, 700), 0)
}

func TestFaultStrikesAsOftenAsStaged(t *testing.T) {
	h, changes := newHandset(), 0
	h.OnChange(func() { changes += len(h.Faults()) })
	h.Stage("twice", 2)
	h.Stage("always", 0)
	got := []bool{h.Staged("twice"), h.Strikes("twice"), h.Strikes("twice"), h.Strikes("twice"), h.Strikes("always"), h.Strikes("always")}
	h.Clear("always")
	if want := []bool{true, true, true, false, true, true}; !slices.Equal(got, want) || h.Strikes("always") || changes != 3 {
		t.Errorf("strikes %v, want %v; the listener counted %d, want 3", got, want, changes)
	}
}

func TestWaitsEndWithTheirCauseOrTheirContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if handset.Wait(short, time.Hour) == nil {
			t.Error("a wait outlived its context")
		}
		must(t, handset.Wait(t.Context(), time.Minute))
		if got := time.Since(start); got != time.Minute+time.Second {
			t.Errorf("waited %v, want 1m1s", got)
		}
	})
}

func TestPackageFileMustHoldAManifest(t *testing.T) {
	file := handset.Package{ID: "com.example.extra", Label: "Extra", Version: 3}.File()
	if p, err := handset.ReadPackage(file); err != nil || p.Label != "Extra" || p.Version != 3 {
		t.Errorf("read %+v, %v", p, err)
	}
	for name, bad := range map[string][]byte{
		"empty":       nil,
		"cut short":   file[:len(file)/2],
		"no manifest": []byte(strings.ReplaceAll(string(file), handset.ManifestName, "simapp.text")),
		"bad id":      handset.Package{ID: "a b.c"}.File(),
		"oversized":   handset.Package{ID: "a.b", Label: strings.Repeat("x", 1<<20)}.File(),
	} {
		if _, err := handset.ReadPackage(bad); !errors.Is(err, handset.ErrBadPackage) {
			t.Errorf("%s: %v, want ErrBadPackage", name, err)
		}
	}
}

func TestWorkOnPackagesIsRecorded(t *testing.T) {
	h, ctx := newHandset(), t.Context()
	must(t, h.Install(ctx, handset.Package{ID: "a.shown", Label: "Shown"}), h.Install(ctx, handset.Package{ID: "a.hidden"}))
	if icons := h.Screen().Items; len(icons) != 5 || icons[4].Label != "Shown" || !slices.Contains(h.State().Installed, "a.hidden") {
		t.Errorf("icons %+v, installed %q", icons, h.State().Installed)
	}
	shown, _ := h.App("a.shown")
	h.Stop("a.shown")
	must(t, h.ClearData(ctx, "a.shown"), h.Uninstall(ctx, "a.shown"), h.Reboot(ctx))
	if _, err := h.Launch(ctx, shown, ""); !errors.Is(err, handset.ErrNotInstalled) {
		t.Errorf("launch of a removed app: %v", err)
	}
	var got []string
	for _, in := range h.Record() {
		got = append(got, in.Kind+" "+in.Target)
	}
	want := []string{"install a.shown", "install a.hidden", "stop a.shown", "clear a.shown", "uninstall a.shown", "reboot ", "launch a.shown"}
	if !slices.Equal(got, want) {
		t.Errorf("record %q, want %q", got, want)
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	h, ctx := newHandset(), t.Context()
	var full error
	for i := 0; full == nil && i < 1000; i++ {
		full = h.Install(ctx, handset.Package{ID: "a." + strings.Repeat("b", i+1)})
	}
	for i, c := range [][2]error{
		{full, handset.ErrTooManyApps},
		{h.Uninstall(ctx, apps.SettingsID), handset.ErrSystemApp},
		{h.Install(ctx, handset.Package{ID: apps.LauncherID}), handset.ErrSystemApp},
		{h.Uninstall(ctx, "no.such"), handset.ErrNotInstalled},
		{h.ClearData(ctx, "no.such"), handset.ErrNotInstalled},
		{h.Revoke("no.such", apps.AndroidCamera), handset.ErrNotInstalled},
		{h.Grant(apps.NotesID, apps.AndroidCamera), handset.ErrNotRequested},
		{h.Crash(apps.ShopID, handset.ANR, ""), handset.ErrNotRunning},
		{h.SetText(ctx, "", "text"), handset.ErrNoField},
		{h.SetRawDump(make([]byte, handset.MaxRawDump+1)), handset.ErrDumpTooLarge},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("case %d: %v, want %v", i, c[0], c[1])
		}
	}
}

func TestClearingDataSparesTheSystemsSettings(t *testing.T) {
	h := newHandset()
	must(t, h.SetSetting("wifi_on", "0"), h.SetSetting("alarm_weekend", "1"))
	must(t, h.ClearData(t.Context(), apps.SettingsID), h.ClearData(t.Context(), apps.ClockID))
	if got := h.State().Settings; got["wifi_on"] != "0" || got["alarm_weekend"] != "0" {
		t.Errorf("wifi_on %s, alarm_weekend %s; want both 0", got["wifi_on"], got["alarm_weekend"])
	}
}

func TestLockScreenKeepsInputFromTheApps(t *testing.T) {
	h, ctx := newHandset(), t.Context()
	swipeUp := func() error { return h.Touch(ctx, image.Pt(540, 1900), image.Pt(540, 500), 0) }
	expect := func(locked bool, after string, errs ...error) {
		t.Helper()
		must(t, errs...)
		if state := h.State(); state.Locked != locked || state.Package != apps.LauncherID {
			t.Fatalf("after %s: locked %t, in %s", after, state.Locked, state.Package)
		}
	}
	h.SetLock(handset.SwipeLock, "")
	expect(true, "a tap", tapFirstIcon(t, h), h.Press(ctx, handset.KeyHome))
	expect(false, "a swipe", swipeUp())
	expect(true, "a swipe in the dark", h.Press(ctx, handset.KeySleep), swipeUp(), h.Press(ctx, handset.KeyWake))
	expect(false, "Menu", h.Press(ctx, handset.KeyMenu))
	h.SetLock(handset.PINLock, "1234")
	expect(true, "a wrong PIN", swipeUp(), h.Type(ctx, "0000"), h.Press(ctx, handset.KeyEnter))
	expect(false, "the PIN", h.Type(ctx, "1234"), h.Press(ctx, handset.KeyEnter))
	expect(true, "a reboot", h.Reboot(ctx))
}

func TestRebootEndsAppsAndKeepsCrashes(t *testing.T) {
	h := newHandset()
	must(t, tapFirstIcon(t, h), h.Crash(apps.ClockID, handset.ANR, "stuck"))
	before, heard := h.BootID(), ""
	h.OnChange(func() { heard = h.BootID() })
	must(t, h.Reboot(t.Context()))
	state := h.State()
	if state.Boots != 2 || state.BootID == before || heard != state.BootID || len(state.Running) != 1 || len(state.Crashes) != 1 || len(h.Log()) != 1 {
		t.Errorf("state %+v, log %+v, listener saw %q", state, h.Log(), heard)
	}
}

func TestLogCanBeFollowedAndIsBounded(t *testing.T) {
	h := newHandset()
	old, more := h.LogAfter(0)
	h.WriteLog("W", "Test", strings.Repeat("好", 5000))
	<-more
	if fresh, _ := h.LogAfter(old[len(old)-1].Seq); len(fresh) != 1 || fresh[0].Message != strings.Repeat("好", 1365) {
		t.Errorf("got %d new entries, want one cut between characters", len(fresh))
	}
	for range 10_001 {
		h.WriteLog("I", "Test", "again")
	}
	full := len(h.Log())
	if h.ClearLog(); full != 10_000 || len(h.Log()) != 0 {
		t.Errorf("%d entries when full, %d when cleared", full, len(h.Log()))
	}
}

func TestTapOnARawDumpIsRecordedAndDoesNothing(t *testing.T) {
	h := newHandset()
	must(t, h.SetRawDump([]byte("<hierarchy/>")), tapFirstIcon(t, h))
	if in := h.Record()[0]; in.Target != "" || in.X != 100 || in.Y != 700 || h.State().Page != "Home" {
		t.Errorf("recorded %+v, on %s", in, h.State().Page)
	}
	must(t, h.SetRawDump([]byte{}), tapFirstIcon(t, h))
	if h.RawDump() != nil || h.State().Page != "Alarm" {
		t.Errorf("the phone's own screen did not come back: on %s", h.State().Page)
	}
}

func TestDroppedInstallLeavesNoTrace(t *testing.T) {
	h := newHandset()
	h.DropInput(handset.KindInstall, "")
	err := h.Install(t.Context(), handset.Package{ID: "a.b"})
	if _, installed := h.App("a.b"); !errors.Is(err, handset.ErrInputLost) || installed || len(h.Record()) > 0 {
		t.Errorf("error %v, installed %t, record %v", err, installed, h.Record())
	}
}

func TestBuiltinPageCanCrash(t *testing.T) {
	h := newHandset()
	must(t, h.Browse(t.Context(), "a.browser", "https://example.com"), h.Crash("a.browser", handset.Exception, "staged"))
	if state := h.State(); state.Package != apps.LauncherID || len(state.Crashes) != 1 {
		t.Errorf("in %s, with crashes %+v", state.Package, state.Crashes)
	}
}

func TestAppDoesNotResumeOnABuiltinPageOfTheSameID(t *testing.T) {
	h, ctx := newHandset(), t.Context()
	must(t, h.Install(ctx, handset.Package{ID: "a.browser", Label: "Mine"}), h.Browse(ctx, "a.browser", "https://example.com"))
	app, _ := h.App("a.browser")
	if resumed, err := h.Launch(ctx, app, ""); resumed || err != nil || h.State().Page != "Mine" {
		t.Errorf("resumed %t, error %v, on %s", resumed, err, h.State().Page)
	}
}

func TestCrashingTestOfAnAppThatCannotStartCrashesOnce(t *testing.T) {
	h := newHandset()
	must(t, h.Install(t.Context(), handset.Package{ID: "a.b", Faults: []string{handset.CrashAtLaunch}}))
	app, _ := h.App("a.b")
	if alive, err := h.RunTest(t.Context(), app, handset.Test{Outcome: handset.TestCrashes}, ""); alive || err != nil || len(h.Crashes()) != 1 {
		t.Errorf("alive %t, error %v, crashes %+v", alive, err, h.Crashes())
	}
}
