package android

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/internal/seeded"
)

func withAppium(t testing.TB) Options {
	return Options{UIAutomator2: []string{apkOf(t, appiumPackage), apkOf(t, appiumPackage+".test")}}
}

func withPortal(t testing.TB) Options { return Options{Portal: apkOf(t, portalPackage)} }

var backendOptions = map[string]func(testing.TB) Options{
	stockBackend: func(testing.TB) Options { return Options{} }, appiumBackend: withAppium, portalBackend: withPortal,
}

func restartAtOnce(p *pace) { p.firstRestart, p.lastRestart = time.Millisecond, 20*time.Millisecond }

func (b bench) wantBackend(name, notice string) {
	b.Helper()
	if got := b.condition(); got.Backend != name || !strings.Contains(got.Notice, notice) || (got.Notice == "") != (notice == "") || got.Problem != "" {
		b.Errorf("condition = %+v, want %s with the notice %q", got, name, notice)
	}
}

func (b bench) setting(name string) string {
	b.Helper()
	value, err := b.device.(*device).ask(b.Context(), adb.Cmd("settings get", "secure", name))
	if err != nil {
		b.Fatal(err)
	}
	return strings.TrimSpace(value)
}

func TestEveryBackendDrivesAPhoneInOneDumpAndTwoTripsAStep(t *testing.T) {
	for name, options := range backendOptions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, options(t), nil)
			b.describe()
			b.wantBackend(name, "")
			installs := map[string]int{appiumBackend: 2, portalBackend: 1}[name]
			if dumps, trips, err := countStep(t.Context(), b.device); err != nil || dumps != 1 || trips != 2 {
				t.Errorf("a step took %d dumps and %d round trips, %v", dumps, trips, err)
			}
			b.perform(adapters.Action{Kind: adapters.LongPress, At: b.find(adapters.RoleButton, "Clock").Bounds.Center()})
			b.perform(b.tapOn(adapters.RoleButton, "Settings"))
			list := b.find(adapters.RoleList, "").Bounds
			b.perform(adapters.Action{Kind: adapters.Swipe, At: adapters.Point{X: list.Center().X, Y: list.Bottom - 10}, To: adapters.Point{X: list.Center().X, Y: list.Top + 10}})
			b.find(adapters.RoleButton, "About phone")
			b.perform(adapters.Action{Kind: adapters.PressKey, Key: adapters.KeyPower})
			_, err := b.device.Observe(t.Context())
			wantError(t, err, "screen is off", adapters.ErrAsleep)
			b.wantRecord(append(slices.Repeat([]string{"install"}, installs), "tap", "long_press", "tap", "swipe", "key")...)
			b.wantBackend(name, "")

			apps, err := b.device.Apps(t.Context())
			labelled := slices.ContainsFunc(apps, func(app adapters.App) bool { return app.ID == notesApp && app.Label == "Notes" })
			if fast := name != stockBackend; err != nil || labelled != fast || b.can(adapters.CanTypeUnicode) != fast {
				t.Errorf("Apps = %+v, %v, in condition %+v", apps, err, b.condition())
			}
		})
	}
}

