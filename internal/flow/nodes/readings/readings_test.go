package readings

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func onBoth(t *testing.T, test func(*testing.T, *flowtest.Bench, *handset.Handset)) {
	for _, platform := range []adapters.Platform{adapters.Android, adapters.HarmonyOS} {
		t.Run(string(platform), func(t *testing.T) {
			b := flowtest.On(t, platform, "", Types)
			test(t, b, b.Phone.Handset())
		})
	}
}

func TestBatteryStorageAndTrafficFollowThePhone(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		phone.SetVitals(handset.Vitals{Battery: 23, StorageTotal: 64 << 30, StorageFree: 10 << 30})
		phone.SetSurroundings(handset.Surroundings{Received: 5 << 30, Sent: 3 << 20})
		b.Nodes(`ACTION_GET_BATTERY {"output_var": "level"}`, "ACTION_GET_STORAGE_INFO", "ACTION_GET_TRAFFIC").Want(`{
			"level": 23, "battery_level": 23, "battery_charging": false, "battery_success": true,
			"storage_total": 68719476736, "storage_available": 10737418240, "storage_used": 57982058496, "storage_available_percent": 15,
			"traffic_rx": 5368709120, "traffic_tx": 3145728, "traffic_total": 5371854848, "traffic_summary": "rx=5.00GB tx=3.00MB total=5.00GB"}`)
		for _, level := range []int{50, 100} {
			phone.SetVitals(handset.Vitals{Battery: level, Charging: true})
			b.Nodes("ACTION_GET_BATTERY").Want(fmt.Sprintf(`{"battery_level": %d, "battery_charging": true}`, level))
		}
		if record := phone.Record(); len(record) > 0 {
			t.Errorf("reading gave the phone %v", record)
		}
	})
}

func TestDeviceInfo(t *testing.T) {
	onBoth(t, func(_ *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		if b.Platform == adapters.Android {
			phone.Stage("size-override", 0)
			phone.Stage("noise-before", 0)
		}
		s := phone.Spec()
		b.Nodes("ACTION_GET_DEVICE_INFO").Want(fmt.Sprintf(`{"device_success": true, "device_model": %q, "device_manufacturer": %[2]q, "device_brand": %[2]q,
			"device_android_version": %q, "device_sdk": %d, "device_screen_width": %d, "device_screen_height": %d, "device_density": %g}`,
			s.Model, s.Maker, s.Release, s.API, s.Width, s.Height, float64(s.Density)/160))
	})
}

func TestScreenStateDoesNotWake(t *testing.T) {
	onBoth(t, func(_ *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		b.Nodes("ACTION_GET_SCREEN_STATE").Want(`{"screen_on": true, "screen_locked": false, "screen_state_success": true}`)
		phone.SetLock(handset.SwipeLock, "")
		b.Nodes("ACTION_GET_SCREEN_STATE").Want(`{"screen_on": true, "screen_locked": true}`)
		phone.PressButton(handset.KeyPower)
		b.Nodes("ACTION_GET_SCREEN_STATE", "ACTION_GET_SCREEN_STATE").Want(`{"screen_on": false, "screen_locked": true}`)
	})
}

func TestTheAppInFront(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		notes, _ := phone.App(apps.NotesID)
		if _, err := phone.Launch(t.Context(), notes, ""); err != nil {
			t.Fatal(err)
		}
		activity, class := "com.example.notes.MainActivity", "MainActivity"
		if b.Platform == adapters.HarmonyOS {
			activity, class = "MainAbility", "MainAbility"
		}
		b.Nodes("ACTION_GET_APP_INFO", `ACTION_FOREGROUND_APP {"activity_var": "a", "output_var": "p"}`).Want(fmt.Sprintf(`{
			"current_app": %[1]q, "foreground_package": %[1]q, "p": %[1]q, "current_activity": %[2]q, "foreground_activity": %[2]q, "a": %[2]q,
			"foreground_class": %[3]q, "foreground_success": true}`, apps.NotesID, activity, class))
	})
}

func TestAppSearch(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		for _, id := range []string{"org.qa.alpha", "org.qa.beta"} {
			if err := phone.Install(t.Context(), handset.Package{ID: id, Label: id, Version: 7}); err != nil {
				t.Fatal(err)
			}
		}
		version := map[adapters.Platform]string{adapters.Android: "7.0", adapters.HarmonyOS: "7.0.0"}[b.Platform]
		entry := func(id string) string {
			return fmt.Sprintf(`[{"package":%[1]q,"name":%[1]q,"is_system":false,"version_name":%q,"version_code":7}]`, id, version)
		}
		b.Nodes(`ACTION_APP_SEARCH {"query": "ORG.QA"}`).Want(`{"app_count": 2, "app_search_success": true}`)
		b.Nodes(`ACTION_APP_SEARCH {"query": "org.qa", "max_results": 1}`).Want(fmt.Sprintf(`{"app_list": %q}`, entry("org.qa.alpha")))
		b.Nodes(`ACTION_APP_SEARCH {"query": "clock"}`).Want(`{"app_count": 0, "app_list": "[]", "app_search_success": true}`)
		b.Nodes(`ACTION_APP_SEARCH {"query": "clock", "include_system": true}`).Want(`{"app_count": 1}`)
		if b.Platform == adapters.Android {
			b.Nodes(`ACTION_APP_SEARCH {"sort_by": "install_time", "max_results": 1}`).Want(fmt.Sprintf(`{"app_list": %q}`, entry("org.qa.beta")))
		}
	})
}

