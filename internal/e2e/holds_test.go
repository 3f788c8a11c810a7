package e2e

import (
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestHoldsAndLabelsSteerWorkThroughACrash(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 2)
	f.ctl("device", "drain").wantRefusal(2, "by id or with --on")
	f.ctl("device", "drain", "--on", "model=Nokia*").wantRefusal(2, "no phone fits")
	f.ctl("device", "quarantine", "sim-01", "sim-99").wantRefusal(2, "sim-99")
	f.ctl("device", "label", "sim-01", "model=x").wantRefusal(2, "field")
	f.ctl("device", "label", "--from", f.write("bad.csv", "serial,pool\nsim-01,lost\nsim-99,lost\n")).wantRefusal(2, "sim-99")
	f.ctl("device", "label", "--from", f.write("rack.csv", "\ufeffSerial;Pool;Bought By\r\nsim-01;;Ana\r\n;;\r\nsim-02;nightly;Bo\r\n")).wantExit(0)
	f.ctl("device", "label", "--on", "pool=nightly", "bought_by-").wantExit(0)

	first, release := holdTap(t, phones[1], "Battery", func() string { return f.submit("--on", "pool=nightly", batteryGoal) })
	draining := f.start("fleetctl", "device", "drain", "--json", "--wait", "--on", "pool=nightly", "--reason", "new battery")
	wantContains(t, f.awaitPhone("sim-02", devicepool.Draining).Reason, "finishing "+first)
	second := f.submit("--on", "pool=nightly", batteryGoal)
	release()
	if drained := decode[[]devicepool.Phone](draining.wantExit(0)); drained[0].Busy {
		t.Errorf("drain --wait returned with %+v", drained)
	}
	f.end(first, 0)

	f.fleetd.kill()
	f.restart()
	f.awaitReason(second, "1 draining (sim-02: drained by admin: new battery; `fleetctl device enable sim-02`")
	for id, want := range map[string]string{"sim-01": "bought_by=Ana", "sim-02": "pool=nightly"} {
		if got := devicepool.Selector(must(f.api.Devices(t.Context(), "id="+id))(t)[0].Labels).String(); got != want {
			t.Errorf("%s has the labels %q, want %q", id, got, want)
		}
	}
	wantTaps(t, phones[1], "Battery", 1)
	f.ctl("device", "enable", "--on", "state=draining").wantExit(0)
	if ended := f.end(second, 0); ended.Device != "sim-02" || ended.Status != task.Succeeded {
		t.Errorf("the second task is %+v", ended)
	}
	wantContains(t, f.ctl("audit").wantExit(0).String(), "drain-devices", "sim-02: new battery", "label-devices")
}
