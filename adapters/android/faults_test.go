package android

import (
	"bytes"
	"image/png"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// impatient is the command timeout of tests in which something hangs.
const impatient = 2 * time.Second

// underEach runs test once for each fault, on a phone that has it throughout.
func underEach(t *testing.T, test func(bench), faults ...string) {
	t.Parallel()
	for _, fault := range faults {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			test(newBench(t, Options{}, []string{fault}))
		})
	}
}

func TestPassingDumpFaultsAreOutlastedAndLastingOnesNamed(t *testing.T) {
	t.Parallel()
	for fault, words := range map[string]string{
		"never-idle": "never went idle", "null-root": "no window", "dump-cut-short": "cut short",
		"automation-taken": "UiAutomation", "emoji-breaks-dump": "emoji",
	} {
		b := newBench(t, Options{}, nil)
		if fault != "emoji-breaks-dump" {
			b.stage(fault, 1)
		}
		b.find(adapters.RoleButton, "Settings")
		b.stage(fault, 0)
		_, err := b.device.Observe(t.Context())
		wantError(t, err, words)
		b.wantRecord()
	}
}

func TestADumpWhoseOutputIsLostIsReadFromItsFile(t *testing.T) {
	underEach(t, func(b bench) { b.find(adapters.RoleButton, "Settings") }, "empty-reply")
}

func TestQuirksChangeNothingThatAPhoneReportsOrDoes(t *testing.T) {
	underEach(t, func(b bench) {
		if info := b.describe(); info.Model == "" || info != newBench(b.T, Options{}, nil).describeWithBoot(info.BootID) {
			b.Errorf("Describe = %+v", info)
		}
		want := b.phone.State().Vitals
		vitals, err := b.device.(adapters.VitalsReader).Vitals(b.Context())
		if err != nil || vitals.Battery == nil || *vitals.Battery != want.Battery || vitals.FreeStorage == nil {
			b.Errorf("Vitals = %+v, %v, want %+v", vitals, err, want)
		}
		b.perform(adapters.Action{Kind: adapters.Wake})
		b.openNote()
		const text = "a text that is longer than one burst of keys"
		b.perform(typing(text))
		b.perform(b.tapOn(adapters.RoleButton, "Save"))
		if notes := b.phone.State().Notes; len(notes) != 1 || notes[0].Body != text || b.count("key") != 0 {
			b.Errorf("the app saved %+v after %+v", notes, b.phone.Record())
		}
		if front, err := b.device.(adapters.ForegroundReader).Foreground(b.Context()); err != nil || front.ID != notesApp {
			b.Errorf("Foreground = %+v, %v", front, err)
		}
		shot, err := b.device.Screenshot(b.Context())
		if picture, decodeErr := png.Decode(bytes.NewReader(shot)); err != nil || decodeErr != nil || isBlack(picture) != strings.HasSuffix(b.Name(), "secure-screen") {
			b.Errorf("Screenshot: %v, %v, or it is wrongly black or lit", err, decodeErr)
		}
		b.perform(on(adapters.ClearData, notesApp))
		b.perform(installing(apkOf(b, extraApp)))
		if apps, err := b.device.Apps(b.Context()); err != nil || !slices.ContainsFunc(apps, func(app adapters.App) bool { return app.ID == extraApp }) || len(b.phone.State().Notes) > 0 {
			b.Errorf("Apps = %+v, %v, with the notes %+v", apps, err, b.phone.State().Notes)
		}
		if crashes, err := b.device.(adapters.CrashReader).Crashes(b.Context(), ""); err != nil || len(crashes) > 0 {
			b.Errorf("Crashes = %+v, %v", crashes, err)
		}
	}, "theme-stack-trace", "two-displays", "secure-screen", "size-override", "focus-not-in-windows", "typing-outruns-app", "monkey-fails",
		"several-users", "battery-extra-keys", "battery-vendor-block", "repeated-keys", "noise-before", "noise-after", "crlf-shell", "settings-refused")
}

func (b bench) describeWithBoot(bootID string) adapters.Info {
	info := b.describe()
	info.BootID = bootID
	return info
}