func TestSurroundings(t *testing.T) {
	b := flowtest.On(t, adapters.Android, "", Types)
	b.Phone.Handset().SetSurroundings(handset.Surroundings{
		Music: true, Headset: true, Sensors: map[string]float64{"light": 310, "accelerometer": -9.81}, Location: &handset.Fix{Latitude: -33.8688, Longitude: 151.2093, Accuracy: 12.5},
	})
	run := b.Nodes("ACTION_GET_AUDIO_STATE", `ACTION_GET_SENSOR {"output_var": "lux"}`, `ACTION_GET_SENSOR {"type": "Accel"}`, "ACTION_GET_LOCATION").Want(`{
		"music_active": true, "headset_connected": true, "lux": 310.0, "sensor_value": -9.81, "sensor_type": "accel",
		"latitude": -33.8688, "longitude": 151.2093, "location_accuracy": 12.5, "location_summary": "-33.8688,151.2093"}`)
	if age := time.Since(time.UnixMilli(run.Variables["location_time"].Int)); age.Abs() > time.Minute {
		t.Errorf("a fix of just now is dated %s ago", age)
	}
	b.Phone.Handset().SetSurroundings(handset.Surroundings{})
	b.Nodes("ACTION_GET_AUDIO_STATE", "ACTION_GET_SENSOR", "ACTION_GET_LOCATION").Want(`{"music_active": false, "headset_connected": false,
		"audio_state_success": true, "sensor_success": false, "sensor_value": null, "location_success": false, "latitude": null}`)
}

func TestASettingsKeyStaysData(t *testing.T) {
	b := flowtest.On(t, adapters.Android, "", Types)
	if _, err := flow.RunShell(t.Context(), b.Device, "settings put global 'my key' 'Error: two words'"); err != nil {
		t.Fatal(err)
	}
	const present = `ACTION_GET_SETTING {"key": "my key", "namespace": "Global"}`
	b.Nodes(present).Want(`{"setting_value": "Error: two words", "setting_key": "my key", "setting_namespace": "global", "setting_success": true}`)
	for _, params := range []string{`{"key": "absent"}`, `{"key": "x; input keyevent 3"}`, `{"key": "--user"}`, `{}`, `{"key": "my key", "namespace": "local"}`} {
		b.Nodes(present, "ACTION_GET_SETTING "+params).Want(`{"setting_value": null, "setting_success": false}`)
	}
	if record := b.Phone.Record(); len(record) > 0 {
		t.Errorf("the phone received %v", record)
	}
}

func TestNotifications(t *testing.T) {
	b := flowtest.On(t, adapters.Android, "", Types)
	b.Nodes("ACTION_READ_NOTIFICATIONS").Want(`{"notifications_json": "[]", "notification_count": 0, "notifications_success": true, "notification_success": true}`)
	for i, from := range []string{"com.chat", "com.chat", "com.chat.lite"} {
		b.Phone.Handset().PostNotification(handset.Notification{Package: from, Tag: fmt.Sprint(i), Title: `"Ann"`, Text: "a, b\nc", At: time.UnixMilli(int64(100 + i))})
	}
	b.Nodes("ACTION_READ_NOTIFICATIONS").Want(`{"notification_count": 3}`)
	b.Nodes(`ACTION_READ_NOTIFICATIONS {"package": "com.chat", "limit": 0}`).
		Want(fmt.Sprintf(`{"notification_count": 1, "notifications_json": %q}`, `[{"package":"com.chat","title":"\"Ann\"","text":"a, b\nc","post_time":101}]`))
}

func TestAPhoneWithoutTheCommandsReportsFalse(t *testing.T) {
	onBoth(t, func(t *testing.T, b *flowtest.Bench, phone *handset.Handset) {
		phone.Stage(map[adapters.Platform]string{adapters.Android: "minimal", adapters.HarmonyOS: "minimal-phone"}[b.Platform], 0)
		b.Device = printing{b.Device, map[string]string{"cat /proc/net/dev": "cat: /proc/net/dev: Permission denied\n"}}
		for _, kind := range Types {
			node := kind.Name
			if node == setting.Name {
				node += ` {"key": "screen_brightness"}`
			}
			run := b.Nodes(node)
			if run.Variables[kind.Success].IsTrue() || kind.Error != "" && run.Variables[kind.Error].Str == "" || !strings.Contains(strings.Join(run.Log, ""), "missed") {
				t.Errorf("%s gave %v and logged %q, want a miss with a reason", kind.Name, run.Variables, run.Log)
			}
		}
		b.Nodes("ACTION_GET_APP_INFO", "ACTION_READ_NOTIFICATIONS").Want(`{"current_app": "unknown", "current_activity": "unknown", "notification_success": false}`)
	})
}
