package e2e

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/hdctest"
	"github.com/phonefleet/phonefleet/internal/standin"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func loadShop(t *testing.T, phone *sim.Phone, data handset.Data) {
	t.Helper()
	if err := phone.Handset().Load(nil, map[string]handset.Data{apps.ShopID: data, apps.HarmonyShopID: data}); err != nil {
		t.Fatal(err)
	}
}

func wantReplayed(t *testing.T, ended task.Task) {
	t.Helper()
	if !ended.Replayed || ended.ModelCalls != 0 || !ended.Verified || ended.Repair != nil || len(ended.Warnings) > 0 {
		t.Errorf("replayed %t with %d model calls, verified %t, repair %v, warnings %q", ended.Replayed, ended.ModelCalls, ended.Verified, ended.Repair, ended.Warnings)
	}
}

func wantLearned(t *testing.T, ended task.Task) {
	t.Helper()
	if ended.Replayed || len(ended.Recordings) == 0 || ended.Recordings[0].Use != task.Learned {
		t.Fatalf("replayed %t, with the recordings %v and the warnings %q", ended.Replayed, ended.Recordings, ended.Warnings)
	}
}

func TestLearnOnceReplayEverywhere(t *testing.T) {
	t.Parallel()
	rack := startRack(t, sim.Options{Android: 4, Harmony: 2})
	f := newMachine(t).startFleet("dev", "--adb-server", rack.ADBServer(), "--hdc-server", rack.HDCServer(), "--hdc-path", hdctest.CLI(t))
	eventually(t, "six phones", func() bool { return len(must(f.api.Devices(t.Context(), "state=ready"))(t)) == 6 })
	androids, harmonies := rack.Phones()[:4], rack.Phones()[4:]
	on := func(phone *sim.Phone, mode string, args ...string) []string {
		return append(args, "--device", phone.Serial(), "--replay", mode)
	}
	signedIn := handset.Data{Account: "qa"}
	add := f.write("add.yaml", shopApp+"goal: Scroll down to Yellow teapot, open it and add it to the basket")

	t.Log("a goal is learned on one model, and replayed on the others")
	for _, phones := range [][]*sim.Phone{androids, harmonies} {
		sizes := map[[2]int]bool{}
		for i, phone := range phones {
			sizes[[2]int{phone.Handset().Spec().Width, phone.Handset().Spec().Height}] = true
			loadShop(t, phone, signedIn)
			if ended := f.finish(0, on(phone, "only", add)...); i == 0 {
				wantLearned(t, ended)
			} else {
				wantReplayed(t, ended)
			}
			if wantTaps(t, phone, "Add to basket", 1); !slices.Equal(phone.State().Basket, []string{"Yellow teapot"}) {
				t.Errorf("the basket of %s holds %v", phone.Serial(), phone.State().Basket)
			}
		}
		if len(sizes) != len(phones) {
			t.Errorf("the screens are %v", sizes)
		}
	}

	t.Log("a sign-in's recording holds no secret, and its export runs")
	f.setSecret("SHOP_PASSWORD", apps.ShopPassword).wantExit(0)
	secret := []string{"--secret", "password=SHOP_PASSWORD", "--input"}
	shopping := f.write("shopping.yaml", shopApp+"replay: Repair\nsubtasks: [Sign in, Open Account]\nexpect: Signed in as")
	var ended task.Task
	for i, user := range []string{"ada", "grace"} {
		loadShop(t, androids[i], handset.Data{})
		if ended = f.finish(0, append(secret, "user="+user, "--device", androids[i].Serial(), shopping)...); androids[i].State().Account != user {
			t.Errorf("%q is signed in, want %s", androids[i].State().Account, user)
		}
	}
	wantReplayed(t, ended)
	exported := filepath.Join(f.home, "exported.json")
	f.ctl("flow", "export", ended.ID, "-o", exported).wantExit(0)
	source := string(must(os.ReadFile(exported))(t))
	if wantContains(t, source, "${password}", "${user}", "Signed in as"); strings.Contains(source, apps.ShopPassword) || strings.Contains(source, "ada") {
		t.Errorf("the flow holds an input's value: %s", source)
	}
	if linted := f.ctl("flow", "lint", exported).wantExit(0); strings.Contains(linted.String(), "warning:") {
		t.Errorf("%s", linted)
	}
	loadShop(t, androids[2], handset.Data{})
	own := f.finish(0, append(secret, "user=lin", "--strict", "--device", androids[2].Serial(), exported)...)
	if state := androids[2].State(); state.Account != "lin" || state.Page != "Account" || f.ctl("flow", "export", own.ID).wantExit(0).stdout.String() != source {
		t.Errorf("the exported flow left %+v, or does not export as itself", state)
	}

	t.Log("a repair sends the form that the replay has filled, and types the secret no second time")
	stage(t, androids[3], "shop-renamed")
	loadShop(t, androids[3], handset.Data{})
	ended = f.finish(0, append(secret, "user=ada", "--no-handoff", "--device", androids[3].Serial(), shopping)...)
	typed := slices.DeleteFunc(androids[3].Record(), func(input sim.Input) bool { return input.Text != apps.ShopPassword })
	if wantTaps(t, androids[3], "Log in", 1); len(typed) != 1 || ended.Repair == nil || ended.Recordings[1].Use != task.Replayed {
		t.Errorf("it was typed %d times, by %+v", len(typed), ended)
	}
	androids[3].Clear("shop-renamed")

	t.Log("a replay asks before it pays, and a no is not repaired")
	pay, full := f.write("pay.yaml", shopApp+"goal: Open the basket and pay"), handset.Data{Account: "qa", Basket: []string{"Red mug"}}
	loadShop(t, androids[0], full)
	wantLearned(t, f.finish(0, on(androids[0], "repair", "--allow", "money", pay)...))
	for payments, reply := range []string{"deny", "approve"} {
		loadShop(t, androids[1], full)
		id := f.submit(on(androids[1], "repair", pay)...)
		if question := f.awaitQuestion(id, ""); question.Risk != task.Money {
			t.Errorf("it asks %+v", question)
		}
		wantPayments(t, androids[1], 0)
		f.ctl(reply, id).wantExit(0)
		if ended = f.end(id, 1-payments); !ended.Replayed || ended.ModelCalls != 0 {
			t.Errorf("after %s: %+v", reply, ended)
		}
		wantPayments(t, androids[1], payments)
	}

	t.Log("a renamed button fails under only, and is repaired under repair")
	phone := androids[2]
	stage(t, phone, "shop-renamed")
	loadShop(t, phone, signedIn)
	before := f.ctl("flow", "recordings", "--json").wantExit(0).stdout.String()
	wantFailure(t, f.finish(1, on(phone, "only", add)...), task.CheckFailed, "Add to basket", "--replay repair")
	repaired := f.finish(0, on(phone, "repair", add)...)
	if wantTaps(t, phone, "Add to cart", 1); repaired.Repair == nil || repaired.Replayed || !repaired.Verified || len(phone.State().Basket) != 1 {
		t.Fatalf("got %+v, and the basket %v", repaired, phone.State().Basket)
	}
	wantContains(t, repaired.Repair.Diff, `-      "params": {"target": "Add to basket"`, `+      "params": {"target": "Add to cart"`)
	wantContains(t, f.ctl("get", repaired.ID).stdout.String(), `+      "params": {"target": "Add to cart"`, "flow accept "+repaired.ID)
	wantContains(t, f.ctl("flow", "export", repaired.ID).wantExit(0).stdout.String(), "Add to cart")
	if now := f.ctl("flow", "recordings", "--json").stdout.String(); now != before {
		t.Errorf("the recordings changed unasked, to %s", now)
	}

	t.Log("a broken app fails, renamed or not, and is tapped only once")
	stage(t, phone, "shop-broken")
	if ended = f.finish(1, on(phone, "repair", add)...); ended.Repair != nil {
		t.Errorf("it proposes %v", ended.Repair)
	}
	wantTaps(t, phone, "Add to cart", 2)
	phone.Clear("shop-broken")
	stage(t, androids[3], "shop-broken")
	wantFailure(t, f.finish(1, on(androids[3], "repair", add)...), task.CheckFailed, "Basket", "did not have its effect")
	wantTaps(t, androids[3], "Add to basket", 2)

	t.Log("a crash is not repaired")
	loadShop(t, androids[1], signedIn)
	id, resume := holdTap(t, androids[1], "Yellow teapot", func() string { return f.submit(on(androids[1], "repair", add)...) })
	if err := androids[1].Handset().Crash(apps.ShopID, handset.Exception, "no teapot"); err != nil {
		t.Fatal(err)
	}
	resume()
	wantFailure(t, f.end(id, 1), task.AppCrashed)
	wantTaps(t, androids[1], "Add to basket", 1)

	t.Log("in a run, a repair is flaky")
	stage(t, androids[1], "shop-renamed")
	loadShop(t, androids[1], signedIn)
	if counts := f.finishRun(1, on(androids[1], "repair", "--retries", "1", "--fail-on-flaky", add)...).Counts; counts.Flaky != 1 {
		t.Errorf("got %+v", counts)
	}
	wantTaps(t, androids[1], "Add to cart", 1)

	t.Log("only an approver accepts a repair, and only of the recording that it was made for")
	submitter := must(f.api.CreateToken(t.Context(), wire.TokenRequest{Name: "ci", Role: "submitter"}))(t)
	f.ctl("flow", "accept", "--token-file", f.write("ci.token", submitter.Value), repaired.ID).wantRefusal(2, "approver")
	f.ctl("flow", "accept", own.ID).wantRefusal(2, "no repair")
	if accepted := decode[task.Task](f.ctl("flow", "accept", "--json", repaired.ID).wantExit(0)); accepted.Repair.AcceptedBy == "" {
		t.Errorf("got %+v", accepted.Repair)
	}
	wantReplayed(t, f.finish(0, on(phone, "only", add)...))
	wantTaps(t, phone, "Add to cart", 3)
	f.ctl("flow", "forget", repaired.Recordings[0].Key).wantExit(0)
	f.ctl("flow", "forget", repaired.Recordings[0].Key).wantRefusal(2, "flow recordings")
	f.ctl("flow", "accept", repaired.ID).wantRefusal(2, "forgotten")

	t.Log("of two phones that learn at once, one wins")
	first, release := holdTap(t, androids[0], "Battery", func() string { return f.submit(on(androids[0], "only", batteryGoal)...) })
	winner := f.finish(0, on(androids[1], "only", batteryGoal)...)
	release()
	f.end(first, 0)
	all := decode[[]wire.Recording](f.ctl("flow", "recordings", "--json"))
	if last := all[len(all)-1]; last.Goal != batteryGoal || last.Task != winner.ID {
		t.Errorf("the recordings are %+v", all)
	}

	t.Log("a replay reads its own phone's answer, and a toggle is not recorded")
	for i, phone := range androids[:2] {
		vitals := phone.Handset().Vitals()
		vitals.Battery = 61 + i
		phone.Handset().SetVitals(vitals)
		if asked := f.finish(0, on(phone, "only", "What is the battery level?")...); asked.Answer != []string{"61%", "62%"}[i] || asked.Replayed != (i == 1) {
			t.Errorf("got %+v", asked)
		}
	}
	toggled := f.finish(0, on(androids[0], "only", "Toggle dark theme")...)
	wantContains(t, strings.Join(toggled.Warnings, "\n"), "not recorded", "toggling")
	f.ctl("flow", "export", toggled.ID).wantRefusal(2, "0 of its 1 goals")
	f.ctl("submit", "--replay", "always", batteryGoal).wantRefusal(2, "repair")
}

