package apps

import "github.com/phonefleet/phonefleet/internal/sim/handset"

// The ids of the apps on HarmonyOS, where they differ from Android's.
const (
	harmonyLauncherID = "com.ohos.sceneboard"
	HarmonySettingsID = "com.huawei.hmos.settings"
	harmonyClockID    = "com.huawei.hmos.clock"
	HarmonyShopID     = "com.example.hm"
)

// The ids of the apps that can be uninstalled.
const (
	ShopID  = "com.example.shop"
	NotesID = "com.example.notes"
)

// NewHandset returns a phone with every app, under its platform's ids and in its language.
func NewHandset(spec handset.Spec) *handset.Handset {
	home, clock, settings := Launcher(), Clock(), Settings(spec)
	if spec.Platform == handset.Harmony {
		home.ID, clock.ID, settings.ID = harmonyLauncherID, harmonyClockID, HarmonySettingsID
	}
	for _, app := range []*handset.App{home, clock, settings} {
		app.Label = translate(spec, app.Label)
	}
	return handset.New(spec, home, clock, settings, newShop(spec), newNotes(spec))
}
