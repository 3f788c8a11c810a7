package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

const batterySuite = "name: battery\ncases: [{name: look, goal: " + batteryGoal + "}]\n"

func (f *fleet) schedule() run.Schedule {
	f.t.Helper()
	return must(f.api.Schedules(f.t.Context()))(f.t)[0]
}

func (f *fleet) trigger(name string) task.Fired {
	f.t.Helper()
	return decode[task.Fired](f.ctl("schedule", "trigger", "--json", name).wantExit(0))
}

func TestAScheduleFiresWithNoClientOnTheNewestBuildAndReportsMisses(t *testing.T) {
	t.Parallel()
	var heard syncBuffer
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&heard, r.Body) }))
	defer hook.Close()
	f, phones := startDev(t, 1, "FLEET_WEBHOOK_URL="+hook.URL, "FLEET_WEBHOOK_SECRET=sixteen-characters")
	push := func(app string) {
		f.ctl("build", "push", "main", f.write(app+".apk", string(sim.Package(app, "Nightly")))).wantExit(0)
	}
	awaitInstalled := func(app string) {
		eventually(t, app+" on the phone", func() bool { return slices.Contains(phones[0].State().Installed, app) })
	}
	push("com.example.monday")
	f.ctl("schedule", "create", "nightly", f.write("suite.yaml", "install: [{build: main}]\n"+batterySuite), "--cron", "@every 2s").wantExit(0)
	f.write("suite.yaml", "the schedule has its own copy")
	awaitInstalled("com.example.monday")
	push("com.example.tuesday")
	awaitInstalled("com.example.tuesday")
	eventually(t, "a passed run at the webhook", func() bool {
		return strings.Contains(heard.String(), `"status":"succeeded"`) && strings.Contains(heard.String(), `"schedule":"nightly"`)
	})

	f.ctl("schedule", "update", "nightly", f.write("suite.yaml", "install: [{build: main, max_age: 1s}]\n"+batterySuite), "--overlap", "allow").wantExit(0)
	eventually(t, "a refusal for the build's age", func() bool { return strings.Contains(heard.String(), "max_age is 1s") })
	f.endRun(f.schedule().LastRun.ID, task.Succeeded)

	f.fleetd.signal(syscall.SIGTERM)
	f.fleetd.wantExit(0)
	stopped := time.Now()
	f.run("fleetd", "run", "--sim", "1", "--data-dir", f.dataDir, f.write("wait.json",
		`{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_DELAY", "params": {"ms": 5000}}}}`)).wantExit(0)
	dueMeanwhile := `"due":"` + time.Unix(stopped.Unix()/2*2+2, 0).UTC().Format(time.RFC3339)
	if strings.Contains(heard.String(), dueMeanwhile) {
		t.Error("the schedule fired under `fleetd run`")
	}
	f.restart()
	eventually(t, "word of a firing that fleetd was down for", func() bool { return strings.Contains(heard.String(), dueMeanwhile) })
	f.ctl("schedule", "pause", "nightly").wantExit(0)
	wantContains(t, f.ctl("schedule", "list").wantExit(0).String(), "paused", run.IDPrefix, "nightly missed", "max_age")
	f.ctl("schedule", "delete", "nightly").wantExit(0)
	eventually(t, "the timer to go", func() bool { return len(f.schedules()) == 0 })
}

func TestAScheduleChecksItsInputAndKeepsItsOverlapRule(t *testing.T) {
	t.Parallel()
	f, _ := startDev(t, 1)
	suite := f.write("suite.yaml", batterySuite)
	for cron, cause := range map[string]string{"0 2 * *": "4 fields", "61 2 * * *": "0-59", "0 2 30 2 *": "never comes", "TZ=UTC 0 2 * * *": "--timezone", " ": "empty"} {
		f.ctl("schedule", "create", "nightly", suite, "--cron", cron).wantRefusal(2, cause)
	}
	f.ctl("schedule", "create", "nightly", suite, "--cron", "0 2 * * *", "--timezone", "Mars/Base").wantRefusal(2, "Mars/Base")
	// February has no 30th, so only the Sundays fit.
	created := decode[run.Schedule](f.ctl("schedule", "create", "--json", "nightly", suite, "--cron", "0 2 30 2 7", "--timezone", "Asia/Shanghai").wantExit(0))
	if next := created.Next; next.Weekday() != time.Sunday || next.Month() != time.February || next.UTC().Hour() != 18 {
		t.Errorf("the next time is %s", next)
	}
	f.ctl("schedule", "create", "nightly", suite, "--cron", "@daily").wantRefusal(2, "exists")
	f.ctl("schedule", "update", "nightly", "--cron", "soon").wantRefusal(2, "soon")
	f.ctl("schedule", "update", "nightly", "--retries", "2").wantRefusal(2, "files too")
	f.ctl("schedule", "pause", "nightly").wantExit(0)
	if resumed := decode[run.Schedule](f.ctl("schedule", "resume", "--json", "nightly").wantExit(0)); !resumed.Next.Equal(created.Next) {
		t.Errorf("after refused updates and a pause, the schedule is %+v", resumed)
	}

	f.ctl("device", "drain", "sim-01").wantExit(0) // so that runs stay open
	first := f.trigger("nightly").Run
	f.ctl("schedule", "trigger", "nightly").wantRefusal(2, first, "skip")
	f.ctl("schedule", "update", "nightly", "--overlap", "cancel").wantExit(0)
	second := f.trigger("nightly").Run
	f.endRun(first, task.Cancelled, "schedule nightly")
	f.ctl("schedule", "update", "nightly", "--overlap", "queue").wantExit(0)
	if !f.trigger("nightly").Queued {
		t.Fatal("the third run was not queued")
	}
	f.fleetd.kill()
	f.restart()
	f.ctl("schedule", "trigger", "nightly").wantRefusal(2, "queued behind it")
	f.ctl("device", "enable", "sim-01").wantExit(0)
	ended := f.endRun(second, task.Succeeded)
	eventually(t, "the queued run", func() bool { now := f.schedule(); return now.LastRun.ID != second && !now.Queued })
	if third := f.endRun(f.schedule().LastRun.ID, task.Succeeded); third.CreatedAt.Before(ended.FinishedAt) {
		t.Errorf("the queued run began at %s, before the earlier one ended at %s", third.CreatedAt, ended.FinishedAt)
	}
}
