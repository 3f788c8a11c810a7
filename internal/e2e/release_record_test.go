package e2e

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	temporal "go.temporal.io/sdk/client"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

var releaseName = flag.String("release", "", "record the fixtures of the release with this `VERSION`")

// A recorder takes a fleet down each path of its workflows.
type recorder struct {
	*fleet
	phones   []*sim.Phone
	temporal temporal.Client
	// workflows are ids, by the name of their history's file.
	workflows map[string]string
	release
}

// TestRecordRelease writes the fixtures of TestWhatEachReleaseStoredStillOpens, and the histories that package workflows replays.
func TestRecordRelease(t *testing.T) {
	if *releaseName == "" {
		t.Skip("it writes fixtures, and only with -release VERSION")
	}
	rack, there := startRack(t, sim.Options{Android: 2}), newMachine(t)
	f := newMachine(t, "FLEET_GRACE=5s").startFleet("serve")
	f.atHome = true
	host := there.start("fleethost", "--adb-server", rack.ADBServer(), "--join", f.invite(), "--host-name", "rack-1").awaitReady()
	r := &recorder{fleet: f, phones: rack.Phones(), temporal: f.backends().Temporal, workflows: map[string]string{}}
	r.Token, r.Shown = f.createToken("ci", access.Submitter), map[string]string{}
	f.setSecret("SHOP_PASSWORD", apps.ShopPassword).wantExit(0)
	f.pushBuild("shop", handset.Package{Version: 2})
	r.recordGoals()
	r.recordFlows()
	r.recordLeases()
	r.recordRuns()
	r.recordClocks()
	r.recordLosses()
	for _, args := range []string{"build list", "flow list", "flow recordings", "schedule list", "secret list", "token list"} {
		r.show(args)
	}
	r.leaveOpen()
	histories := r.histories()
	backup := filepath.Join(f.home, "backup.gz")
	f.run("fleetd", "backup", "--with-keys", backup).wantExit(0)
	host.kill()
	f.fleetd.signal(syscall.SIGTERM)
	f.fleetd.wantExit(0)

	files := fstest.MapFS{"release.json": {Data: must(json.MarshalIndent(r.release, "", " "))(t)}, "backup.gz": {Data: must(os.ReadFile(backup))(t)}}
	r.collect(files, "server", f.dataDir)
	// Temporal notes its database's path. SQLite does not mind other bytes of the same length.
	database, temporary := files["server/temporal.db"], filepath.Dir(f.home)
	database.Data = bytes.ReplaceAll(database.Data, []byte(temporary), []byte("/"+strings.Repeat("x", len(temporary)-1)))
	r.collect(files, "host/joined", filepath.Join(there.dataDir, "joined"))
	var fixture bytes.Buffer
	archive, folder := zip.NewWriter(&fixture), filepath.Join("../../workflows/testdata", *releaseName)
	r.wantNoPaths(files)
	r.wantNoPaths(histories)
	if err := errors.Join(archive.AddFS(files), archive.Close(), os.RemoveAll(folder), os.CopyFS(folder, histories), os.MkdirAll(releasesDir, 0o755),
		os.WriteFile(filepath.Join(releasesDir, *releaseName+".zip"), fixture.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func (r *recorder) show(args string) {
	r.t.Helper()
	r.Shown[args] = r.ctl(append(strings.Fields(args), "--json")...).wantExit(0).stdout.String()
}

// keep waits for a task, and notes its history and what users read of it.
func (r *recorder) keep(name string, code int, id string) {
	r.t.Helper()
	r.workflows[name] = r.end(id, code).WorkflowID
	r.show("get " + id)
	r.show("events " + id)
}

func (r *recorder) onFirst(args ...string) string {
	r.t.Helper()
	return r.submit(append(args, "--device", r.phones[0].Serial())...)
}

func (r *recorder) recordGoals() {
	t, phone := r.t.(*testing.T), r.phones[0]
	r.Evidenced = r.onFirst("--replay", "repair", batteryGoal)
	r.keep("goal-learned", 0, r.Evidenced)
	r.keep("goal-replayed", 0, r.onFirst("--replay", "only", batteryGoal))
	paying := r.onFirst(r.payTask())
	r.awaitQuestion(paying, "")
	r.ctl("approve", paying).wantExit(0)
	r.keep("goal-approved", 0, paying)

	add := r.write("add.yaml", shopApp+"replay: repair\ngoal: Open Blue mug and add it to the basket")
	loadShop(t, phone, handset.Data{Account: "qa"})
	r.end(r.onFirst(add), 0)
	stage(t, phone, "shop-renamed")
	loadShop(t, phone, handset.Data{Account: "qa"})
	r.keep("goal-repaired", 0, r.onFirst(add))
	phone.Clear("shop-renamed")
	installTests(t, phone)
	r.keep("instrumentation", 0, r.submitSpec(testsOn(phone, "Cart")))
}

func (r *recorder) recordFlows() {
	phone, signIn := r.phones[0], flowOf(basketFlow[:6]...)
	r.ctl("flow", "save", "sign-in", r.write("sign-in.json", signIn.Source)).wantExit(0)
	fixture := task.Fixture{Reset: task.ResetClearData, Setup: flowOf(basketFlow[:5]...), Teardown: flowOf(`ACTION_CLICK {"target": "7,5"}`)}
	r.keep("flow-set-up-and-torn-down", 0, r.submitInShop(phone, task.Spec{Flow: flowOf(basketFlow[5:]...), Install: []task.Package{{Build: "shop"}}, Fixture: fixture}))

	denied := r.submitInShop(phone, task.Spec{Flow: flowOf(append(basketFlow[5:len(basketFlow):len(basketFlow)], tapNode("Pay"))...), Fixture: fixture})
	r.awaitQuestion(denied, "")
	r.ctl("deny", denied).wantExit(0)
	r.keep("flow-denied", 1, denied)

	waiting := r.submitInShop(phone, task.Spec{Flow: flowOf(`ACTION_DELAY {"millis": 600000}`), Fixture: fixture})
	r.awaitHistory(waiting, "The flow waits")
	r.ctl("cancel", waiting).wantExit(0)
	r.keep("flow-cancelled-while-waiting", 6, waiting)
	fixture.Setup = flowOf(`ACTION_ASSERT_SCREEN {"text": "No such words", "timeout_ms": 1}`)
	r.keep("flow-set-up-failed", 1, r.submitInShop(phone, task.Spec{Flow: signIn, Fixture: fixture}))
	r.keep("flow-with-a-goal", 0, r.onFirst(r.chain("goal", `ACTION_RUN_GOAL {"goal": "`+batteryGoal+`"}`)))
}

func (r *recorder) recordLeases() {
	t, ctx := r.t, r.t.Context()
	take := func(lasting time.Duration) string {
		id := must(r.api.TakeLease(ctx, wire.LeaseRequest{Device: r.phones[0].Serial(), For: task.Duration(lasting)}))(t).ID
		eventually(t, "the lease", func() bool { return must(r.api.Lease(ctx, id, time.Second))(t).State != wire.LeaseQueued })
		return id
	}
	r.keep("lease-expired", 0, take(2*time.Second))
	released := take(time.Hour)
	must(r.api.ExtendLease(ctx, released, 2*time.Hour))(t)
	must(r.api.ReleaseLease(ctx, released))(t)
	r.keep("lease-released", 0, released)
	r.keep("failed-and-held", 1, r.onFirst("--hold-on-failure", "2s", r.chain("fails", `ACTION_ASSERT_SCREEN {"text": "No such words", "timeout_ms": 1}`)))
}

func (r *recorder) recordRuns() {
	passed := r.endRun(r.startRun(tapSuite("nightly", 7, 8)), task.Succeeded).ID
	r.show("get " + passed)
	r.show("history nightly")
	failing := tapSuite("failing", 7)
	failing.Flows["flows/tap.json"] = *flowOf(`ACTION_ASSERT_SCREEN {"text": "No such words ${x}", "timeout_ms": 1}`)
	r.workflows["run-passed"], r.workflows["run-failed"] = passed, r.endRun(r.startRun(failing), task.Failed).ID

	endless := tapSuite("endless", 7)
	endless.Flows["flows/tap.json"] = *flowOf(`ACTION_DELAY {"millis": 600000}`)
	cancelled := r.startRun(endless)
	r.awaitHistory(cancelled, "Start attempts")
	if err := r.temporal.CancelWorkflow(r.t.Context(), cancelled, ""); err != nil {
		r.t.Fatal(err)
	}
	r.workflows["run-cancelled"] = r.endRun(cancelled, task.Cancelled).ID
}

// recordClocks leaves a schedule that next fires on a leap day, so that an old fixture has few firings to make up.
func (r *recorder) recordClocks() {
	r.enable("tick", setting(`{"type": "timer", "interval_ms": 2000}`, "tock"))
	r.workflows["timer"] = r.awaitWorkflow(task.TimerWorkflow, task.FireActivity)
	r.ctl("flow", "disable", "tick").wantExit(0)
	r.chain("slow", `ACTION_DELAY {"millis": 5000}`)
	r.ctl("schedule", "create", "nightly", r.write("slow.yaml", "name: slow\nstrict: false\ncases: [{name: wait, flow: slow.json}]"), "--cron", "@every 2s").wantExit(0)
	r.workflows["firing"] = r.awaitWorkflow(task.FiringWorkflow, "run-")
	r.workflows["firing-missed"] = r.awaitWorkflow(task.FiringWorkflow, task.ReportMissActivity)
	r.ctl("schedule", "update", "nightly", "--cron", "0 2 29 2 *").wantExit(0)
	r.endRun(r.schedule().LastRun.ID, task.Succeeded)
}

func (r *recorder) recordLosses() {
	lost := r.submit("--device", r.phones[1].Serial(), "--queue-timeout", "10s", r.chain("wait", `ACTION_DELAY {"millis": 600000}`))
	r.awaitHistory(lost, "The flow waits")
	r.phones[1].Unplug()
	r.keep("phone-lost-and-queue-timeout", 5, lost)
}

func (r *recorder) leaveOpen() {
	loadShop(r.t.(*testing.T), r.phones[0], handset.Data{})
	asking := r.onFirst(r.payTask())
	r.awaitQuestion(asking, "")
	queued := r.onFirst(batteryGoal)
	r.awaitHistory(queued, "Queue timeout")
	r.Open, r.workflows["open-asking"], r.workflows["open-queued"] = []string{queued, asking}, asking, queued
}

func (r *recorder) historyOf(id string) *history.History {
	found := &history.History{}
	for events := r.temporal.GetWorkflowHistory(r.t.Context(), id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		found.Events = append(found.Events, must(events.Next())(r.t))
	}
	return found
}

func (r *recorder) historyHolds(id, words string) bool {
	return bytes.Contains(must(r.historyOf(id).Marshal())(r.t), []byte(words))
}

func (r *recorder) awaitHistory(id, words string) {
	r.t.Helper()
	eventually(r.t, words+" in the history of "+id, func() bool { return r.historyHolds(id, words) })
}

// awaitWorkflow returns the earliest workflow of a type that has completed with some words in its history.
func (r *recorder) awaitWorkflow(kind, words string) (id string) {
	r.t.Helper()
	eventually(r.t, "a workflow "+kind+" with "+words, func() bool {
		query := &workflowservice.ListWorkflowExecutionsRequest{Query: `ExecutionStatus="Completed" AND WorkflowType="` + kind + `"`}
		for _, found := range must(r.temporal.ListWorkflow(r.t.Context(), query))(r.t).GetExecutions() {
			if listed := found.GetExecution().GetWorkflowId(); r.historyHolds(listed, words) {
				id = listed
			}
		}
		return id != ""
	})
	return id
}

func (r *recorder) histories() fstest.MapFS {
	files := fstest.MapFS{}
	for name, id := range r.workflows {
		found := r.historyOf(id)
		r.wantNoPaths(fstest.MapFS{name: {Data: must(found.Marshal())(r.t)}}) // in JSON, payloads are base64
		var file bytes.Buffer
		zipped := gzip.NewWriter(&file)
		must(zipped.Write(must(temporalproto.CustomJSONMarshalOptions{}.Marshal(found))(r.t)))(r.t)
		if err := zipped.Close(); err != nil {
			r.t.Fatal(err)
		}
		files[name+".json.gz"] = &fstest.MapFile{Data: file.Bytes()}
	}
	return files
}

// collect adds a directory's files, but for those that only say where a process ran.
func (r *recorder) collect(files fstest.MapFS, under, directory string) {
	if err := fs.WalkDir(os.DirFS(directory), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && name != "server.json" && name != "fleetd.lock" {
			files[under+"/"+name] = &fstest.MapFile{Data: must(os.ReadFile(filepath.Join(directory, name)))(r.t), Mode: 0o600}
		}
		return err
	}); err != nil {
		r.t.Fatal(err)
	}
}

func (r *recorder) wantNoPaths(files fstest.MapFS) {
	_, source, _, _ := runtime.Caller(0)
	paths := []string{filepath.Dir(r.home), binDir, strings.TrimSuffix(filepath.Dir(source), "internal/e2e"), must(os.UserHomeDir())(r.t) + "/"}
	for name, file := range files {
		data := file.Data
		if unzipped, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data = must(io.ReadAll(unzipped))(r.t)
		}
		for _, path := range paths {
			if at := bytes.Index(data, []byte(path)); at >= 0 {
				r.t.Fatalf("%s holds a path of this machine: %q", name, data[max(0, at-100):min(len(data), at+100)])
			}
		}
	}
}
