package sim_test

import (
	"errors"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/hdc"
)

func start(t *testing.T, options sim.Options) *sim.Rack {
	t.Helper()
	rack, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := rack.Close(); err != nil {
			t.Error(err)
		}
	})
	return rack
}

func askHDC(t *testing.T, rack *sim.Rack, key, command string) string {
	t.Helper()
	conn := hdc.Conn{Conn: dial(t, rack.HDCServer()).Conn}
	defer func() { _ = conn.Close() }()
	if err := errors.Join(conn.Greet(key), conn.Send([]byte(command))); err != nil {
		t.Fatal(err)
	}
	var output []byte
	for frame, err := conn.Receive(); err == nil; frame, err = conn.Receive() {
		output = append(output, frame...)
	}
	return string(output)
}

func askADB(t *testing.T, rack *sim.Rack, serial, command string) string {
	t.Helper()
	conn := dial(t, rack.ADBServer())
	defer func() { _ = conn.Close() }()
	return strings.TrimPrefix(conn.request("host:transport:"+serial, "exec:"+command).rest(), "OKAYOKAY")
}

func TestPhonesOfAPlatformDifferAndSaySo(t *testing.T) {
	rack := start(t, sim.Options{Android: 5, Harmony: 4})
	var seen []string
	for _, phone := range rack.Phones() {
		var answer string
		if phone.Platform() == handset.Android {
			answer = askADB(t, rack, phone.Serial(), "getprop ro.product.model; getprop ro.build.version.sdk; wm size")
		} else {
			answer = askHDC(t, rack, phone.Serial(),
				"shell param get const.product.name; param get const.ohos.apiversion; hidumper -s RenderService -a screen | grep render")
		}
		for fact := range strings.Lines(answer) {
			if slices.Contains(seen, fact) {
				t.Errorf("%s is not the first to answer %q", phone.Serial(), fact)
			}
			seen = append(seen, fact)
		}
	}
	if len(seen) != 27 || seen[0] != "Sim Phone\n" || rack.Phones()[5].Serial() != "sim-h01" {
		t.Errorf("answers %q", seen)
	}
}

func TestOptionsReachEveryPhone(t *testing.T) {
	const dump = "any bytes at all"
	rack := start(t, sim.Options{Android: 1, Harmony: 1, Language: "zh", Latency: "fast", Screen: []byte(dump)})
	for _, phone := range rack.Phones() {
		if phone.State().Page != "主屏幕" || phone.Handset().Spec().Latency.Dump == 0 {
			t.Errorf("%s is on %q, with latency %+v", phone.Serial(), phone.State().Page, phone.Handset().Spec().Latency)
		}
	}
	android := askADB(t, rack, "sim-01", "uiautomator dump /sdcard/d >/dev/null; cat /sdcard/d")
	harmony := askHDC(t, rack, "sim-h01", "shell uitest dumpLayout -p /data/local/tmp/d >/dev/null; cat /data/local/tmp/d")
	if android != dump || harmony != dump {
		t.Errorf("dumps %.80q and %.80q, want %q", android, harmony, dump)
	}
}

func TestUnpluggedHarmonyPhoneIsOffline(t *testing.T) {
	rack := start(t, sim.Options{Harmony: 1})
	rack.Phones()[0].Unplug()
	unplugged := askHDC(t, rack, "", "list targets -v")
	rack.Phones()[0].Plug()
	if plugged := askHDC(t, rack, "", "list targets -v"); !strings.Contains(unplugged, "\tOffline") || !strings.Contains(plugged, "\tConnected") {
		t.Errorf("listed as %q, then %q", unplugged, plugged)
	}
}

func TestOnlyThePlatformsFaultsCanBeStaged(t *testing.T) {
	rack := start(t, sim.Options{Android: 1, Harmony: 1})
	android, harmony := rack.Phones()[0], rack.Phones()[1]
	if err := android.Stage("hdc-too-old", 1); !errors.Is(err, sim.ErrUnknownFault) || harmony.Stage("hdc-too-old", -1) == nil {
		t.Errorf("a wrong fault or count was accepted: %v", err)
	}
	for phone, ask := range map[*sim.Phone]func() string{
		android: func() string { return askADB(t, rack, "sim-01", "echo hi") },
		harmony: func() string { return askHDC(t, rack, "sim-h01", "shell echo hi") },
	} {
		if err := phone.Stage("empty-reply", 0); err != nil {
			t.Fatal(err)
		}
		staged := ask() + ask()
		phone.Clear("empty-reply")
		if cleared := ask(); staged != "" || cleared != "hi\n" {
			t.Errorf("%s answered %q, then %q", phone.Serial(), staged, cleared)
		}
	}
}

func TestRestartedServersDropClientsAndKeepPhones(t *testing.T) {
	rack := start(t, sim.Options{Android: 1, Harmony: 1})
	askADB(t, rack, "sim-01", "echo kept > /data/local/tmp/f")
	askHDC(t, rack, "sim-h01", "shell echo kept > /data/local/tmp/f")
	tracker, greeted := dial(t, rack.ADBServer()).request("host:track-devices"), dial(t, rack.HDCServer())
	tracker.take(4)
	greeted.take(4)
	if err := errors.Join(rack.RestartADBServer(), rack.RestartHDCServer()); err != nil {
		t.Fatal(err)
	}
	tracker.rest()
	greeted.rest()
	if got := askADB(t, rack, "sim-01", "cat /data/local/tmp/f") + askHDC(t, rack, "sim-h01", "shell cat /data/local/tmp/f"); got != "kept\nkept\n" {
		t.Errorf("after the restarts: %q", got)
	}
	if err := errors.Join(rack.Close(), rack.RestartHDCServer()); !errors.Is(err, net.ErrClosed) {
		t.Errorf("restart of a closed rack: %v", err)
	}
}

func TestPackageInstallsOnBothPlatforms(t *testing.T) {
	rack := start(t, sim.Options{Android: 1, Harmony: 1})
	var octal strings.Builder
	for _, b := range sim.Package("com.example.extra", "Extra") {
		octal.Write([]byte{'\\', '0' + b>>6, '0' + b>>3&7, '0' + b&7})
	}
	write := "printf '" + octal.String() + "' > /data/local/tmp/"
	answers := askADB(t, rack, "sim-01", write+"x.apk; pm install /data/local/tmp/x.apk") +
		askHDC(t, rack, "sim-h01", "shell "+write+"x.hap; bm install -p /data/local/tmp/x.hap")
	for _, phone := range rack.Phones() {
		if !slices.Contains(phone.State().Installed, "com.example.extra") {
			t.Errorf("not on %s: %s", phone.Serial(), answers)
		}
	}
}

func TestUnusableOptionsAreRefused(t *testing.T) {
	for name, options := range map[string]sim.Options{
		"too many":     {Harmony: sim.MaxPhones + 1},
		"negative":     {Harmony: -1},
		"long key":     {Harmony: 1, SerialPrefix: strings.Repeat("x", 28)},
		"language":     {Language: "fr"},
		"latency":      {Latency: "slow"},
		"open hdc":     {HDCListen: ":0"},
		"open control": {ControlListen: "0.0.0.0:0"},
		"large screen": {Screen: make([]byte, handset.MaxRawDump+1)},
	} {
		if _, err := sim.Start(options); !errors.Is(err, sim.ErrBadOptions) {
			t.Errorf("%s: %v, want ErrBadOptions", name, err)
		}
	}
}
