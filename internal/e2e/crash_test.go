package e2e

import (
	"syscall"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A second tap on this switch would turn it off again, so the phone's state counts the taps too.
const (
	switchGoal  = "Turn on dark theme in Display settings"
	switchLabel = "Dark theme"
)

func wantSwitchedOnce(t *testing.T, ended task.Task, phone *sim.Phone) {
	t.Helper()
	wantTaps(t, phone, switchLabel, 1)
	if mode := phone.State().Settings["ui_night_mode"]; mode != "2" || !ended.Verified || ended.Attempt != 1 {
		t.Errorf("night mode is %q, verified %t, attempt %d; want 2, verified, in the first attempt", mode, ended.Verified, ended.Attempt)
	}
}

func TestKilledServerResumesOnNewPorts(t *testing.T) {
	t.Parallel()
	f := newMachine(t).startFleet("serve")
	rack := startRack(t, sim.Options{Android: 1})
	phone := rack.Phones()[0]
	f.startHost("rack", rack)

	waiting, release := holdTap(t, phone, switchLabel, func() *process { return f.start("fleetctl", "submit", "--wait", "--json", switchGoal) })
	queued := f.submit(batteryGoal)
	before := f.at
	f.fleetd.kill()
	release()
	f.restart()
	if f.at.Temporal == before.Temporal && f.at.NATS == before.NATS {
		t.Fatalf("fleetd came back on its old ports: %+v", before)
	}
	wantSwitchedOnce(t, decode[task.Task](waiting.wantExit(0)), phone)
	f.end(queued, 0)
	wantTaps(t, phone, "Battery", 1)
}

func TestKilledServerAndHostInOneProcess(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	id, _ := holdTap(t, phones[0], switchLabel, func() string { return f.submit(switchGoal) })
	f.fleetd.kill()
	f.restart()
	wantSwitchedOnce(t, f.end(id, 0), phones[0])
}

func TestKilledHostDoesNotTapAgain(t *testing.T) {
	t.Parallel()
	f := newMachine(t).startFleet("serve")
	rack := startRack(t, sim.Options{Android: 1})
	phone := rack.Phones()[0]
	host := f.startHost("rack", rack)
	f.run("fleethost", "--host-name", "rack", "--adb-server", rack.ADBServer()).wantRefusal(2, "another fleethost", "--host-name")

	id, _ := holdTap(t, phone, switchLabel, func() string { return f.submit(switchGoal) })
	host.kill()
	host = f.startHost("rack", rack)
	wantSwitchedOnce(t, f.end(id, 0), phone)

	id, _ = holdTap(t, phone, eraseButton, func() string { return f.submit("--allow", "destruction", eraseGoal) })
	host.kill()
	f.startHost("rack", rack)
	f.end(id, 0)
	wantTaps(t, phone, eraseButton, 1)
}

func TestUnansweredRiskyTapIsNotRepeated(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	phones[0].DropInput("tap", eraseButton)
	ended := f.finish(5, "--allow", "destruction", eraseGoal)
	wantFailure(t, ended, task.OutcomeUnknown, eraseButton, "not repeated")
	wantTaps(t, phones[0], eraseButton, 0)
	if ended.Failure.Recoverable {
		t.Error("an unknown outcome is marked as safe to run again")
	}
	f.ctl("retry", ended.ID).wantRefusal(2, "changed the phone")
}

func TestLostPhone(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 3, "FLEET_GRACE=1s")

	moved, _ := holdTap(t, phones[0], "Battery", func() string { return f.submit("--on", "id=sim-01,sim-02", batteryGoal) })
	phones[0].Unplug()
	if ended := f.end(moved, 0); ended.Device != "sim-02" || ended.Attempt != 2 || phones[1].State().Page != "Battery" {
		t.Errorf("the task ended on %s in attempt %d, and sim-02 shows %q", ended.Device, ended.Attempt, phones[1].State().Page)
	}

	f.awaitPhone("sim-02", devicepool.Ready)
	stopped, _ := holdTap(t, phones[2], eraseButton, func() string { return f.submit("--allow", "destruction", eraseGoal) })
	phones[2].Unplug()
	ended := f.end(stopped, 5)
	wantFailure(t, ended, task.DeviceUnavailable, eraseButton, "not restarted")
	wantTaps(t, phones[1], eraseRow, 0)
	if ended.Failure.Recoverable || len(ended.Warnings) == 0 {
		t.Errorf("recoverable %t with warnings %q; want a warning that the erase may have happened", ended.Failure.Recoverable, ended.Warnings)
	}
}

func TestPhoneWaitsForItsFrozenHostUntilForced(t *testing.T) {
	t.Parallel()
	f := newMachine(t, "FLEET_GRACE=1s", "FLEET_HEARTBEAT=500ms").startFleet("serve")
	rack := startRack(t, sim.Options{Android: 1})
	phone := rack.Phones()[0]
	frozen := f.startHost("first", rack)

	id, release := holdTap(t, phone, "Battery", func() string { return f.submit(batteryGoal) })
	frozen.signal(syscall.SIGSTOP)
	release()
	f.startHost("second", rack)
	wantFailure(t, f.end(id, 5), task.DeviceUnavailable, "host first has been silent")
	id = f.submit(switchGoal)
	f.awaitReason(id, "fleetctl device release sim-01")
	f.ctl("device", "release", "sim-01").wantExit(0)
	f.end(id, 0)
	if host := f.awaitPhone("sim-01", devicepool.Ready).Host; host != "second" {
		t.Errorf("the phone is on host %q", host)
	}

	frozen.signal(syscall.SIGCONT)
	f.finish(0, markedGoal("after"))
	wantTaps(t, phone, "Battery", 1)
}
