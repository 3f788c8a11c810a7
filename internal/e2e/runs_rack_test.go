package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// shopSuite writes a suite whose set-up signs in with a plain password. Its cases may use basket.json.
func (m *machine) shopSuite(rest string) string {
	m.chain("sign-in", basketFlow[:5]...)
	m.chain("basket", tapNode("Blue mug"), tapNode("id:add_to_basket"), `ACTION_ASSERT_SCREEN {"text": "Basket (1)", "timeout_ms": 200}`)
	return m.write("shop.yaml", "app: com.example.shop\nreset: clear_data\nsetup: sign-in.json\nscreenshots: last\nallow: [credentials]\n"+
		"inputs: {password: "+apps.ShopPassword+"}\n"+rest)
}

func basketCases(n int) (lines string) {
	for i := range n {
		lines += fmt.Sprintf("- {name: basket%d, flow: basket.json}\n", i)
	}
	return lines
}

func (f *fleet) awaitReadyPhones(phones int) {
	f.t.Helper()
	eventually(f.t, "the phones", func() bool { return len(must(f.api.Devices(f.t.Context(), "state=ready"))(f.t)) == phones })
}

func (f *fleet) finishRun(code int, args ...string) run.Run {
	f.t.Helper()
	return decode[run.Run](f.ctl(append([]string{"submit", "--wait", "--json"}, args...)...).wantExit(code))
}

// The parts share a fleet, and its first and last phone are of one model.
func TestRunsOnARack(t *testing.T) {
	t.Parallel()
	rack := startRack(t, sim.Options{Android: 6})
	f := newMachine(t, "FLEET_PARALLEL_INSTALLS=1", "FLEET_TRACE_URL=http://127.0.0.1:1/trace/{trace_id}").startFleet("dev", "--adb-server", rack.ADBServer())
	f.awaitReadyPhones(6)
	good, bad := rack.Phones()[0], rack.Phones()[5]

	t.Log("a host installs on no more phones at once than it is told to")
	installing, release := good.HoldReply("install", "")
	t.Cleanup(release)
	extra := f.writePackage("extra.apk", extraID)
	f.submit("--device", good.Serial(), "--install", extra, "Open Settings")
	await(t, "the first install", installing)
	second := f.submit("--device", bad.Serial(), "--install", extra, "Open Settings")
	f.awaitPhone(bad.Serial(), devicepool.Leased)
	single := f.finish(0, "--device", rack.Phones()[1].Serial(), "--report", filepath.Join(f.home, "single"), batteryGoal) // more work than an install
	if received(bad, "install") > 0 {
		t.Error("a second install began beside the first")
	}
	release()
	f.end(second, 0)
	wantContains(t, textOfFile(t, f.home, "single", "index.html"), f.at.UI+"/namespaces/", "/workflows/"+single.ID, "/trace/"+single.TraceID)

	t.Log("a run waits for an account and says so, outlives a detached client, and is read and cancelled by its id")
	f.ctl("resource", "add", "users", "qa1", "x=41").wantExit(0)
	const leases = "resources: {account: users}\nstrict: false\n"
	holding := f.write("hold.yaml", leases+"flow: "+f.chain("hold", `ACTION_CLICK {"target": "1,5"}`))
	holder, release := holdTap(t, good, "", func() string { return f.submit("--device", good.Serial(), holding) })
	accounts := f.write("accounts.yaml", leases+"flow: "+f.chain("account", `ACTION_CLICK {"target": "${account.x},5"}`)+"\ncases: [{name: a}, {name: b}, {name: c}]")
	waiting := f.start("fleetctl", "submit", "--wait", "--detach", accounts)
	eventually(t, "the run's id", func() bool { return strings.Contains(waiting.stdout.String(), "\n") })
	id, _, _ := strings.Cut(waiting.stdout.String(), "\n")
	eventually(t, "the run to name the pool", func() bool {
		return strings.Contains(must(f.api.Run(t.Context(), id))(t).Reason, "resource pool users")
	})
	waiting.signal(syscall.SIGINT)
	wantContains(t, waiting.wait().wantExit(130).stderr.String(), "fleetctl watch "+id)
	wantContains(t, f.ctl("get", id).wantExit(0).stdout.String(), "queued", holder, "3 not run")
	if attempts := must(f.api.List(t.Context(), wire.Filter{Run: id}))(t); len(attempts) != 1 {
		t.Errorf("%d attempts wait for one account", len(attempts))
	}
	unwanted := f.submit(accounts)
	f.ctl("cancel", unwanted).wantExit(0)
	f.ctl("watch", unwanted).wantExit(6)
	release()
	f.ctl("watch", id).wantExit(0)
	f.ctl("cancel", id).wantRefusal(2, "already succeeded")
	if taps := slices.DeleteFunc(tappedAt(rack.Phones()...), func(x int) bool { return x != 41 }); len(taps) != 3 {
		t.Errorf("the account was used %d times, want 3", len(taps))
	}

	t.Log("cases that signed in are retried on a sibling, and the phone that fails them is quarantined")
	stage(t, bad, "shop-broken")
	ended := f.finishRun(0, f.shopSuite("on: {model: Sim Phone}\nretries: 1\ncases:\n"+basketCases(24)), "--case", "basket*")
	for _, c := range ended.Cases {
		if onBad := c.Attempts[0].Device == bad.Serial(); onBad != (c.Verdict == run.Flaky) || onBad != (c.Blame == run.BlamePhone) {
			t.Errorf("got %+v", c)
		}
	}
	wantContains(t, f.awaitPhone(bad.Serial(), devicepool.Quarantined).Reason, ended.ID)
	wantContains(t, fmt.Sprint(ended.Warnings), "had sent credentials")
	junit := filepath.Join(f.home, "junit.xml")
	if again := decode[run.Run](f.ctl("report", "--json", "--junit", junit, ended.ID).wantExit(0)); again.Counts != ended.Counts {
		t.Errorf("the report counts %+v, and the run %+v", again.Counts, ended.Counts)
	}
	wantContains(t, textOfFile(t, junit), "<flakyFailure")

	t.Log("a case that paid is not retried, and doing it again is announced")
	f.chain("pay", append(slices.Clone(basketFlow[5:]), tapNode("Pay"), `ACTION_ASSERT_SCREEN {"text": "Refunded", "timeout_ms": 1}`)...)
	paying := f.shopSuite("on: {model: Sim Phone}\nretries: 2\ncases: [{name: pay, flow: pay.json, allow: [money]}]")
	ended = f.finishRun(1, paying)
	wantTaps(t, good, "Pay", 1)
	wantContains(t, ended.Cases[0].Reason, "not retried", "Pay", "(money)")
	wantContains(t, f.ctl("get", ended.ID).wantExit(0).stdout.String(), "repeats the outside effects of pay")
	wantContains(t, f.ctl("submit", paying, "--repeat", "5", "--dry-run").wantExit(0).stdout.String(), "repeated 5 times", "retries are off")
	saved := decode[[]struct{ Name, Path string }](f.ctl("artifacts", "--json", "-o", filepath.Join(f.home, "evidence"), ended.ID).wantExit(0))
	if len(saved) == 0 || !strings.Contains(saved[0].Path, ended.Cases[0].Attempts[0].Task) || textOfFile(t, saved[0].Path) == "" {
		t.Errorf("the run's artifacts are %+v", saved)
	}
}

