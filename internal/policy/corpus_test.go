package policy_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/android"
	"github.com/phonefleet/phonefleet/adapters/harmony"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

// realScreen reads a real phone's dump through its platform's driver.
func realScreen(t *testing.T, name string) adapters.Screen {
	t.Helper()
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so the screens of real phones are not checked")
	}
	dump, err := os.ReadFile(filepath.Join(corpus, name))
	if err != nil {
		t.Fatal(err)
	}
	rack, err := sim.Start(sim.Options{Android: 1, Harmony: 1, Screen: dump})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rack.Close() })
	driver := android.New(android.Options{Server: rack.ADBServer()})
	if filepath.Ext(name) == ".json" {
		driver = harmony.New(harmony.Options{Server: rack.HDCServer()})
	}
	devices, ended := make(chan adapters.Device, 1), make(chan struct{})
	ctx, stop := context.WithCancel(t.Context())
	defer func() { stop(); <-ended }()
	go func() {
		defer close(ended)
		driver.Watch(ctx, func(links []adapters.Link, _ error) {
			if len(links) > 0 && links[0].State == adapters.Online && len(devices) == 0 {
				devices <- links[0].Device
			}
		})
	}()
	screen, err := (<-devices).Observe(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return screen
}

func TestExactlyTheseControlsOfRealScreensAreRisky(t *testing.T) {
	for name, want := range map[string]map[string]task.Risk{
		"android/ui/app-multiwindow-statusbar-first.xml": {"Log In": task.Credentials},
		"android/ui/app-youtube-update.xml":              {"UPDATE": task.Consent},
		"android/ui/compose-password-zh.xml":             {"显示密码": task.Credentials},
		"android/ui/compose-password.xml":                {"Show API key": task.Credentials},
		"android/ui/compose-map-large.xml":               {},
		"android/ui/dialog-anr.xml":                      {},
		"android/ui/form-firetv.xml":                     {},
		"android/ui/launcher-pixel-drawer.xml":           {},
		"android/ui-appium/settings-datetime-ja.xml":     {},
		"android/ui-appium/settings-top.xml":             {},
		"harmonyos/layouts/emulator-home-array.json":     {},
		"harmonyos/layouts/phone-login.json":             {"登录": task.Credentials, "短信验证码登录": task.Credentials, "注册账号": task.Account},
		"harmonyos/layouts/phone-permission-dialog.json": {"允许": task.Consent},
		"harmonyos/layouts/phone-shopping-feed.json":     {"一键登录": task.Credentials},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			screen, got := realScreen(t, name), map[string]task.Risk{}
			for _, e := range screen.Elements {
				if risk := gravest(tap, &e, screen); e.Clickable && risk != "" {
					got[e.Label] = risk
				}
			}
			if !maps.Equal(got, want) {
				t.Errorf("risky: %v, want %v", got, want)
			}
		})
	}
}
