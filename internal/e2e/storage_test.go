package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/backup"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func (f *fleet) storage() wire.Storage {
	f.t.Helper()
	return must(f.api.Storage(f.t.Context()))(f.t)
}

// restartWith adds flags, which override those that fleetd had.
func (f *fleet) restartWith(flags ...string) {
	f.t.Helper()
	f.fleetd.kill()
	f.args = append(f.args, flags...)
	f.restart()
}

func TestRetentionDeletesWhatHasEndedAndFreesItsKeys(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 2, "FLEET_RETENTION=0")
	work := func() (taskID, runID string) {
		suite := tapSuite("nightly", 7)
		suite.Cases[0].Task.Device = "sim-01"
		ran := f.endRun(must(f.api.SubmitRun(t.Context(), suite, "key"))(t).ID, task.Succeeded)
		return f.finish(0, "--idempotency-key", "key", "--device", "sim-01", f.chain("tap", `ACTION_CLICK {"target": "8,5"}`)).ID, ran.ID
	}
	open := f.submit("--device", "sim-02", f.payTask())
	f.awaitQuestion(open, "")
	ended, ran := work()
	f.pushBuild("shop", handset.Package{Version: 1})
	newest := f.pushBuild("shop", handset.Package{Version: 2})

	f.ctl("storage", "prune").wantRefusal(2, "older-than")
	f.ctl("storage", "prune", "--older-than", "30").wantRefusal(2, "90d")
	if pruned := decode[wire.Pruned](f.ctl("storage", "prune", "--older-than", "1d", "--json").wantExit(0)); pruned != (wire.Pruned{}) {
		t.Errorf("what is young was pruned: %+v", pruned)
	}
	f.restartWith("--retention", "1s")
	eventually(t, "the old build to go", func() bool { return len(must(f.api.Builds(t.Context(), "shop"))(t)) == 1 })
	f.ctl("get", ended).wantRefusal(2, "fleetctl storage")
	f.ctl("get", ran).wantRefusal(2, "retention")
	if left := must(f.api.List(t.Context(), wire.Filter{}))(t); len(left) != 1 || left[0].ID != open {
		t.Errorf("the tasks are %+v, want only the open one", left)
	}
	wantContains(t, f.ctl("build", "list").wantExit(0).String(), newest[:12])

	f.restartWith("--retention", "30d") // after a kill, NATS finds the earlier revisions of what was purged
	f.ctl("get", ended).wantRefusal(2, "fleetctl storage")
	f.ctl("get", ran).wantRefusal(2, "retention")
	if again, ranAgain := work(); again != ended || ranAgain != ran || len(tappedAt(phones[0])) != 4 {
		t.Errorf("the keys gave %s and %s, and the phone has the taps %v; want the same work done anew", again, ranAgain, tappedAt(phones[0]))
	}
	f.ctl("approve", open).wantExit(0)
	f.end(open, 0)
	wantPayments(t, phones[1], 1)
	f.ctl("build", "delete", "shop").wantExit(0)
	f.ctl("build", "delete", "shop").wantRefusal(2, "no build")
}

func TestAFullStoreRefusesNewWorkAndLosesNone(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_DISK_CAP_MB=20")
	push := func() *process {
		return f.ctl("build", "push", "big", f.write("big.apk", padded(t, sim.Package(extraID, "Big"))))
	}
	push().wantExit(0)
	before := f.storage().Parts["artifacts"]
	push().wantRefusal(5, "does not fit", "disk_cap_mb")
	if after := f.storage().Parts["artifacts"]; after != before {
		t.Errorf("the refused upload left %d bytes", after-before)
	}
	running := f.submit(f.payTask())
	f.awaitQuestion(running, "")
	queued := f.submit(batteryGoal)

	for setting, limits := range map[string][]string{
		"min_free_disk_mb": {"--disk-cap-mb=0", "--min-free-disk-mb=1000000000"}, "disk_cap_mb": {"--disk-cap-mb=10", "--min-free-disk-mb=0"},
	} {
		f.restartWith(limits...)
		f.ctl("submit", batteryGoal).wantRefusal(5, setting, "fleetctl storage prune")
		f.ctl("submit", f.write("suite.yaml", batterySuite)).wantRefusal(5, setting)
		wantContains(t, f.ctl("storage").wantExit(0).stdout.String(), setting, "artifacts")
	}
	f.restartWith("--disk-cap-mb=10", "--min-free-disk-mb=0")
	_, metrics := get(t.Context(), t, f.at.URL+"/metrics", f.token())
	wantContains(t, metrics, "phonefleet_storage_full 1")
	wantContains(t, f.ctl("doctor").wantExit(5).stdout.String(), "disk_cap_mb")
	f.ctl("approve", running).wantExit(0)
	f.end(running, 0)
	wantPayments(t, phones[0], 1)
	f.awaitPhone("sim-01", "ready")
	f.awaitReason(queued, "disk_cap_mb")

	f.ctl("build", "delete", "big").wantExit(0)
	f.ctl("storage", "prune", "--older-than", "1s").wantExit(0)
	f.end(queued, 0)
	f.submit(batteryGoal)
}

