package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

func textOfFile(t *testing.T, path ...string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join(path...)))(t))
}

func TestExampleSuitePassesOnBothPlatforms(t *testing.T) {
	t.Parallel()
	m, rack := newMachine(t), startRack(t, sim.Options{Android: 2, Harmony: 2})
	ended := decode[run.Run](m.run("fleetd", "run", "--json", "--adb-server", rack.ADBServer(), "--hdc-server", rack.HDCServer(),
		"--junit", filepath.Join(m.home, "junit.xml"), "--report", filepath.Join(m.home, "report"), "../../examples/shop/suite.yaml").wantExit(0))
	if ended.Counts != (run.Counts{Total: 10, Passed: 10}) {
		t.Errorf("got %+v, want 10 passed", ended.Counts)
	}
	payments := 0
	for _, phone := range rack.Phones() {
		payments += len(slices.DeleteFunc(phone.Record(), func(input sim.Input) bool { return input.Kind != "tap" || input.Target != "Pay" }))
	}
	if payments != 2 {
		t.Errorf("Pay was tapped %d times, want once on each platform", payments)
	}
	wantContains(t, textOfFile(t, m.home, "junit.xml"), `name="search[teapot]"`)
	wantContains(t, textOfFile(t, m.home, "report", "index.html"), "wrong-password")
}

const mixedSuite = `name: mixed
blame_budget: 0
within: 100ms
screenshots: last
cases:
- {name: good, goal: Open Settings, tags: [smoke]}
- {name: bad, goal: Open Settings, expect: Nowhere}
`

func TestSuiteFromTheCommandLine(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 2)
	suite, junit := f.write("suite.yaml", mixedSuite), filepath.Join(f.home, "out", "junit.xml")

	f.ctl("submit", suite, "--junit", f.home).wantRefusal(2, "cannot be written")
	f.ctl("submit", suite, "--tag", "smoek").wantRefusal(2, "matches no case", "smoke")
	wantContains(t, f.ctl("submit", suite, "--each", "id", "--dry-run").wantExit(0).stdout.String(), "id="+phones[1].Serial(), "run 4 times", "Bottleneck")
	if runs := decode[[]run.Run](f.ctl("list", "--runs", "--json").wantExit(0)); len(runs) != 0 {
		t.Fatalf("%d runs were started by a refusal or a dry run", len(runs))
	}

	printed := f.ctl("submit", suite, "--device", phones[1].Serial(), "--max-steps", "9", "--junit", junit).wantExit(1).stdout.String()
	id, _, _ := strings.Cut(printed, "\n")
	wantContains(t, printed, "1 passed, 1 failed", "--max-steps=9 --case bad", "--rerun-failed "+id)
	wantContains(t, textOfFile(t, junit), "<failure")
	if touched := len(phones[0].Record()); touched > 0 {
		t.Errorf("the other phone got %d inputs", touched)
	}
	f.ctl("watch", id).wantExit(1)
	wantContains(t, f.ctl("history", "mixed").wantExit(0).stdout.String(), "100%", " 0%")
	if attempts := decode[[]task.Task](f.ctl("list", "--run", id, "--json").wantExit(0)); len(attempts) != 2 {
		t.Errorf("the run lists %d attempts, want 2", len(attempts))
	}

	f.ctl("submit", "--rerun-failed", id, "--retries", "1").wantRefusal(2, "give the suite's file too")
	f.write("suite.yaml", strings.Replace(mixedSuite, "Nowhere", "Battery", 1))
	if mended := decode[run.Run](f.ctl("submit", "--wait", "--json", "--rerun-failed", id, suite).wantExit(0)); len(mended.Cases) != 1 || mended.Cases[0].Name != "bad" {
		t.Errorf("the rerun had %+v, want only the case that failed", mended.Cases)
	}

	if single := decode[task.Task](f.ctl("submit", "--json", "--junit", junit, "Open Settings").wantExit(0)); single.Status != task.Succeeded || single.Run != nil {
		t.Errorf("one goal with --junit gave %+v, want a plain task", single)
	}
	wantContains(t, textOfFile(t, junit), `name="Open Settings"`)
}

func TestInterruptedRunIsCancelledAndReported(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	junit := filepath.Join(f.home, "junit.xml")
	waiting := f.start("fleetctl", "submit", "--json", "--repeat", "2", "--junit", junit, eraseGoal)
	eventually(t, "the question", func() bool { return strings.Contains(waiting.stderr.String(), "fleetctl approve") })
	f.fleetd.kill()
	eventually(t, "the outage", func() bool { return strings.Contains(waiting.stderr.String(), "Lost the connection") })
	f.restart()
	waiting.signal(syscall.SIGTERM)
	if ended := decode[run.Run](waiting.wait().wantExit(130)); ended.Status != task.Cancelled {
		t.Errorf("the run is %s, want cancelled", ended.Status)
	}
	wantContains(t, textOfFile(t, junit), "<error")
	wantTaps(t, phones[0], eraseButton, 0)
}

func TestOneShotCancelsTheRunThatAnEarlierOneLeft(t *testing.T) {
	t.Parallel()
	m, rack := newMachine(t), startRack(t, sim.Options{Android: 1})
	phone, oneShot := rack.Phones()[0], []string{"run", "--adb-server", rack.ADBServer()}
	first, release := holdTap(t, phone, "Battery", func() *process { return m.start("fleetd", append(oneShot, "--repeat", "3", batteryGoal)...) })
	first.kill()
	release()
	id, _, _ := strings.Cut(first.stdout.String(), "\n")
	second := m.run("fleetd", append(oneShot, "--queue-timeout", "2m", "Open Clock")...).wantExit(0)
	wantContains(t, second.stderr.String(), fmt.Sprintf("Cancelling %s,", id))
	wantTaps(t, phone, "Battery", 1)
}
