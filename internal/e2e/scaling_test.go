package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/faultrun"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
)

// startPair runs two fleetd with the same keys, each on a machine of its own.
func startPair(t *testing.T, env ...string) (leader, follower *fleet) {
	t.Helper()
	m := newMachine(t)
	keys := filepath.Join(m.home, "keys")
	m.run("fleetd", "keys", keys).wantExit(0)
	start := func() *fleet {
		return newMachine(t, env...).startFleet("serve", "--tls", "--keys-dir", keys, "--listen", closedAddress(t))
	}
	leader, follower = start(), start()
	eventually(t, "the two to hear of each other", func() bool { return len(must(leader.api.Backends(t.Context()))(t).Servers) == 2 })
	return leader, follower
}

func (f *fleet) awaitLog(words string) {
	f.t.Helper()
	eventually(f.t, "fleetd to log "+words, func() bool { return strings.Contains(f.fleetd.stderr.String(), words) })
}

func TestTasksOutliveTheLeaderAndANATSNode(t *testing.T) {
	t.Parallel()
	temporal, nats := startTemporal(t), startNATS(t, 3)
	leader, follower := startPair(t, slices.Concat(temporal.env, nats.env)...)
	var phones []*sim.Phone
	for _, name := range []string{"left", "right"} {
		rack := startRack(t, sim.Options{Android: 2, SerialPrefix: name})
		newMachine(t).start("fleethost", "--join", leader.invite("--name", name), "--adb-server", rack.ADBServer()).awaitReady()
		phones = append(phones, rack.Phones()...)
	}
	if err := faultrun.SignIn(phones); err != nil {
		t.Fatal(err)
	}
	conn := nats.connect(t)
	js := must(jetstream.New(conn))(t)
	api := client.New(config.Config{Server: leader.at.URL + "," + follower.at.URL, Token: leader.token()})
	customer, done := faultrun.NewCustomer(func() *client.Client { return api }, faultrun.Orders(1, 16)), make(chan struct{})
	go func() {
		defer close(done)
		customer.Run(t.Context(), 8)
	}()

	eventually(t, "a quarter of the tasks to end", func() bool {
		ended, _ := customer.Progress()
		return ended >= 4
	})
	streams := js.ListStreams(t.Context())
	var journalsNode *process
	for stream := range streams.Info() {
		if stream.Config.Replicas != 3 || stream.Config.AllowDirect {
			t.Errorf("%s has %d replicas, and direct reads %t", stream.Config.Name, stream.Config.Replicas, stream.Config.AllowDirect)
		}
		if stream.Config.Name == "KV_journal" {
			journalsNode = nats.nodes[stream.Cluster.Leader]
		}
	}
	if journalsNode == nil {
		t.Fatalf("no node leads the journal: %v", streams.Err())
	}
	// Both die while a phone has taken a payment and not yet said so.
	paying := make(chan struct{}, len(phones))
	var releases []func()
	for _, phone := range phones {
		reached, release := phone.HoldReply("tap", "Pay")
		releases = append(releases, release)
		go func() {
			select {
			case <-reached:
				paying <- struct{}{}
			case <-t.Context().Done():
			}
		}()
	}
	await(t, "a payment", paying)
	leader.fleetd.kill()
	journalsNode.kill()
	for _, release := range releases {
		release()
	}

	await(t, "all tasks to end", done)
	eventually(t, "every phone to be free", func() bool {
		ready, _ := api.Devices(t.Context(), "state=ready")
		return len(ready) == len(phones)
	})
	report := faultrun.Judge(faultrun.History{Outcomes: customer.Outcomes(), Records: faultrun.RecordsOf(phones, must(api.Devices(t.Context()))(t))})
	if t.Log(report); len(report.Violations) > 0 || report.Succeeded != report.Tasks {
		t.Errorf("%d of %d succeeded, with the violations %v", report.Succeeded, report.Tasks, report.Violations)
		for _, outcome := range customer.Outcomes() {
			t.Log(outcome.Name, outcome.Task.Failure, outcome.Task.Warnings)
		}
	}
}

