package harmony

import (
	"maps"
	"slices"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

func setting(name, value string) adapters.Action {
	return adapters.Action{Kind: adapters.ChangeSetting, Setting: name, Text: value}
}

func TestEachPageOfSettingsOpens(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	for _, c := range [][2]string{
		{"wifi", "Internet"}, {"bluetooth", "Bluetooth"}, {"mobile_network", "Network & internet"}, {"display", "Display"},
		{"sound", "Sound & vibration"}, {"notifications", "Notifications"}, {"battery", "Battery"}, {"storage", "Storage"},
		{"location", "Location"}, {"date", "Date & time"}, {"language", "Languages & input"}, {"accessibility", "Accessibility"},
		{"about", "About phone"}, {"airplane", "Network & internet"}, {"main", "Settings"},
	} {
		if do(t, r, adapters.Action{Kind: adapters.OpenSettings, Text: c[0]}); r.phone.State().Page != c[1] {
			t.Errorf("%s led to %q, want %q", c[0], r.phone.State().Page, c[1])
		}
	}
	wantError(t, r.try(adapters.Action{Kind: adapters.OpenSettings, Text: "reset"}), adapters.ErrUnsupported, adapters.ErrNotPerformed)
	do(t, r, press(adapters.KeyPower))
	wantError(t, r.try(adapters.Action{Kind: adapters.OpenSettings, Text: "main"}), adapters.ErrAsleep, adapters.ErrNotPerformed)
}

func TestOnlyBrightnessChangesAndOnlyIfThePhoneReportsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	for value, want := range map[string]string{"0": "5", "50%": "128", "100": "255"} {
		if do(t, r, setting("brightness", value)); r.phone.State().Settings["screen_brightness"] != want {
			t.Errorf("%s gave %s, want %s", value, r.phone.State().Settings["screen_brightness"], want)
		}
	}
	before := r.phone.State().Settings
	r.stage("brightness-stuck", 1)
	if r.try(setting("brightness", "20")) == nil {
		t.Error("a change that the phone ignored succeeded")
	}
	r.stage("user-build", 1)
	for _, refused := range []adapters.Action{setting("brightness", "20"), setting("brightness", "101"), setting("wifi", "off"), setting("volume_music", "5")} {
		wantError(t, r.try(refused), adapters.ErrUnsupported, adapters.ErrNotPerformed)
	}
	if !maps.Equal(before, r.phone.State().Settings) {
		t.Errorf("the settings changed to %v", r.phone.State().Settings)
	}
}

func TestSettingsAreDeclaredOnlyWhereTheyExist(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	for _, c := range []struct {
		fault          string
		opens, changes bool
	}{{"foldable", true, true}, {"user-build", true, false}, {"minimal-phone", false, false}} {
		r.stage(c.fault, 0)
		_, err := r.Describe(t.Context())
		can := r.Condition().Capabilities
		if err != nil || slices.Contains(can, "open_settings") != c.opens || slices.Contains(can, "change_setting") != c.changes {
			t.Errorf("with %s it declares %v, %v", c.fault, can, err)
		}
	}
}
