package harmony

import (
	"strconv"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// settingsPages maps the URIs that Settings takes to its pages. With any other, it only comes to the front.
var settingsPages = map[string]string{
	"wifi_entry": "Internet", "bluetooth_entry": "Bluetooth", "mobile_network_entry": "Network & internet",
	"display_settings": "Display", "volume_settings": "Sound & vibration", "systemui_notification_settings": "Notifications",
	"battery": "Battery", "storage_settings": "Storage", "location_manager_settings": "Location", "date_and_time": "Date & time",
	"set_language_region": "Languages & input", "accessibility_feature": "Accessibility", "about_device": "About phone",
	"application_and_service_settings": "Apps", "privacy_settings": "Privacy", "system_and_updates": "System",
}

const (
	brightnessKey                       = "screen_brightness"
	lowestBrightness, highestBrightness = 5, 255
)

// setBrightness reports the level that was asked for, even if it applies another.
func (s *System) setBrightness(p *shell.Process) error {
	if p.Arg(1) != "-s" || p.Arg(2) == "" {
		return report(p, "usage: power-shell display [<options>] 100", "  -s  :  set brightness")
	}
	level, _ := strconv.Atoi(p.Arg(2)) // The tool reads other words as 0.
	done := "Set brightness to " + strconv.Itoa(level)
	if s.Strikes(faultBrightnessStuck) {
		return report(p, done)
	}
	if s.handset.SetSetting(brightnessKey, strconv.Itoa(min(max(level, lowestBrightness), highestBrightness))) != nil {
		return report(p, done+" failed")
	}
	return s.acted(p, done)
}

func (s *System) dumpBrightness(p *shell.Process, _ []string) {
	state, power := s.handset.State(), 2
	if state.Asleep {
		power = 0
	}
	p.Printf("DISPLAY POWER MANAGER DUMP:\nDisplay Id=0 State=%d Discount=1.000000 Brightness=%[2]s\nDeviceBrightness=%[2]s\n", power, state.Settings[brightnessKey])
	p.Printf("Support Ambient Light: FALSE\nAuto Adjust Brightness: OFF\nBrightness Limits: Max=%d Min=%d Default=102\n", highestBrightness, lowestBrightness)
}

func (s *System) dumpWiFi(p *shell.Process, _ []string) {
	active, connection := "activated", "connected"
	if s.handset.Settings()["wifi_on"] != "1" {
		active, connection = "inactive", "not connected"
	}
	p.Printf("WiFi active state: %s\n\nWiFi connection status: %s\n", active, connection)
}