func TestFrozenLeaderIsReplacedAndThenFollows(t *testing.T) {
	t.Parallel()
	env := slices.Concat(startTemporal(t).env, startNATS(t, 1).env, []string{"FLEET_LEADER_LEASE=3s"})
	first, second := startPair(t, env...)
	rack, there := startRack(t, sim.Options{Android: 1}), newMachine(t)
	phone, adb := rack.Phones()[0], "--adb-server="+rack.ADBServer()
	host := there.start("fleethost", adb, "--join", first.invite("--name", "rack")).awaitReady()

	waiting, release := holdTap(t, phone, switchLabel, func() *process { return second.start("fleetctl", "submit", "--wait", "--json", switchGoal) })
	first.fleetd.signal(syscall.SIGSTOP)
	release()
	wantSwitchedOnce(t, decode[task.Task](waiting.wantExit(0)), phone)
	first.fleetd.signal(syscall.SIGCONT)
	first.awaitLog("another fleetd leads")
	first.finish(0, batteryGoal)

	second.fleetd.signal(syscall.SIGTERM)
	second.fleetd.wantExit(0)
	first.awaitPhone("sim-01", devicepool.Ready) // in its second term
	second.restart()
	first.fleetd.kill()
	host.kill()
	host = there.start("fleethost", adb).awaitReady() // though the fleetd that it joined is gone
	second.finish(0, markedGoal("after"))
	second.ctl("host", "revoke", "rack").wantExit(0)
	wantContains(t, host.wantExit(2).stderr.String(), "revoked")

	stranger := newMachine(t, env...)
	wantContains(t, stranger.run("fleetd", "serve", "--tls").wantExit(2).stderr.String(), "secrets.key", "admin.token", "--replace-keys")
	wantContains(t, stranger.run("fleetd", "serve", "--replace-keys").wantExit(2).stderr.String(), "still running")
	wantContains(t, stranger.run("fleetd", "serve", "--nats-credentials", stranger.write("wrong", "fleetd:wrong")).wantExit(2).stderr.String(), "nats_credentials")
	second.fleetd.signal(syscall.SIGTERM)
	second.fleetd.wantExit(0)
	stranger.startFleet("dev", "--sim", "1", "--replace-keys").finish(0, batteryGoal)
}

func TestExternalTemporalWithTheEmbeddedNATS(t *testing.T) {
	t.Parallel()
	temporal := startTemporal(t)
	f := newMachine(t, temporal.env...).startFleet("serve")
	rack := startRack(t, sim.Options{Android: 1})
	newMachine(t).start("fleethost", "--join", f.invite("--name", "rack"), "--adb-server", rack.ADBServer()).awaitReady()
	if _, err := os.Stat(filepath.Join(f.dataDir, "temporal.db")); err == nil {
		t.Error("fleetd has a Temporal of its own")
	}

	other := newMachine(t, temporal.env...)
	cert, key := other.certify("other")
	for words, args := range map[string][]string{
		"another fleet has used": {},
		"temporal_api_key_file":  {"--temporal-api-key-file", other.write("wrong", "wrong")},
		"temporal_ca":            {"--temporal-ca", cert},
		"temporal_cert":          {"--temporal-cert", cert, "--temporal-key", key},
	} {
		wantContains(t, other.run("fleetd", append([]string{"serve"}, args...)...).wantExit(2).stderr.String(), words)
	}
	other.run("fleetd", "run", "--sim", "1", batteryGoal).wantRefusal(2, "fleetctl submit")

	renewed := new(atomic.Int64)
	temporal.keys.Store("second-key", renewed)
	if err := os.WriteFile(temporal.keyFile, []byte("second-key"), 0o600); err != nil {
		t.Fatal(err)
	}
	// Only a task makes both fleetd and the host call.
	old, _ := temporal.keys.Load("first-key")
	round := 0
	eventually(t, "a task that needs only the renewed key", func() bool {
		before := old.(*atomic.Int64).Load()
		round++
		f.finish(0, markedGoal(fmt.Sprint("round", round)))
		return old.(*atomic.Int64).Load() == before && renewed.Load() > 0
	})
	wantSwitchedOnce(t, f.finish(0, switchGoal), rack.Phones()[0])
}