func TestForegroundOutlastsATransition(t *testing.T) {
	t.Parallel()
	b := newBench(t, Options{}, nil)
	b.perform(launching(notesApp, ""))
	b.stage("null-focus", 3)
	if front, err := b.device.(adapters.ForegroundReader).Foreground(t.Context()); err != nil || front.ID != notesApp {
		t.Errorf("Foreground = %+v, %v", front, err)
	}
}

func TestEmojiThatReadBackAsDotsAreStillTyped(t *testing.T) {
	t.Parallel()
	b := newBench(t, withAppium(t), []string{"emoji-as-dots"})
	b.openNote()
	b.perform(typing("hi 😀"))
	if b.observe(); b.note() != "hi 😀" {
		t.Errorf("the field holds %q", b.note())
	}
}

func TestRefusedInputTakesThePhoneOutOfService(t *testing.T) {
	underEach(t, func(b bench) {
		wantError(b, b.device.Perform(b.Context(), tap), "Security settings", adapters.ErrNotPerformed, adapters.ErrOutOfService)
		if !strings.Contains(b.condition().Problem, "Security settings") {
			b.Errorf("condition = %+v", b.condition())
		}
		b.wantRecord()
	}, "input-refused", "input-refused-newer")
}

func TestARefusalIsBlamedOnThePhoneAndChangesNothing(t *testing.T) {
	t.Parallel()
	grant := adapters.Action{Kind: adapters.Grant, App: adapters.App{ID: shopApp}, Text: camera}
	for fault, tc := range map[string]struct {
		action            adapters.Action
		words             string
		kind              error
		isProblem, banned bool
	}{
		"install-restricted":  {installing(apkOf(t, extraApp)), "Install via USB", adapters.ErrOutOfService, true, false},
		"install-no-space":    {installing(apkOf(t, extraApp)), "storage is full", adapters.ErrOutOfService, false, false},
		"clear-forbidden":     {on(adapters.ClearData, shopApp), "forbids clearing", adapters.ErrUnsupported, false, true},
		"clear-refused":       {on(adapters.ClearData, shopApp), "forbids clearing", adapters.ErrUnsupported, false, true},
		"grant-refused":       {grant, "forbids changing permissions", adapters.ErrUnsupported, false, true},
		"activity-missing":    {launching(shopApp, ""), "does not exist", adapters.ErrUnsupported, false, false},
		"unicode-kills-input": {typing("café"), "character 4", adapters.ErrUnsupported, false, false},
	} {
		b := newBench(t, Options{}, []string{fault})
		wantError(t, b.device.Perform(t.Context(), tc.action), tc.words, adapters.ErrNotPerformed, tc.kind)
		if (b.condition().Problem != "") != tc.isProblem || b.can(adapters.Capability(tc.action.Kind)) == tc.banned {
			t.Errorf("%s: condition = %+v", fault, b.condition())
		}
		b.wantRecord()
	}
}

func TestAnInstallThatHangsEnds(t *testing.T) {
	t.Parallel()
	rack := startRack(t, 1)
	b := bench{T: t, phone: rack.Phones()[0]}
	b.stage("install-hangs", 0)
	b.device = brisk(Options{Server: rack.ADBServer(), CommandTimeout: impatient / 20}).newDevice(adb.Entry{Serial: b.phone.Serial()})
	wantError(t, b.device.Perform(t.Context(), installing(apkOf(t, extraApp))), "", adapters.ErrUnreachable)
	b.wantRecord()
}

func TestABootingPhoneIsNotDescribedUntilItsServicesAnswer(t *testing.T) {
	underEach(t, func(b bench) {
		_, err := b.device.Describe(b.Context())
		wantError(b, err, "still starting up", adapters.ErrUnreachable)
		wantError(b, b.device.Perform(b.Context(), installing(apkOf(b, extraApp))), "still starting up", adapters.ErrNotPerformed)
		b.phone.Clear(b.Name()[strings.LastIndex(b.Name(), "/")+1:])
		b.describe()
	}, "package-service-late", "services-late", "stuck-booting")
}

