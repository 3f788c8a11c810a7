package android

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
)

const (
	settingsApp = "com.android.settings"
	shopApp     = "com.example.shop"
	notesApp    = "com.example.notes"
	extraApp    = "com.example.extra"
)

// A bench is a simulated phone, and the adapter's device for it.
type bench struct {
	*testing.T
	phone   *sim.Phone
	device  adapters.Device
	reports reports
}

func startRack(t testing.TB, phones int) *sim.Rack {
	t.Helper()
	rack, err := sim.Start(sim.Options{Android: phones})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rack.Close() })
	return rack
}

// newBench stages faults on a phone before the driver meets it. Each tune adjusts the driver.
func newBench(t *testing.T, options Options, faults []string, tune ...func(*pace)) bench {
	t.Helper()
	rack := startRack(t, 1)
	b := bench{T: t, phone: rack.Phones()[0]}
	for _, fault := range faults {
		b.stage(fault, 0)
	}
	options.Server = rack.ADBServer()
	driver := brisk(options)
	for _, adjust := range tune {
		adjust(&driver.pace)
	}
	b.reports = watch(t, driver)
	b.device = b.reports.links(t)[0].Device
	return b
}

func (b bench) stage(fault string, times int) {
	b.Helper()
	if err := b.phone.Stage(fault, times); err != nil {
		b.Fatal(err)
	}
}

func (b bench) describe() adapters.Info {
	b.Helper()
	info, err := b.device.Describe(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	return info
}

func (b bench) condition() adapters.Condition {
	return b.device.(adapters.ConditionReporter).Condition()
}

func (b bench) can(capability adapters.Capability) bool {
	return slices.Contains(b.condition().Capabilities, capability)
}

// count returns how many inputs of a kind the phone has recorded.
func (b bench) count(kind string) int {
	return len(slices.DeleteFunc(b.phone.Record(), func(input sim.Input) bool { return input.Kind != kind }))
}

// wantError checks that err names words and is each of kinds.
func wantError(t testing.TB, err error, words string, kinds ...error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || slices.ContainsFunc(kinds, func(kind error) bool { return !errors.Is(err, kind) }) {
		t.Errorf("error = %v, want %q and %v", err, words, kinds)
	}
}

// openNote focuses an empty field of several lines.
func (b bench) openNote() {
	b.Helper()
	b.perform(on(adapters.StopApp, notesApp))
	b.perform(launching(notesApp, ""))
	b.perform(b.tapOn(adapters.RoleButton, "New note"))
	b.perform(b.tapOn(adapters.RoleField, "Text"))
}

func (b bench) note() string { return b.phone.State().Fields["note_body"] }

func on(kind adapters.ActionKind, app string) adapters.Action {
	return adapters.Action{Kind: kind, App: adapters.App{ID: app}}
}

func installing(files ...string) adapters.Action {
	return adapters.Action{Kind: adapters.Install, Files: files}
}

func fileOf(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "it's a file.apk")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func apkOf(t testing.TB, id string) string { return fileOf(t, sim.Package(id, id)) }

// onBothServers runs test through the simulator's own adb server and through the real one.
func onBothServers(t *testing.T, test func(bench)) {
	for name, serverOf := range map[string]func(*testing.T, *sim.Rack) string{
		"simulated server": func(_ *testing.T, rack *sim.Rack) string { return rack.ADBServer() },
		"real server": func(t *testing.T, rack *sim.Rack) string {
			server := adbtest.Start(t)
			server.Connect(t, rack.Phones()[0].Address())
			return server.Address()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rack := startRack(t, 1)
			reports := watch(t, brisk(Options{Server: serverOf(t, rack)}))
			test(bench{T: t, phone: rack.Phones()[0], device: reports.links(t)[0].Device, reports: reports})
		})
	}
}

func (b bench) perform(action adapters.Action) {
	b.Helper()
	if err := b.device.Perform(b.Context(), action); err != nil {
		b.Fatal(err)
	}
}