func TestAnyTextSurvivesTypingOnEachBackendThatClaimsIt(t *testing.T) {
	tricky := rapid.SampledFrom([]string{"'", `"`, `\`, `\n`, "$(id)", "`id`", "%s", "%", "s", " ", "-", "--es", "\n", ";", "&", "<", ":", "+"})
	foreign := rapid.SampledFrom([]string{"é", "中文", "😀", "👩‍👩‍👧", "שלום", "\u2028", "\uFFFD", strings.Repeat("长", 700)})
	for name, options := range map[string]Options{stockBackend: {}, "ADBKeyBoard": {}, appiumBackend: withAppium(t), portalBackend: withPortal(t)} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, options, nil)
			b.describe()
			if name == "ADBKeyBoard" {
				b.perform(installing(apkOf(t, adbKeyboardPackage)))
			}
			if b.can(adapters.CanTypeUnicode) == (name == stockBackend) {
				t.Fatalf("condition = %+v", b.condition())
			}
			keyboard := b.setting("default_input_method")
			pieces := rapid.SliceOfN(rapid.OneOf(tricky, tricky, foreign, rapid.StringMatching(`[ -~]{0,20}`)), 0, 5)
			seeded.Check(t, func(r *rapid.T) {
				text := strings.Join(pieces.Draw(r, "pieces"), "")
				b.openNote()
				b.perform(typing("kept"))
				err := b.device.Perform(t.Context(), typing(text))
				if name == stockBackend && strings.ContainsFunc(text, func(c rune) bool { return c > '~' }) {
					wantError(t, err, "non-ASCII", adapters.ErrNotPerformed, adapters.ErrUnsupported)
					text, err = "", nil
				}
				if err != nil || b.note() != "kept"+text {
					r.Fatalf("the field holds %q after typing %q: %v", b.note(), text, err)
				}
			})
			if now := b.setting("default_input_method"); now != keyboard {
				t.Errorf("the keyboard is %s, and was %s", now, keyboard)
			}
		})
	}
}

func TestABackendThatFailsGivesWayToStockUnlessPinned(t *testing.T) {
	t.Parallel()
	// The cases mostly wait, so they all run at once however few cores there are.
	var cases sync.WaitGroup
	defer cases.Wait()
	for fault, name := range map[string]string{
		"uiautomator2-wont-start": appiumBackend, "uiautomator2-dies": appiumBackend, "uiautomator2-hangs": appiumBackend,
		"portal-dies": portalBackend, "portal-hangs": portalBackend, "install-restricted": appiumBackend, "settings-refused": portalBackend,
	} {
		for _, pin := range []string{autoBackend, name} {
			test := func(t *testing.T) {
				options := backendOptions[name](t)
				options.Backends, options.CommandTimeout = map[string]string{"SIM-01": pin}, impatient
				b := newBench(t, options, nil)
				if strings.HasSuffix(fault, "-dies") || strings.HasSuffix(fault, "-hangs") {
					b.describe()
				}
				b.stage(fault, 0)
				_, err := b.device.Observe(t.Context())
				if (err == nil) != (pin == autoBackend) {
					t.Errorf("Observe = %v", err)
				}
				if pin == autoBackend {
					b.wantBackend(stockBackend, name+" is not running")
					return
				}
				b.wantBackend(name, "pinned")
				wantError(t, b.device.Perform(t.Context(), tap), "pinned to "+name, adapters.ErrNotPerformed)
				if b.count("tap") != 0 {
					t.Errorf("record = %+v", b.phone.Record())
				}
			}
			cases.Go(func() { t.Run(fault+" "+pin, test) })
		}
	}
}

func TestABackendThatDiedIsRestarted(t *testing.T) {
	for name, fault := range map[string]string{appiumBackend: "uiautomator2-dies", portalBackend: "portal-dies"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, backendOptions[name](t), nil, restartAtOnce)
			b.describe()
			installs := b.count("install")
			b.stage(fault, 1)
			b.observe()
			eventually(t, "it runs again", func() bool { return b.condition().Backend == name })
			b.observe()
			if b.count("install") != installs {
				t.Errorf("it was installed again: %+v", b.phone.Record())
			}
		})
	}
}

func TestATapThatTheServerTookIsNotSentAgainAsStock(t *testing.T) {
	for name, tc := range map[string]struct {
		stage func(bench)
		taps  int
	}{
		"acts and hangs": {func(b bench) { _, release := b.phone.HoldReply("tap", ""); b.Cleanup(release) }, 1},
		"dies":           {func(b bench) { b.stage("uiautomator2-dies", 1) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := withAppium(t)
			options.CommandTimeout = impatient
			b := newBench(t, options, nil)
			b.describe()
			tc.stage(b)
			if err := b.device.Perform(t.Context(), tap); err == nil || errors.Is(err, adapters.ErrNotPerformed) || b.count("tap") != tc.taps {
				t.Errorf("Perform = %v after %+v, want an unknown outcome", err, b.phone.Record())
			}
			b.perform(tap)
			if b.count("tap") != tc.taps+1 {
				t.Errorf("record = %+v", b.phone.Record())
			}
		})
	}
}

func TestTheServerReadsAScreenThatNeverIdles(t *testing.T) {
	t.Parallel()
	options := withAppium(t)
	// With the server's own idle timeout of 10 s, the dump would be overdue.
	options.CommandTimeout = 9 * time.Second
	b := newBench(t, options, []string{"never-idle"})
	b.find(adapters.RoleButton, "Settings")
	b.wantBackend(appiumBackend, "")
}

func TestBackendsStopWhenWatchEnds(t *testing.T) {
	for _, name := range []string{appiumBackend, portalBackend} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rack := startRack(t, 1)
			stock := bench{T: t, phone: rack.Phones()[0], device: watch(t, brisk(Options{Server: rack.ADBServer()})).links(t)[0].Device}
			t.Run("watching", func(t *testing.T) {
				options := backendOptions[name](t)
				options.Server = rack.ADBServer()
				b := bench{T: t, device: watch(t, brisk(options)).links(t)[0].Device}
				b.observe()
				b.wantBackend(name, "")
			})
			// A stock dump is killed while the server runs.
			stock.observe()
			if services := stock.setting(enabledServices); strings.Contains(services, portalPackage) {
				t.Errorf("accessibility services = %q", services)
			}
		})
	}
}

func TestAnUnknownBackendIsRefusedByName(t *testing.T) {
	t.Parallel()
	b := newBench(t, Options{Backends: map[string]string{"*": "turbo"}}, nil)
	wantError(t, b.device.Perform(t.Context(), tap), `"turbo"`, adapters.ErrNotPerformed)
	b.wantRecord()
}

func TestTheServerNeverTurnsAPasswordIntoDots(t *testing.T) {
	t.Parallel()
	b := newBench(t, withAppium(t), nil)
	b.perform(launching(shopApp, ""))
	b.perform(b.tapOn(adapters.RoleField, "Password"))
	b.perform(typing("pässword"))
	wantError(t, b.device.Perform(t.Context(), typing("é")), "partly typed", adapters.ErrNotPerformed)
	b.perform(typing("1"))
	if got := b.phone.State().Fields["password"]; got != "pässword1" {
		t.Errorf("the field holds %q", got)
	}
}