func TestOnlyTheDumpAndInputAreEssential(t *testing.T) {
	t.Parallel()
	b := newBench(t, withAppium(t), []string{"minimal"})
	b.describe()
	b.perform(adapters.Action{Kind: adapters.Wake})
	b.perform(b.tapOn(adapters.RoleButton, "Settings"))
	b.wantRecord("tap")
	wantError(b, b.device.Perform(b.Context(), installing(apkOf(b, extraApp))), "", adapters.ErrNotPerformed)
	for _, capability := range []adapters.Capability{adapters.CanRecord, adapters.CanScreenshot, adapters.CanSeeCrashes, adapters.Capability(adapters.Install)} {
		if b.can(capability) {
			t.Errorf("it claims %s", capability)
		}
	}
}

func TestAPhoneWithoutARecorderSaysSo(t *testing.T) {
	t.Parallel()
	b := newBench(t, Options{}, []string{"no-screenrecord"})
	if b.describe(); b.can(adapters.CanRecord) || !b.can(adapters.CanScreenshot) {
		t.Errorf("condition = %+v", b.condition())
	}
	wantError(t, b.device.(adapters.Recorder).Record(t.Context(), nil, io.Discard), "screenrecord", adapters.ErrUnsupported)
}

func TestPhonesWithSharedOrOddSerialsEachGetTheirOwnInputAndFiles(t *testing.T) {
	t.Parallel()
	rack := startRack(t, 3)
	for i, fault := range []string{"shared-serial", "shared-serial", "mdns-serial"} {
		bench{T: t, phone: rack.Phones()[i]}.stage(fault, 0)
	}
	for _, link := range watch(t, brisk(Options{Server: rack.ADBServer()})).until(t, online(3)) {
		b := bench{T: t, device: link.Device}
		b.perform(tap)
		b.roundTripFile()
	}
	for _, phone := range rack.Phones() {
		bench{T: t, phone: phone}.wantRecord("tap")
	}
}

func TestAPhoneThatTakesNoCommandsIsListedWithItsRemedy(t *testing.T) {
	t.Parallel()
	for fault, remedy := range map[string]string{"unauthorized": "allow USB debugging", "offline": "cable", "no-permissions": "udev", "no-permissions-udev": "udev"} {
		b := newBench(t, Options{}, nil)
		b.stage(fault, 0)
		link := b.reports.until(t, func(links []adapters.Link) bool { return len(links) == 1 && links[0].State != adapters.Online })[0]
		if !strings.Contains(link.Reason, remedy) {
			t.Errorf("%s: link = %+v", fault, link)
		}
		wantError(t, link.Device.Perform(t.Context(), tap), "", adapters.ErrNotPerformed, adapters.ErrUnreachable)
	}
}

func TestAPhoneReturnsAfterAReconnectOrAServerRestart(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"offline-until-reconnect", "server-restart"} {
		b := newBench(t, withAppium(t), nil, func(p *pace) { p.stuck = 0 }, restartAtOnce)
		b.describe()
		b.stage(fault, 1)
		b.device = b.reports.until(t, online(1))[0].Device
		b.describe()
		eventually(t, "its backend runs again after "+fault, func() bool { return b.condition().Backend == appiumBackend })
		b.perform(b.tapOn(adapters.RoleButton, "Settings"))
	}
}

func TestAPhoneThatHangsOrBabblesHarmsNoOther(t *testing.T) {
	before := runtime.NumGoroutine()
	t.Run("rack", func(t *testing.T) {
		rack := startRack(t, 3)
		options := withAppium(t)
		options.Server, options.CommandTimeout = rack.ADBServer(), impatient
		links := watch(t, brisk(options)).until(t, online(3))
		var calls sync.WaitGroup
		defer calls.Wait()
		for i, fault := range []string{"unresponsive", "babble"} {
			bench{T: t, phone: rack.Phones()[i]}.stage(fault, 0)
			calls.Go(func() {
				_, err := links[i].Device.(adapters.VitalsReader).Vitals(t.Context())
				wantError(t, err, "dumpsys battery")
			})
			calls.Go(func() {
				_, err := links[i].Device.Observe(t.Context())
				wantError(t, err, "")
			})
		}
		healthy := bench{T: t, phone: rack.Phones()[2], device: links[2].Device}
		healthy.perform(healthy.tapOn(adapters.RoleButton, "Settings"))
		healthy.wantRecord("install", "install", "tap")
	})
	eventually(t, "every goroutine ends", func() bool { return runtime.NumGoroutine() <= before })
}