func (b bench) observe() adapters.Screen {
	b.Helper()
	screen, err := b.device.Observe(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	return screen
}

func (b bench) find(role adapters.Role, label string) adapters.Element {
	b.Helper()
	elements := b.observe().Elements
	i := slices.IndexFunc(elements, func(e adapters.Element) bool { return e.Role == role && strings.HasPrefix(e.Label, label) })
	if i < 0 {
		b.Fatalf("no %s %q among %+v", role, label, elements)
	}
	return elements[i]
}

func (b bench) tapOn(role adapters.Role, label string) adapters.Action {
	b.Helper()
	return adapters.Action{Kind: adapters.Tap, At: b.find(role, label).Bounds.Center()}
}

func (b bench) wantRecord(kinds ...string) {
	b.Helper()
	var got []string
	for _, input := range b.phone.Record() {
		got = append(got, input.Kind)
	}
	if !slices.Equal(got, kinds) {
		b.Errorf("the phone recorded %+v, want %q", b.phone.Record(), kinds)
	}
}

func TestEachActionReachesThePhoneOnce(t *testing.T) {
	onBothServers(t, func(b bench) {
		b.perform(adapters.Action{Kind: adapters.Wake})
		b.perform(adapters.Action{Kind: adapters.LongPress, At: b.find(adapters.RoleButton, "Clock").Bounds.Center()})
		b.perform(launching(settingsApp, ""))
		b.perform(b.tapOn(adapters.RoleButton, "Network & internet"))
		before := b.observe()
		b.perform(b.tapOn(adapters.RoleSwitch, "Airplane mode"))
		if b.phone.State().Settings["airplane_mode_on"] != "1" || !b.find(adapters.RoleSwitch, "Airplane mode").Checked || b.observe().Fingerprint == before.Fingerprint {
			b.Error("the switch did not flip on the phone, on the screen or in the fingerprint")
		}
		b.perform(adapters.Action{Kind: adapters.PressKey, Key: adapters.KeyBack})
		list := b.find(adapters.RoleList, "").Bounds
		b.perform(adapters.Action{Kind: adapters.Swipe, At: adapters.Point{X: list.Center().X, Y: list.Bottom - 10}, To: adapters.Point{X: list.Center().X, Y: list.Top + 10}})
		b.find(adapters.RoleButton, "About phone")
		b.wantRecord("long_press", "launch", "tap", "tap", "key", "swipe")
	})
}

func TestTypedTextArrivesExactlyAndClears(t *testing.T) {
	const text = `-a 'b' "c" $(id) ` + "`id`" + ` 100%s % ; & <x> \n ~ *`
	onBothServers(t, func(b bench) {
		b.perform(launching(settingsApp, ""))
		b.perform(b.tapOn(adapters.RoleButton, "Search settings"))
		empty := b.find(adapters.RoleField, "").Text
		b.perform(typing(text))
		var recorded strings.Builder
		for _, input := range b.phone.Record() {
			recorded.WriteString(input.Text)
		}
		if shown := b.find(adapters.RoleField, "").Text; recorded.String() != text || shown != text {
			b.Errorf("the phone got %q and shows %q, want %q", recorded.String(), shown, text)
		}
		b.perform(adapters.Action{Kind: adapters.ClearText, Text: text})
		if shown := b.find(adapters.RoleField, "").Text; shown != empty {
			b.Errorf("after clearing, the field shows %q", shown)
		}
	})
}

func TestAPhoneTellsItsFacts(t *testing.T) {
	onBothServers(t, func(b bench) {
		info, err := b.device.Describe(b.Context())
		if err != nil || info.HardwareID != b.phone.Serial() || info.Model == "" || info.API == 0 || info.Locale == "" {
			b.Errorf("Describe = %+v, %v", info, err)
		}
		if vitals, err := b.device.(adapters.VitalsReader).Vitals(b.Context()); err != nil || vitals.Battery == nil || vitals.Temperature == nil {
			b.Errorf("Vitals = %+v, %v", vitals, err)
		}
		if apps, err := b.device.Apps(b.Context()); err != nil || !slices.Contains(apps, adapters.App{ID: settingsApp, Entry: ".Settings"}) {
			b.Errorf("Apps = %+v, %v", apps, err)
		}
		shot, err := b.device.Screenshot(b.Context())
		if _, decodeErr := png.Decode(bytes.NewReader(shot)); err != nil || decodeErr != nil {
			b.Errorf("Screenshot: %v, %v", err, decodeErr)
		}
		for _, missing := range []adapters.Action{launching("com.example.absent", ""), launching(settingsApp, ".Absent")} {
			if err := b.device.Perform(b.Context(), missing); !errors.Is(err, adapters.ErrNotPerformed) {
				b.Errorf("launching %+v = %v", missing.App, err)
			}
		}
		b.wantRecord()
	})
}

func TestASleepingPhoneHasNoScreenUntilWoken(t *testing.T) {
	onBothServers(t, func(b bench) {
		const keySleep = "223"
		if _, err := b.device.(*device).transport.Shell(b.Context(), keyEvents(keySleep)); err != nil {
			b.Fatal(err)
		}
		if screen, err := b.device.Observe(b.Context()); !errors.Is(err, adapters.ErrAsleep) || !b.phone.State().Asleep {
			b.Errorf("Observe = %+v, %v on a dark screen, which must stay dark", screen, err)
		}
		b.perform(adapters.Action{Kind: adapters.Wake})
		b.find(adapters.RoleButton, "Settings")
		b.wantRecord("key", "key")
	})
}

func TestTheDumpFileCanBeReadByCatAndBySync(t *testing.T) {
	onBothServers(t, func(b bench) {
		phone := b.device.(*device)
		if _, err := phone.dumpToFile(b.Context()); err != nil {
			b.Error(err)
		}
		const path = "/data/local/tmp/screen.xml"
		if _, err := phone.ask(b.Context(), adb.Cmd("uiautomator dump", path)); err != nil {
			b.Fatal(err)
		}
		var pulled strings.Builder
		if err := phone.ReadFile(b.Context(), path, &pulled); err != nil || !holdsHierarchy(pulled.String()) {
			b.Errorf("ReadFile = %.80q, %v", pulled.String(), err)
		}
	})
}

func TestATapWithNoReplyIsNeitherRepeatedNorDenied(t *testing.T) {
	for name, interrupt := range map[string]func(*sim.Phone, context.CancelFunc){
		"unplugged": func(phone *sim.Phone, _ context.CancelFunc) { phone.Unplug() },
		"cancelled": func(_ *sim.Phone, cancel context.CancelFunc) { cancel() },
	} {
		t.Run(name, func(t *testing.T) {
			onBothServers(t, func(b bench) {
				action := b.tapOn(adapters.RoleButton, "Settings")
				reached, release := b.phone.HoldReply("tap", "")
				defer release()
				ctx, cancel := context.WithCancel(b.Context())
				defer cancel()
				outcome := make(chan error, 1)
				go func() { outcome <- b.device.Perform(ctx, action) }()
				select {
				case <-reached:
				case err := <-outcome:
					b.Fatalf("Perform = %v before the tap arrived", err)
				}
				interrupt(b.phone, cancel)
				if err := <-outcome; err == nil || errors.Is(err, adapters.ErrNotPerformed) {
					b.Errorf("Perform = %v, want an unknown outcome", err)
				}
				b.wantRecord("tap")
			})
		})
	}
}

func TestAnUnpluggedPhoneIsReportedAndTakesNoTap(t *testing.T) {
	onBothServers(t, func(b bench) {
		b.phone.Unplug()
		for online := true; online; {
			online = slices.ContainsFunc(b.reports.links(b.T), func(link adapters.Link) bool { return link.State == adapters.Online })
		}
		if err := b.device.Perform(b.Context(), tap); !errors.Is(err, adapters.ErrNotPerformed) || !errors.Is(err, adapters.ErrUnreachable) {
			b.Errorf("Perform = %v", err)
		}
		b.wantRecord()
	})
}