func TestARestoredFleetRepeatsNothingAndKeepsItsHosts(t *testing.T) {
	t.Parallel()
	f, rack, there := startTLS(t), startRack(t, sim.Options{Android: 1}), newMachine(t)
	phone, adb := rack.Phones()[0], "--adb-server="+rack.ADBServer()
	host := there.start("fleethost", adb, "--join", f.invite(), "--host-name", "rack-1").awaitReady()
	ci := f.holding(f.createToken("ci", access.Submitter))
	f.setSecret("SHOP_PASSWORD", apps.ShopPassword).wantExit(0)
	f.ctl("schedule", "create", "yearly", f.write("suite.yaml", batterySuite), "--cron", "0 2 29 2 *").wantExit(0)
	ended := f.finish(0, batteryGoal)
	paying := f.submit(f.payTask())
	f.awaitQuestion(paying, "")
	suite := f.startRun(tapSuite("nightly", 7, 8, 9, 10, 11, 12)) // more than it starts at once

	plain, keyed := filepath.Join(f.home, "plain.gz"), filepath.Join(f.home, "keyed.gz")
	ci.run("fleetd", "backup", plain).wantRefusal(2, "admin")
	f.run("fleetd", "backup", plain).wantExit(0)
	f.run("fleetd", "backup", plain).wantRefusal(2, "exists")
	f.run("fleetd", "restore", plain).wantRefusal(2, "in use")

	t.Log("the fleet goes on, and pays; its host restarts; its disk dies")
	f.ctl("approve", paying).wantExit(0)
	f.end(paying, 0)
	f.endRun(suite, task.Succeeded)
	host.kill()
	there.start("fleethost", adb).awaitReady()
	f.fleetd.signal(syscall.SIGTERM)
	f.fleetd.wantExit(0)
	f.run("fleetd", "backup", "--with-keys", keyed).wantExit(0)
	f.run("fleetd", "restore", plain).wantRefusal(2, "replaces nothing")
	keys := filepath.Join(f.home, "keys")
	if err := os.Rename(f.dataDir, keys); err != nil {
		t.Fatal(err)
	}
	inputs := len(phone.Record())

	f.run("fleetd", "restore", plain).wantRefusal(2, "--keys-dir", "--new-keys")
	f.run("fleetd", "restore", f.write("cut.gz", textOfFile(t, keyed)[:2000])).wantRefusal(2, "cut short")
	if _, err := os.Stat(f.dataDir); err == nil {
		t.Error("a refused restore made the directory")
	}
	other := filepath.Join(f.home, "other")
	f.run("fleetd", "restore", keyed, "--data-dir", other).wantExit(0)
	if textOfFile(t, other, "ca.key") != textOfFile(t, keys, "ca.key") || must(os.Stat(keyed))(t).Mode() != 0o600 {
		t.Error("a backup with keys does not bring them, or others may read it")
	}
	if done := decode[backup.Restored](f.run("fleetd", "restore", plain, "--keys-dir", keys, "--json").wantExit(0)); done.FailedTasks == 0 || done.CancelledRuns != 1 || done.Phones != 1 {
		t.Errorf("restored %+v", done)
	}
	f.restart()
	wantFailure(t, f.end(paying, 5), task.OutcomeUnknown, "RESTORED", "check what it did")
	f.ctl("approve", paying).wantExit(2)
	f.ctl("retry", paying).wantRefusal(2, "repeat an action")
	f.endRun(suite, task.Cancelled, "restore")
	f.awaitPhone(phone.Serial(), "ready")
	if wantPayments(t, phone, 1); len(phone.Record()) != inputs {
		t.Errorf("the restored fleet sent %+v", phone.Record()[inputs:])
	}

	if listed, _ := f.evidence(ended.ID); len(listed) == 0 || !f.end(ended.ID, 0).Verified {
		t.Errorf("the ended task lost its verdict, or its evidence: %v", listed)
	}
	eventually(t, "the schedule's timer", func() bool { return f.schedule().Next.Month() == time.February })
	loadShop(t, phone, handset.Data{})
	ci.finish(0, f.shopFlow("sign-in", flowOf(basketFlow[:6]...).Source))
	if account := phone.State().Account; account != "qa" {
		t.Errorf("with the restored secret, %q is signed in", account)
	}
}

func TestAHostOfAnotherProtocolStopsAndSaysWhatToUpgrade(t *testing.T) {
	t.Parallel()
	f, adb := newMachine(t).startFleet("serve"), "--adb-server="+startRack(t, sim.Options{Android: 1}).ADBServer()
	invitation := f.invite()
	for protocol, remedy := range map[int]string{wire.Protocol + 1: "upgrade fleetd first", wire.OldestProtocol - 1: "upgrade fleethost"} {
		other := speaking(t, f.at.URL, protocol)
		newMachine(t).run("fleethost", adb, "--server", other, "--join", invitation).wantRefusal(2, remedy)
		newMachine(t).run("fleethost", adb, "--server", other, "--join", f.token()).wantRefusal(2, remedy)
	}
	newMachine(t).start("fleethost", adb, "--join", invitation).awaitReady() // a refusal does not use the string up
}

// speaking returns the URL of a proxy through which this release's fleethost gives another protocol number.
func speaking(t *testing.T, server string, protocol int) string {
	own, other := strconv.Itoa(wire.Protocol), strconv.Itoa(protocol)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(must(url.Parse(server))(t))
		r.Out.URL.RawQuery = strings.Replace(r.Out.URL.RawQuery, "protocol="+own, "protocol="+other, 1)
		if r.In.Method == http.MethodPost {
			body := strings.Replace(string(must(io.ReadAll(r.In.Body))(t)), `"protocol":`+own, `"protocol":`+other, 1)
			r.Out.Body, r.Out.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
		}
	}})
	t.Cleanup(proxy.Close)
	return proxy.URL
}
