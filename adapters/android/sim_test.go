package android

import (
	"bytes"
	"context"
	"errors"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/adbtest"
)

const settingsApp = "com.android.settings"

// A bench is a simulated phone, and the adapter's device for it.
type bench struct {
	*testing.T
	phone   *sim.Phone
	device  adapters.Device
	reports reports
}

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
			rack, err := sim.Start(sim.Options{Android: 1})
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = rack.Close() })
			reports := watch(t, New(Options{Server: serverOf(t, rack)}))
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
		if screen, err := b.device.Observe(b.Context()); err == nil {
			b.Errorf("Observe = %+v on a dark screen", screen)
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