// BenchmarkBlame plants a bad phone, a bug of one model, a flaky case and a regression on simulated phones.
// Each pass has another bad phone, and other draws of the flaky case.
func BenchmarkBlame(b *testing.B) {
	f, phones := startDev(b, 13)
	f.awaitReadyPhones(13)
	f.chain("welcome", `ACTION_ASSERT_SCREEN {"exact": "Sign in", "id": "sign_in", "timeout_ms": 200}`)
	f.chain("flaky", `ACTION_RANDOM {"min": 0, "max": 1}`, `ACTION_ASSERT_SCREEN {"id": "sign_in", "regex": "^(Sign|Log) in.{${random_value}}$", "timeout_ms": 200}`)
	suite := f.shopSuite("install: [{build: main}]\nmatrix: {model: [Sim Phone, Sim Phone Lite]}\nretries: 1\nblame_budget: 200\ncases:\n" +
		strings.ReplaceAll(basketCases(9), "}", ", on: {model: Sim Phone}}") + "- {name: everywhere, flow: basket.json}\n" +
		"- {name: welcome, flow: welcome.json, setup: none}\n- {name: flaky, flow: flaky.json, setup: none}\n")
	f.pushBuild("main", handset.Package{Version: 1})
	f.finishRun(0, suite, "--case", "welcome")
	f.pushBuild("main", handset.Package{Version: 2, Faults: []string{"shop-renamed", "shop-broken-narrow"}})

	passes, right, unsettled := 0, 0, 0
	for b.Loop() {
		bad := phones[passes%3*5] // each Sim Phone in turn
		if err := bad.Stage("shop-broken", 0); err != nil {
			b.Fatal(err)
		}
		for _, c := range f.endRun(f.submit(suite), task.Failed).Cases {
			want := map[string]run.Blame{"welcome": run.BlameBuild, "flaky": run.BlameFlakyTest}[c.Name]
			if want == "" {
				want = map[bool]run.Blame{true: run.BlameModel, false: run.BlamePhone}[strings.HasSuffix(c.Cell, "Lite")]
			}
			switch c.Blame {
			case "":
			case want:
				right++
			case run.Unsettled:
				unsettled++
				b.Logf("%s in %s: %s", c.Name, c.Cell, c.BlameReason)
			default:
				b.Errorf("%s in %s is blamed on %s, want %s: %s", c.Name, c.Cell, c.Blame, want, c.BlameReason)
			}
		}
		if out := must(f.api.Devices(b.Context(), "state=quarantined"))(b); len(out) != 1 || out[0].ID != bad.Serial() {
			b.Fatalf("%+v are in quarantine, want %s", out, bad.Serial())
		}
		bad.Clear("shop-broken")
		f.ctl("device", "enable", bad.Serial()).wantExit(0)
		passes++
	}
	b.ReportMetric(float64(right), "right")
	b.ReportMetric(float64(unsettled), "unsettled")
}
