package apps

import (
	"fmt"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

type rows = []handset.Row

func connectionPages() []page {
	return []page{
		{title: "Network & internet", rows: func(s session) rows {
			return rows{
				s.link("Internet", wifiSummary(s)),
				s.link("SIMs", "Example Mobile"),
				s.toggle("Airplane mode", "", "airplane_mode_on"),
				s.link("Data Saver", s.onOrOff("data_saver")),
				info("Private DNS", "Automatic"),
			}
		}},
		{title: "Internet", rows: func(s session) rows {
			list := rows{s.toggle("Wi‑Fi", "", "wifi_on")}
			if s.Get("wifi_on") == on {
				list = append(list, info("LabNet", "Connected"), info("Guest", "Saved"))
			}
			return list
		}},
		{title: "SIMs", rows: func(s session) rows {
			return rows{
				s.toggle("Mobile data", "Access data using mobile network", "mobile_data"),
				s.toggle("Roaming", "Connect to data services when roaming", "data_roaming"),
			}
		}},
		{title: "Data Saver", rows: func(s session) rows { return rows{s.toggle("Use Data Saver", "", "data_saver")} }},
		{title: "Connected devices", rows: func(s session) rows {
			return rows{info("USB", "Charging this device"), s.link("Connection preferences", "Bluetooth, NFC")}
		}},
		{title: "Connection preferences", rows: func(s session) rows {
			return rows{s.link("Bluetooth", s.onOrOff("bluetooth_on")), s.link("NFC", s.onOrOff("nfc_on"))}
		}},
		{title: "Bluetooth", rows: func(s session) rows {
			return rows{s.toggle("Use Bluetooth", "", "bluetooth_on"), info("Visible as", s.Get("device_name"))}
		}},
		{title: "NFC", rows: func(s session) rows { return rows{s.toggle("Use NFC", "", "nfc_on")} }},
	}
}

func wifiSummary(s session) string {
	if s.Get("wifi_on") == on {
		return "LabNet"
	}
	return "Wi‑Fi is off"
}

func devicePages() []page {
	return []page{
		{title: "Apps", rows: func(s session) rows {
			return rows{s.link("All apps", fmt.Sprintf(s.Spec().Say("%d apps", "%d 个应用"), len(s.Apps()))), s.link("Default apps", "Home app")}
		}},
		{title: "All apps", rows: allApps},
		{title: "Default apps", rows: func(session) rows { return rows{info("Home app", "Quickstep")} }},
		{title: "Notifications", rows: func(s session) rows {
			return rows{
				s.toggle("Notification history", "Show recent and snoozed notifications", "notification_history_enabled"),
				s.toggle("Notification dot on app icon", "", "notification_badging"),
			}
		}},
		{title: "Battery", rows: func(s session) rows {
			return rows{
				info(fmt.Sprintf("%d%%", s.Spec().Battery), "Charging"),
				s.link("Battery usage", "View usage since last full charge"),
				s.link("Battery Saver", s.onOrOff("low_power")),
				s.toggle("Adaptive Battery", "Extend battery life based on your phone use", "adaptive_battery_management_enabled"),
				s.toggle("Battery percentage", "Show battery percentage in status bar", "status_bar_show_battery_percent"),
			}
		}},
		{title: "Battery usage", rows: func(session) rows { return rows{info("Screen", "6%"), info("Phone idle", "2%")} }},
		{title: "Battery Saver", rows: func(s session) rows { return rows{s.toggle("Use Battery Saver", "", "low_power")} }},
		{title: "Storage", rows: func(s session) rows {
			return rows{
				info("32 GB used", "128 GB total"),
				s.toggle("Storage manager", "", "automatic_storage_manager_enabled"),
				info("Images", "9.4 GB"), info("Videos", "6.1 GB"), info("Documents & other", "1.5 GB"),
			}
		}},
		{title: "Sound & vibration", rows: func(s session) rows {
			return rows{
				s.link("Do Not Disturb", s.onOrOff("zen_mode")),
				info("Phone ringtone", "Default"),
				s.toggle("Vibrate for calls", "", "vibrate_when_ringing"),
				s.toggle("Touch sounds", "", "sound_effects_enabled"),
				s.toggle("Touch vibration", "", "haptic_feedback_enabled"),
			}
		}},
		{title: "Do Not Disturb", rows: func(s session) rows { return rows{s.toggle("Use Do Not Disturb", "", "zen_mode")} }},
		{title: "Display", rows: display},
		{title: "Screen timeout", rows: func(s session) rows {
			var list rows
			for _, timeout := range screenTimeouts {
				list = append(list, s.choice(timeout.label, "screen_off_timeout", timeout.millis))
			}
			return list
		}},
	}
}

func allApps(s session) rows {
	var list rows
	for _, app := range s.Apps() {
		list = append(list, s.ask(app.Label, "12 MB", handset.Dialog{
			Title: "Force stop?", Message: "If you force stop an app, it may misbehave.", Confirm: "OK",
			OnConfirm: func(string) { s.Stop(app) },
		}))
	}
	return list
}

var screenTimeouts = []struct{ label, millis string }{
	{"15 seconds", "15000"}, {"30 seconds", "30000"}, {"1 minute", "60000"}, {"2 minutes", "120000"},
	{"5 minutes", "300000"}, {"10 minutes", "600000"}, {"30 minutes", "1800000"},
}

func display(s session) rows {
	brightness, _ := strconv.Atoi(s.Get("screen_brightness")) // Anything but a number shows as 0%.
	timeoutSummary := ""
	for _, timeout := range screenTimeouts {
		if timeout.millis == s.Get("screen_off_timeout") {
			timeoutSummary = fmt.Sprintf(s.Spec().Say("After %s of inactivity", "闲置 %s后"), translate(s.Spec(), timeout.label))
		}
	}
	return rows{
		info("Brightness level", fmt.Sprintf("%d%%", brightness*100/255)),
		s.toggle("Adaptive brightness", "", "screen_brightness_mode"),
		s.link("Screen timeout", timeoutSummary),
		s.toggleBetween("Dark theme", "Will never turn on automatically", "ui_night_mode", "1", "2"),
		s.toggle("Night Light", "Will never turn on automatically", "night_display_activated"),
		s.toggle("Auto-rotate screen", "", "accelerometer_rotation"),
	}
}

var lockNames = map[handset.Lock]string{handset.NoLock: "None", handset.SwipeLock: "Swipe", handset.PINLock: "PIN"}

func (s session) byPlatform(android, harmony string) string {
	if s.Spec().Platform == handset.Harmony {
		return harmony
	}
	return android
}

func systemPages() []page {
	return []page{
		{title: "Accessibility", rows: func(s session) rows {
			return rows{
				s.toggle("High contrast text", "", "high_text_contrast_enabled"),
				s.toggle("Color inversion", "", "accessibility_display_inversion_enabled"),
			}
		}},
		{title: "Security", rows: func(s session) rows {
			return rows{info("Screen lock", lockNames[s.Lock()]), info("Encryption", "Encrypted")}
		}},
		{title: "Privacy", rows: func(s session) rows {
			return rows{s.toggle("Show passwords", "Display characters briefly as you type", "show_password")}
		}},
		{title: "Location", rows: func(s session) rows {
			return rows{s.toggleBetween("Use location", "", "location_mode", off, "3"), info("Recent access", "No apps recently accessed location")}
		}},
		{title: "System", rows: func(s session) rows {
			return rows{s.link("Languages & input", ""), s.link("Date & time", "GMT+00:00"), s.link("Reset options", "")}
		}},
		{title: "Languages & input", rows: func(s session) rows {
			return rows{info("Languages", "English (United States)"), info("On-screen keyboard", s.byPlatform("Android Keyboard (AOSP)", "System keyboard"))}
		}},
		{title: "Date & time", rows: func(s session) rows {
			return rows{
				s.toggle("Set time automatically", "", "auto_time"),
				s.toggle("Set time zone automatically", "", "auto_time_zone"),
				s.toggleBetween("Use 24-hour format", "", "time_12_24", "12", "24"),
			}
		}},
		{title: "Reset options", rows: resetOptions},
		{title: "About phone", rows: aboutPhone},
	}
}

func resetOptions(s session) rows {
	return rows{
		s.ask("Reset Wi‑Fi, mobile & Bluetooth", "", handset.Dialog{
			Title: "Reset all network settings?", Message: "You can’t undo this action.", Confirm: "Reset settings",
			OnConfirm: func(string) {
				defaults := settingsDefaults(s.Spec())
				for _, key := range []string{"wifi_on", "mobile_data", "data_roaming", "bluetooth_on"} {
					s.Set(key, defaults[key])
				}
			},
		}),
		s.ask("Erase all data (factory reset)", "", handset.Dialog{
			Title: "Erase all data?", Message: "Your personal information and apps will be deleted. You can’t undo this action.",
			Confirm: "Erase all data",
			OnConfirm: func(string) {
				s.Erase()
				s.Set("factory_reset", on)
			},
		}),
	}
}

func aboutPhone(s session) rows {
	spec := s.Spec()
	return rows{
		s.ask("Device name", s.Get("device_name"), handset.Dialog{
			Title: "Device name", Editable: true, Text: s.Get("device_name"), Confirm: "OK",
			OnConfirm: func(name string) { s.Set("device_name", name) },
		}),
		info("Model", spec.Model),
		info("Serial number", spec.Serial),
		info(s.byPlatform("Android version", "HarmonyOS version"), spec.Release),
		info("IP address", "192.0.2.10"),
		info("Build number", spec.Build),
	}
}
