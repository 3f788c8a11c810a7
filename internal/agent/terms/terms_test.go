package terms_test

import (
	"testing"

	"github.com/phonefleet/phonefleet/internal/agent/terms"
)

func TestGrade(t *testing.T) {
	for _, c := range []struct {
		name, label, title string
		want               terms.Grade
	}{
		{"wifi", "Wi‑Fi", "", terms.Exact},
		{"network and internet", "Network & internet", "", terms.Exact},
		{"电池", "电池", "", terms.Exact},
		{"+", "+", "", terms.Exact},
		{"battery information page", "Battery", "", terms.Loose},
		{"Bluetooth", "Use Bluetooth", "", terms.Loose},
		{"factory reset", "Erase all data (factory reset)", "", terms.Loose},
		{"battery usage", "Usage", "Battery", terms.Loose},
		{"sound settings", "Sound & vibration", "", terms.Part},
		{"battery usage", "Usage", "Mobile data", terms.None},
		{"battery warranty certificate", "Battery", "Battery", terms.None},
		{"battery", "Battery Saver", "", terms.None},
		{"lock screen", "Screen lock", "", terms.None},
		{"app settings", "App info", "", terms.None},
		{"phone number", "Number", "", terms.None},
		{"电池", "电池优化", "", terms.None},
		{"room 11", "Room 1 1", "", terms.None},
		{"the", "", "", terms.None},
	} {
		if got := terms.NewName(c.name).Grade(c.label, c.title); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
