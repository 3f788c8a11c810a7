package readings

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
)

// printing is a phone that answers some lines with a given text.
type printing struct {
	adapters.Device
	answers map[string]string
}

func (p printing) Shell(ctx context.Context, line string, _ time.Duration) (adapters.ShellResult, error) {
	if answer, given := p.answers[line]; given {
		return adapters.ShellResult{Stdout: answer}, nil
	}
	return flow.RunShell(ctx, p.Device, line)
}

func (p printing) Vitals(ctx context.Context) (adapters.Vitals, error) {
	return p.Device.(adapters.VitalsReader).Vitals(ctx)
}

type reportCase struct{ node, line, report, want string }

func check(t *testing.T, platform adapters.Platform, load func(string) string, cases []reportCase) {
	b := flowtest.On(t, platform, "", Types)
	phone := b.Device
	for _, c := range cases {
		b.Device = printing{phone, map[string]string{c.line: load(c.report)}}
		b.Nodes(c.node).Want(c.want)
	}
}

func TestTheReportsOfRealPhones(t *testing.T) {
	corpus := os.Getenv("FLEET_CORPUS")
	if corpus == "" {
		t.Skip("FLEET_CORPUS is not set, so the output of real phones is not checked")
	}
	load := func(name string) string {
		content, err := os.ReadFile(filepath.Join(corpus, name))
		if err != nil {
			t.Fatal(err)
		}
		return string(content)
	}
	check(t, adapters.Android, load, []reportCase{
		{battery.Name, "dumpsys battery", "android/battery/dock-field.txt", `{"battery_charging": false}`},
		{battery.Name, "dumpsys battery", "android/battery/old-phone.txt", `{"battery_charging": true}`},
		{storageInfo.Name, "df -k /data", "android/storage/df-data.txt", `{"storage_total": 25185042432, "storage_available": 8308531200, "storage_available_percent": 32}`},
	})
	check(t, adapters.HarmonyOS, load, []reportCase{
		{battery.Name, "hidumper -s BatteryService -a -i", "harmonyos/hidumper/battery.txt", `{"battery_charging": true}`},
		{deviceInfo.Name, "hidumper -s DisplayManagerService -a -a", "harmonyos/hidumper/display.txt", `{"device_screen_width": 1260, "device_screen_height": 2720, "device_density": 3.25}`},
		{screenState.Name, "hidumper -s PowerManagerService -a -s", "harmonyos/hidumper/power.txt", `{"screen_on": true}`},
	})
}

func TestLayoutsThatTheSimulatorDoesNotPrint(t *testing.T) {
	check(t, adapters.Android, func(report string) string { return report }, []reportCase{
		{battery.Name, "dumpsys battery", "Vendor state:\n  status: 2\nCurrent Battery Service state:\n  status: 3\nLast:\n  status: 2\n", `{"battery_charging": false}`},
		{storageInfo.Name, "df -k /data", "Filesystem  Size  Used  Free  Blksize\r\n/data  12.0G  9.0G  512.0M  4096\r\n", `{"storage_total": 12884901888, "storage_available": 536870912}`},
		{storageInfo.Name, "df -k /data", "Filesystem 1K-blocks Used Available Use% Mounted on\n/dev/block/a/long/name\n   2000 500 1000 25% /data\n", `{"storage_available_percent": 50}`},
		{location.Name, "dumpsys location", "  Last Known Locations:\n    gps: Location[gps 1,500000,-2,250000 acc=7 et=+1d0h0m1s]\n    network: Location[network 3.0,4.0 hAcc=900 et=+23h5m2s3ms]\n" +
			"  Last Known Locations Coarse Intervals:\n    gps: Location[gps 9.0,9.0 acc=2000 et=+2d0h]\n", `{"location_summary": "1.5,-2.25", "location_accuracy": 7.0}`},
		{location.Name, "dumpsys location", "Location Manager State:\n  last location=Location[fused 31****,121**** hAcc=40 et=+1m]\n", `{"location_success": false}`},
		{audioState.Name, "dumpsys audio", "  players:\n  ID:23 -- type:android.media.SoundPool -- u/pid:1/2 -- state:started -- attr:AudioAttributes: usage=USAGE_ALARM content=x\n" +
			"  mMainType=0x8\n  mBluetoothName=null\n01-02 10:00:00:000 [DeviceInfo: type:0x80 (bt_a2dp) name:Old]\n", `{"music_active": false, "headset_connected": false}`},
		{audioState.Name, "dumpsys audio", "  players:\n  Connected devices:\n    [DeviceInfo: type:0x80 (bt_a2dp) name:Buds]\n", `{"headset_connected": true}`},
		{sensor.Name, "dumpsys sensorservice", "0x00000005) ALS (x) | V | ver: 1 | type: android.sensor.light(5) | perm: n/a\nALS (x): last 1 events\n\t 1 (ts=1.5, wall=10:00:00.000) [value masked]\n", `{"sensor_success": false}`},
		{traffic.Name, "cat /proc/net/dev", "rmnet_ipa0: 70 1 0 0 0 0 0 0 70 1\nrmnet_data0:50 1 0 0 0 0 0 0 5 1\n  tun0: 40 1 0 0 0 0 0 0 4 1\n wlan0: 100 1 0 0 0 0 0 0 10 1\n", `{"traffic_rx": 150, "traffic_tx": 15}`},
	})
}
