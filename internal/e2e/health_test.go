package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func countInputs(phone *sim.Phone, kind string) int {
	return len(slices.DeleteFunc(phone.Record(), func(input sim.Input) bool { return input.Kind != kind }))
}

func (f *fleet) awaitHold(id, words string) {
	f.t.Helper()
	eventually(f.t, id+" to be held for "+words, func() bool {
		return strings.Contains(must(f.api.Devices(f.t.Context(), "id="+id))(f.t)[0].Reason, words)
	})
}

// troubles returns what the doctor does not find in order, a line each.
func (f *fleet) troubles(code int) (lines []string) {
	f.t.Helper()
	for _, finding := range decode[wire.Diagnosis](f.ctl("doctor", "--json").wantExit(code)).Findings {
		if finding.Severity != wire.Fine {
			lines = append(lines, fmt.Sprintf("%s %s %s: %s", finding.Severity, finding.Part, finding.Name, finding.Message))
		}
	}
	return lines
}

func TestLimitsLetATaskFinishAndAProbeEndsOnlyItsOwnHold(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_PROBE_INTERVAL=200ms", "FLEET_HEARTBEAT=1s")
	phone := phones[0]
	well := phone.Handset().Vitals()
	first, release := holdTap(t, phone, "Battery", func() string { return f.submit(batteryGoal) })
	f.ctl("health").wantExit(0) // in the middle of an action
	hot := well
	hot.Celsius = 51
	phone.Handset().SetVitals(hot)
	f.awaitHold("sim-01", "51.0 °C")
	release()
	f.end(first, 0)

	second := f.submit(batteryGoal)
	f.awaitReason(second, "heat probe")
	f.ctl("device", "enable", "sim-01").wantExit(5)
	phone.Handset().SetVitals(handset.Vitals{Battery: 4, Celsius: 30, StorageTotal: well.StorageTotal, StorageFree: well.StorageFree})
	f.awaitHold("sim-01", "battery is at 4%")
	phone.Handset().SetVitals(handset.Vitals{Battery: 80, Celsius: 30, StorageTotal: well.StorageTotal, StorageFree: 100e6})
	f.awaitHold("sim-01", "needs 500 MB")
	wantContains(t, strings.Join(f.troubles(5), "\n"), "problem phone sim-01", "remove apps or files")

	f.ctl("device", "quarantine", "--on", "id=sim-0*", "--reason", "swollen").wantExit(0)
	phone.Handset().SetVitals(well)
	eventually(t, "the probe to let go", func() bool { return len(f.awaitPhone("sim-01", devicepool.Quarantined).Holds) == 1 })
	f.awaitReason(second, "swollen")
	wantTaps(t, phone, "Battery", 1)
	f.ctl("device", "enable", "sim-01").wantExit(0)
	f.end(second, 0)
	if troubles := f.troubles(0); troubles != nil {
		t.Errorf("the doctor finds %q in a well fleet", troubles)
	}
}

func TestRebootWaitsForTheTaskAndOutlastsACrash(t *testing.T) {
	t.Parallel()
	f, phones := startBoth(t, newMachine(t))
	f.ctl("device", "reboot").wantRefusal(2, "by id or with --on")
	running, release := holdTap(t, phones[0], "Battery", func() string { return f.submit("--platform", "android", batteryGoal) })
	f.ctl("device", "reboot", "sim-01").wantExit(0)
	f.fleetd.kill()
	release()
	f.restart()
	f.end(running, 0)
	eventually(t, "the reboot", func() bool { return countInputs(phones[0], handset.KindReboot) > 0 })
	f.awaitPhone("sim-01", devicepool.Ready)
	if record := phones[0].Record(); countInputs(phones[0], handset.KindReboot) != 1 || record[len(record)-1].Kind != handset.KindReboot {
		t.Errorf("want one reboot, after the task: %+v", record)
	}

	f.ctl("device", "drain", "sim-01").wantExit(0)
	back := decode[[]devicepool.Phone](f.ctl("device", "reboot", "--on", "id=*", "--wait", "--json").wantExit(0))
	for i, phone := range phones {
		if got := countInputs(phone, handset.KindReboot); got != 2-i {
			t.Errorf("%s was restarted %d times, want %d: %+v", phone.Serial(), got, 2-i, back)
		}
	}
	wantContains(t, f.awaitPhone("sim-01", devicepool.Draining).Reason, "drained by admin")
	phones[0].Unplug()
	f.awaitPhone("sim-01", devicepool.Offline)
	f.ctl("device", "reboot", "--on", "id=*").wantRefusal(2, "sim-01 is offline")
}

