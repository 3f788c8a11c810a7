package apps

import (
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const searchTitle = "Search settings"

// Settings returns the system's Settings app.
func Settings(spec handset.Spec) *handset.App {
	pages := slices.Concat(
		[]page{{title: "Settings", style: handset.Index, hint: searchTitle, searchPage: searchTitle, rows: settingsIndex}},
		connectionPages(), devicePages(), systemPages(),
	)
	search := page{title: searchTitle, style: handset.Search, hint: searchTitle, rows: func(s session) []handset.Row {
		return searchResults(s, pages)
	}}
	app := newApp(SettingsID, "Settings", settingsDefaults(spec), append(slices.Clip(pages), search)...)
	app.EditsSystem = true
	return app
}

func settingsDefaults(spec handset.Spec) map[string]string {
	return map[string]string{
		"wifi_on": on, "mobile_data": on, "data_roaming": off, "airplane_mode_on": off, "data_saver": off,
		"bluetooth_on": off, "nfc_on": on,
		"notification_badging": on, "notification_history_enabled": off,
		"low_power": off, "status_bar_show_battery_percent": off, "adaptive_battery_management_enabled": on,
		"automatic_storage_manager_enabled": off,
		"zen_mode":                          off, "vibrate_when_ringing": off, "sound_effects_enabled": on, "haptic_feedback_enabled": on,
		"screen_brightness": "102", "screen_brightness_mode": on, "ui_night_mode": "1", "accelerometer_rotation": off,
		"screen_off_timeout": "30000", "night_display_activated": off,
		"high_text_contrast_enabled": off, "accessibility_display_inversion_enabled": off,
		"show_password": on, "location_mode": "3", "auto_time": on, "auto_time_zone": on, "time_12_24": "12",
		"device_name": spec.Model, "factory_reset": off,
	}
}

func settingsIndex(s session) []handset.Row {
	return []handset.Row{
		s.link("Network & internet", "Mobile, Wi‑Fi, hotspot"),
		s.link("Connected devices", "Bluetooth, pairing"),
		s.link("Apps", "Recent apps, default apps"),
		s.link("Notifications", "Notification history, conversations"),
		s.link("Battery", fmt.Sprintf("%d%%", s.Spec().Battery)),
		s.link("Storage", "25% used - 96.00 GB free"),
		s.link("Sound & vibration", "Volume, haptics, Do Not Disturb"),
		s.link("Display", "Dark theme, font size, brightness"),
		s.link("Accessibility", "Display, interaction, audio"),
		s.link("Security", "Screen lock, app security"),
		s.link("Privacy", "Permissions, account activity, personal data"),
		s.link("Location", s.onOrOff("location_mode")),
		s.link("System", "Languages, gestures, time, backup"),
		s.link("About phone", s.Get("device_name")),
	}
}

// searchResults lists the rows whose titles hold the query. A result opens the
// page that it names, or else the page that it is on; it never flips a switch.
func searchResults(s session, pages []page) []handset.Row {
	query := searchable(s.Text())
	if query == "" {
		return nil
	}
	var results []handset.Row
	for _, p := range pages {
		for i, row := range p.rows(s) {
			if !strings.Contains(searchable(translate(s.Spec(), row.Title)), query) {
				continue
			}
			result := handset.Row{Title: row.Title, Summary: p.title, OnTap: func() { s.OpenAt(p.title, i) }}
			if slices.ContainsFunc(pages, func(target page) bool { return target.title == row.Title }) {
				result = s.link(row.Title, p.title)
			}
			results = append(results, result)
		}
	}
	if len(results) == 0 {
		return []handset.Row{info("No results", "")}
	}
	return results
}

var hyphenRemover = strings.NewReplacer("-", "", "‑", "")

// searchable lets "wifi" and "wi-fi" both find a title with a non-breaking hyphen.
func searchable(text string) string {
	return hyphenRemover.Replace(strings.ToLower(strings.TrimSpace(text)))
}
