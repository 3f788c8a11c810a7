package e2e

import (
	"testing"

	"github.com/phonefleet/phonefleet/internal/eval"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/hdctest"
)

func TestTheLocalProviderOnTheShippedSet(t *testing.T) {
	rack := startRack(t, sim.Options{Android: 1, Harmony: 1, ControlListen: "127.0.0.1:0"})
	servers := []string{"--adb-server", rack.ADBServer(), "--hdc-server", rack.HDCServer(), "--hdc-path", hdctest.CLI(t)}
	f := newMachine(t).startFleet(append([]string{"dev"}, servers...)...)
	for _, phone := range rack.Phones() {
		eventually(t, phone.Serial(), func() bool {
			return len(must(f.api.Devices(t.Context(), "serial="+phone.Serial(), "state=ready"))(t)) == 1
		})
	}

	// The machine has no adb on its PATH, so the case that needs an Android shell does not run.
	ran := f.start("fleetctl", append([]string{"eval", "--json", "--sim-control", rack.Control(), "--min-success", "80%"}, servers...)...)
	<-ran.done // a hundred tasks can outlast the usual patience on a busy machine, and each has a timeout
	score := decode[eval.Report](ran.wantExit(0)).Scores[0]
	if score.FalseSuccess > 0 || score.SuccessRate < 0.8 || score.Feasible < 60 || score.Refused != 20 {
		t.Errorf("got %+v: %s", score, ran)
	}
	t.Logf("%+v", score)

	// With no way to check the phones nothing runs, and that is not green.
	wantContains(t, f.ctl("eval").wantExit(5).stderr.String(), "no case could run")
	untrue := f.write("untrue.yaml", "- {name: untrue, goal: Open Settings, check: {state: page, is: Battery}}")
	wantContains(t, f.ctl("eval", untrue, "--sim-control", rack.Control()).wantExit(1).stdout.String(), "false_success", `page is "Settings"`)
	tooHard := f.write("hard.yaml", "- {name: hard, goal: Open the Calculator app, check: {state: page, is: Calculator}}")
	wantContains(t, f.ctl("eval", tooHard, "--sim-control", rack.Control(), "--min-success", "0.5").wantExit(1).stderr.String(), "--min-success")
	f.ctl("eval", "--provider", "local", "--provider", "nobody").wantRefusal(2, "nobody")
}