func TestLadderRebootsAPhoneWhoseScreenStaysUnreadable(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_GRACE=1s", "FLEET_RECOVERY_DELAY=100ms", "FLEET_REBOOTS_PER_HOUR=1")
	phone := phones[0]
	stage(t, phone, "automation-taken")
	booted := phone.Handset().BootID()
	phone.Handset().OnChange(func() {
		if phone.Handset().BootID() != booted && phone.Handset().Staged("automation-taken") {
			phone.Clear("automation-taken")
		}
	})
	for range 2 {
		wantFailure(t, f.finish(5, batteryGoal), task.DeviceUnavailable, "UiAutomation")
	}
	if f.finish(0, batteryGoal); countInputs(phone, handset.KindReboot) != 1 {
		t.Errorf("want one reboot: %+v", phone.Record())
	}
	_, metrics := get(t.Context(), t, f.at.URL+"/metrics", f.token())
	wantContains(t, metrics, `step="reconnect"} 1`, `step="reboot"} 1`)
}

func TestPINOpensAPhoneAndAWrongOneIsTypedOnce(t *testing.T) {
	t.Parallel()
	const pin = "73914682"
	f, phones := startDev(t, 2)
	phones[0].Handset().SetLock(handset.PINLock, "11110000")
	phones[1].Handset().SetLock(handset.PINLock, pin)
	setSecret := func(name, value string) {
		f.stdin = strings.NewReader(value)
		f.ctl("secret", "set", name).wantExit(0)
		f.stdin = nil
	}
	setSecret("UNLOCK_PIN", pin)

	ended := f.finish(0, batteryGoal)
	if ended.Device != "sim-02" || phones[1].State().Page != "Battery" {
		t.Errorf("the task ended on %s, and sim-02 shows %+v", ended.Device, phones[1].State())
	}
	f.awaitPhone("sim-02", devicepool.Ready)
	f.fleetd.kill()
	printed := f.fleetd.String()
	f.restart()
	waiting := f.submit("--device", "sim-01", batteryGoal)
	f.awaitReason(waiting, "the PIN in UNLOCK_PIN has not opened it")
	if typed := countInputs(phones[0], handset.KindText); typed != 1 {
		t.Errorf("the wrong PIN was typed %d times: %+v", typed, phones[0].Record())
	}

	f.ctl("device", "label", "sim-01", "unlock=UNLOCK_PIN_LAB").wantExit(0)
	wantContains(t, strings.Join(f.troubles(5), "\n"), "fleetctl secret set UNLOCK_PIN_LAB")
	setSecret("UNLOCK_PIN_LAB", "11110000")
	f.ctl("device", "enable", "sim-01").wantExit(0)
	f.end(waiting, 0)

	printed += f.ctl("events", "--json", ended.ID).wantExit(0).String() + f.ctl("devices", "--json").wantExit(0).String()
	if err := filepath.WalkDir(f.dataDir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path) // a folder, or a file that has just gone
		printed += string(content)
		return nil
	}); err != nil || strings.Contains(printed, pin) || !strings.Contains(printed, "Wake the screen") {
		t.Errorf("want the wake, and not the PIN, in what was printed and stored (%v)", err)
	}
}

