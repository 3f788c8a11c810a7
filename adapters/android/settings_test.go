package android

import (
	"errors"
	"maps"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
)

func setting(name, value string) adapters.Action {
	return adapters.Action{Kind: adapters.ChangeSetting, Setting: name, Text: value}
}

func TestEachPageOfSettingsOpens(t *testing.T) {
	t.Parallel()
	b := newBench(t, Options{}, nil)
	for _, c := range [][2]string{
		{"wifi", "Internet"}, {"bluetooth", "Connected devices"}, {"mobile_network", "SIMs"}, {"display", "Display"},
		{"sound", "Sound & vibration"}, {"notifications", "Notifications"}, {"battery", "Battery"}, {"storage", "Storage"},
		{"location", "Location"}, {"date", "Date & time"}, {"language", "Languages & input"}, {"accessibility", "Accessibility"},
		{"about", "About phone"}, {"airplane", "Network & internet"}, {"main", "Settings"},
	} {
		if b.perform(adapters.Action{Kind: adapters.OpenSettings, Text: c[0]}); b.phone.State().Page != c[1] {
			t.Errorf("%s led to %q, want %q", c[0], b.phone.State().Page, c[1])
		}
	}
	err := b.device.Perform(t.Context(), adapters.Action{Kind: adapters.OpenSettings, Text: "reset"})
	wantError(t, err, "name one of about,", adapters.ErrUnsupported, adapters.ErrNotPerformed)
	b.stage("activity-missing", 1)
	err = b.device.Perform(t.Context(), adapters.Action{Kind: adapters.OpenSettings, Text: "wifi"})
	wantError(t, err, "open the main page", adapters.ErrUnsupported, adapters.ErrNotPerformed)
}

func TestSettingsChangeOnNewAndOldPhones(t *testing.T) {
	t.Parallel()
	rack := startRack(t, 5)
	links := watch(t, brisk(Options{Server: rack.ADBServer()})).until(t, online(5))
	for i, phone := range rack.Phones() {
		device, api := links[i].Device, phone.Handset().Spec().API
		for _, c := range [][4]string{
			{"wifi", "off", "wifi_on", "0"}, {"wifi", "on", "wifi_on", "1"},
			{"bluetooth", "on", "bluetooth_on", "1"}, {"bluetooth", "off", "bluetooth_on", "0"},
			{"dnd", "on", "zen_mode", "2"}, {"dnd", "off", "zen_mode", "0"},
			{"brightness", "100", "screen_brightness", "255"}, {"brightness", "0", "screen_brightness", "1"},
			{"brightness", "50%", "screen_brightness_mode", "0"},
			{"volume_music", "50", "volume_music", "8"}, {"volume_music", "1", "volume_music", "1"}, {"volume_ring", "0", "volume_ring", "0"},
			{"volume_alarm", "0", "volume_alarm", "1"}, {"volume_notification", "100", "volume_notification", "7"},
		} {
			err := device.Perform(t.Context(), setting(c[0], c[1]))
			if got := phone.State().Settings[c[2]]; err != nil || got != c[3] {
				t.Errorf("API %d: %s %s left %s at %q, %v", api, c[0], c[1], c[2], got, err)
			}
		}
	}
}

func TestARefusedSettingChangesNothing(t *testing.T) {
	t.Parallel()
	b := newBench(t, Options{}, []string{"settings-refused"})
	before := b.phone.State().Settings
	for words, action := range map[string]adapters.Action{
		"does not let adb": setting("brightness", "10"), "on or off": setting("wifi", "off; reboot"),
		"not a percentage": setting("volume_ring", "-1"), "no setting": setting("nfc", "on"),
	} {
		wantError(t, b.device.Perform(t.Context(), action), words, adapters.ErrUnsupported, adapters.ErrNotPerformed)
	}
	if b.describe(); !b.can("change_setting") || !b.can("open_settings") {
		t.Errorf("it declares %v", b.condition().Capabilities)
	}
	b.stage("minimal", 0)
	wantError(t, b.device.Perform(t.Context(), adapters.Action{Kind: adapters.OpenSettings, Text: "wifi"}), "has no", adapters.ErrUnsupported, adapters.ErrNotPerformed)
	if b.describe(); b.can("change_setting") || b.can("open_settings") {
		t.Errorf("a minimal phone declares %v", b.condition().Capabilities)
	}
	for _, action := range []adapters.Action{setting("bluetooth", "on"), setting("volume_music", "10")} {
		wantError(t, b.device.Perform(t.Context(), action), "does not report", adapters.ErrUnsupported, adapters.ErrNotPerformed)
	}
	if !maps.Equal(before, b.phone.State().Settings) {
		t.Errorf("the settings changed to %v", b.phone.State().Settings)
	}
}

func TestAChangeIsSentOnceAndJudgedByWhatThePhoneReports(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		reports []reply
		sent    int
		fails   bool
	}{
		"already so": {reports: []reply{{out: "1\n"}}},
		"slow":       {reports: []reply{{out: "0\n"}, {out: "0\n"}, {out: "0\n"}, {out: "WARNING: linker 64\n2\r\n"}}, sent: 1},
		"ignored":    {reports: []reply{{out: "0\n"}}, sent: 1, fails: true},
	} {
		server := &fakeServer{timeout: 2 * time.Second, phone: answers(map[string][]reply{"settings get": c.reports, "cmd notification": {{}}})}
		err := server.device(t).Perform(t.Context(), setting("dnd", "on"))
		if sent := len(server.received("cmd notification")); (err != nil) != c.fails || errors.Is(err, adapters.ErrNotPerformed) || sent != c.sent {
			t.Errorf("%s: Perform = %v after %d commands", name, err, sent)
		}
	}
}

func TestAServiceWithoutTheCommandIsARefusal(t *testing.T) {
	t.Parallel()
	server := &fakeServer{phone: answers(map[string][]reply{"settings get": {{out: "0\n"}}, "cmd": {{out: "No shell command implementation.\n"}}})}
	wantError(t, server.device(t).Perform(t.Context(), setting("dnd", "on")), "does not let adb", adapters.ErrUnsupported, adapters.ErrNotPerformed)
}

func TestWiFiStaysOnWhereItCarriesTheLink(t *testing.T) {
	t.Parallel()
	// These devices have no transport, so nothing can be sent.
	for _, serial := range []string{"192.0.2.7:5555", "adb-R58M-x._adb-tls-connect._tcp"} {
		err := (&device{serial: serial}).Perform(t.Context(), setting("wifi", "off"))
		wantError(t, err, "attach it by USB", adapters.ErrUnsupported, adapters.ErrNotPerformed)
	}
	for _, serial := range []string{"R58M12345", "emulator-5554", "127.0.0.1:5555", "localhost:5555"} {
		if isOnNetwork(serial) {
			t.Errorf("%s counts as on the network", serial)
		}
	}
}
