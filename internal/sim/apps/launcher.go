// Package apps holds the apps of a simulated phone. They describe pages and
// state only, so that any platform's face can show them.
package apps

import "github.com/phonefleet/phonefleet/internal/sim/handset"

// The ids of the apps.
const (
	LauncherID = "com.android.launcher3"
	SettingsID = "com.android.settings"
	ClockID    = "com.android.deskclock"
)

// Launcher returns the home screen, which has an icon for each app.
func Launcher() *handset.App {
	return newApp(LauncherID, "Home", nil, page{title: "Home", style: handset.Grid, rows: func(s session) []handset.Row {
		var icons []handset.Row
		for _, app := range s.Apps() {
			icons = append(icons, handset.Row{Title: app.Label, OnTap: func() { s.Launch(app) }})
		}
		return icons
	}})
}