func TestHostDrainsAndStopsGracefully(t *testing.T) {
	t.Parallel()
	rack := startRack(t, sim.Options{Android: 2})
	phone := rack.Phones()[0]
	f := newMachine(t).startFleet("serve")
	wantContains(t, strings.Join(f.troubles(5), "\n"), "no host has joined")
	wantContains(t, f.ctl("health", "--host").wantExit(1).String(), "no fleethost runs")
	host := f.startHost("rack-1", rack, "--drain-timeout", "10m")
	eventually(t, "the host's check", func() bool { return f.ctl("health", "--host").command.ProcessState.Success() })
	f.ctl("host", "drain", "rack-9").wantRefusal(2, "no host has that name")

	first, release := holdTap(t, phone, "Battery", func() string { return f.submit("--device", "sim-01", batteryGoal) })
	draining := f.start("fleetctl", "host", "drain", "rack-1", "--wait", "--reason", "kernel update")
	f.awaitHold("sim-02", "its host is drained by admin: kernel update")
	release()
	if draining.wantExit(0); f.awaitPhone("sim-01", devicepool.Draining).Busy {
		t.Error("drain --wait returned before the phone was idle")
	}
	f.end(first, 0)
	wantContains(t, f.ctl("host", "list").wantExit(0).String(), "online, drained")

	second, release := holdTap(t, phone, "Battery", func() string {
		id := f.submit("--device", "sim-01", batteryGoal)
		f.awaitReason(id, "fleetctl host enable rack-1")
		_ = phone.Handset().Reboot(t.Context()) // to leave the page
		f.ctl("host", "enable", "rack-1").wantExit(0)
		return id
	})
	host.signal(syscall.SIGTERM)
	f.awaitHold("sim-02", "it is stopping")
	third := f.submit(batteryGoal)
	release()
	host.wantExit(0)
	f.end(second, 0)
	if status := f.task(third).Status; status != task.Queued || len(rack.Phones()[1].Record()) > 0 {
		t.Errorf("the stopping host took a new task, which is %s", status)
	}
	f.ctl("health", "--host", "--live").wantExit(1)

	f.ctl("health", "--live").wantExit(0)
	f.fleetd.kill()
	f.ctl("health", "--live").wantExit(1)
	wantContains(t, strings.Join(f.troubles(5), "\n"), "problem server", "cannot reach fleetd")
}

func TestLostHostIsOneAlertAndOneFinding(t *testing.T) {
	t.Parallel()
	type delivery struct {
		Type, Scope, Host string
		Devices           []string
	}
	deliveries := make(chan delivery, 16)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var got delivery
		if r.URL.Path != "/hook" || json.NewDecoder(r.Body).Decode(&got) != nil {
			w.WriteHeader(http.StatusUnauthorized) // it plays a provider too
			return
		}
		deliveries <- got
	}))
	defer receiver.Close()
	wantDelivery := func(want string) {
		t.Helper()
		eventually(t, "the webhook", func() bool { return len(deliveries) > 0 })
		if got := fmt.Sprint(<-deliveries); got != want {
			t.Errorf("the webhook got %s, want %s", got, want)
		}
	}
	rack := startRack(t, sim.Options{Android: 4})
	stage(t, rack.Phones()[3], "unauthorized")
	f := newMachine(t, "FLEET_GRACE=4s", "FLEET_HEARTBEAT=1s", "FLEET_WEBHOOK_URL="+receiver.URL+"/hook", "FLEET_WEBHOOK_SECRET=0123456789abcdef0123456789abcdef",
		"LLM_BASE_URL="+receiver.URL+"/v1", "LLM_MODEL=any", "LLM_API_KEY=wrong").startFleet("serve")
	f.write(".android/adbkey", "a key")
	host := f.startHost("rack-1", rack)
	troubles := f.troubles(5)
	if len(troubles) != 2 {
		t.Fatalf("want the adb key and the provider: %q", troubles)
	}
	wantContains(t, troubles[0], "adb_key rack-1", "sim-04", "restore the earlier key", ".android")
	wantContains(t, troubles[1], "provider openai", "LLM_API_KEY")

	host.kill()
	wantDelivery("{alert.raised host rack-1 [sim-01 sim-02 sim-03]}")
	_, metrics := get(t.Context(), t, f.at.URL+"/metrics", f.token())
	wantContains(t, metrics, `phonefleet_alerts_open{host="rack-1",hub="",scope="host"} 1`, `phonefleet_alerts_total{scope="host"} 1`, `phonefleet_host_up{host="rack-1"} 0`)
	if found := strings.Join(f.troubles(5), "\n"); strings.Count(found, "problem host rack-1") != 1 || strings.Contains(found, "sim-0") {
		t.Errorf("want one line for the host, and none for its phones: %s", found)
	}
	f.startHost("rack-1", rack)
	wantDelivery("{alert.ended host rack-1 [sim-01 sim-02 sim-03]}")
}