func TestAModelsWayReplaysWithoutIt(t *testing.T) {
	t.Parallel()
	f, phone, models := startWithModels(t)
	model := models["jev"]
	model.Choose(func(q standin.Question) standin.Answer {
		if strings.Contains(string(q.Screen), "Battery Saver") {
			return standin.Answer{Done: 1}
		}
		return standin.Answer{Option: cmp.Or(q.Find(`"Battery`), q.Find("Settings"))}
	})
	args := []string{"--provider", "jev", "--plan", "off", "--replay", "repair", vagueGoal}
	wantContains(t, strings.Join(f.finish(0, args...).Warnings, "\n"), "not recorded", "no code verified")
	phone.Handset().Stop("com.android.settings")
	learned := f.finish(0, append(args, "--expect-text", "Battery Saver")...)
	if wantLearned(t, learned); learned.ModelCalls == 0 {
		t.Error("no model was asked")
	}

	f.finish(0, "--provider", "local", switchGoal) // leaves Settings on another page
	model.Fail(http.StatusUnauthorized, 0)
	requests := len(model.Requests())
	if wantReplayed(t, f.finish(0, append(args, "--expect-text", "Battery Saver")...)); phone.State().Page != "Battery" || len(model.Requests()) != requests {
		t.Errorf("the page is %q, after %d further requests", phone.State().Page, len(model.Requests())-requests)
	}
	wantFailure(t, f.finish(1, append(args, "--strict")...), task.Unverified) // a model's word is no better for being replayed
	wantFailure(t, f.finish(1, append(args, "--expect-text", "Warranty")...), task.CheckFailed, "Warranty")
	wantFailure(t, f.finish(5, "--provider", "jev", "--replay", "only", batteryGoal), task.ProviderUnavailable)
}
