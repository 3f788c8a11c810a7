package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

func flowOf(nodes ...string) *task.Flow { return &task.Flow{Source: flowtest.Chain(nodes...)} }

func (f *fleet) submitInShop(phone *sim.Phone, spec task.Spec) string {
	f.t.Helper()
	spec.Device, spec.App = phone.Serial(), map[string]string{phone.Platform(): shopOf(phone)}
	spec.Inputs = map[string]task.InputValue{"password": {Secret: "SHOP_PASSWORD"}}
	return must(f.api.Submit(f.t.Context(), spec, ""))(f.t).ID
}

func TestFixtureSurroundsATask(t *testing.T) {
	t.Parallel()
	f, phones := startBoth(t, newMachine(t))
	f.setSecret("SHOP_PASSWORD", apps.ShopPassword).wantExit(0)
	signIn := flowOf(basketFlow[:5]...)
	const markNode, endless = `ACTION_CLICK {"target": "7,5"}`, `ACTION_DELAY {"millis": 60000}`
	marks := func(phone *sim.Phone) int {
		return len(slices.DeleteFunc(phone.Record(), func(input sim.Input) bool { return input.Kind != "tap" || input.X != 7 }))
	}
	missing := `ACTION_ASSERT_SCREEN {"text": "No such words", "timeout_ms": 1}`

	for _, phone := range phones {
		fixture := task.Fixture{Reset: task.ResetClearData, Setup: signIn, Teardown: flowOf(markNode, missing)}
		for range 2 { // the second finds neither the account nor the basket of the first
			ended := f.end(f.submitInShop(phone, task.Spec{Flow: flowOf(basketFlow[5:]...), Fixture: fixture}), 0)
			wantContains(t, strings.Join(ended.Warnings, "\n"), "tear-down: it failed", "No such words")
			if basket := phone.State().Basket; len(basket) != 1 || ended.OutsideEffects {
				t.Errorf("the basket holds %q, and the effects are %+v", basket, ended.Effects)
			}
		}
		fixture.Teardown = flowOf(markNode)
		wantFailure(t, f.end(f.submitInShop(phone, task.Spec{Flow: flowOf(`ACTION_DELAY {"millis": 1}`), Strict: true, Fixture: fixture}), 1), task.Unverified)
		f.end(f.submitInShop(phone, task.Spec{Goal: "Tap Blue mug", MaxSteps: 2, Expect: []task.Check{{Text: "Add to basket"}}, Fixture: fixture}), 0)
		fixture.Setup = flowOf(missing)
		wantFailure(t, f.end(f.submitInShop(phone, task.Spec{Flow: signIn, Fixture: fixture}), 1), task.CheckFailed, task.SetupFailed)
		if wantTaps(t, phone, "Sign in", 4); marks(phone) != 5 {
			t.Errorf("%s was torn down %d times, want 5", phone.Serial(), marks(phone))
		}
	}

	settings := task.Settings{Locale: "en", Animations: new(false), Permissions: task.GrantPermissions}
	waiting := task.Spec{Flow: flowOf(`ACTION_CLICK {"target": "9,5"}`, endless), Fixture: task.Fixture{Reset: task.ResetRestart, Settings: settings, Teardown: flowOf(markNode)}}
	android := phones[0]
	if err := android.Handset().SetSetting("window_animation_scale", "0.5"); err != nil {
		t.Fatal(err)
	}
	begin := func(phone *sim.Phone) string {
		taps := received(phone, "tap")
		id := f.submitInShop(phone, waiting)
		eventually(t, "the flow to begin", func() bool { return received(phone, "tap") > taps })
		if state := phone.State(); len(state.Granted) != 1 || phone == android && state.Settings["window_animation_scale"]+state.Settings["animator_duration_scale"] != "00" {
			t.Fatalf("the task runs with %v and %v", state.Granted, state.Settings)
		}
		return id
	}
	awaitRestored := func(phone *sim.Phone, after string) {
		eventually(t, "the settings to be restored after "+after, func() bool {
			state := phone.State()
			return len(state.Granted) == 0 && (phone != android || state.Settings["window_animation_scale"]+state.Settings["animator_duration_scale"] == "0.5")
		})
	}
	for _, phone := range phones {
		id := begin(phone)
		f.ctl("cancel", id).wantExit(0)
		if ended := f.end(id, 6); marks(phone) != 6 {
			t.Errorf("%s was not torn down after a cancellation: %q", phone.Serial(), ended.Warnings)
		}
		awaitRestored(phone, "a cancellation")
	}

	id := begin(android)
	f.fleetd.kill()
	f.restart()
	if err := f.backends().Temporal.TerminateWorkflow(t.Context(), id, "", "test"); err != nil {
		t.Fatal(err)
	}
	awaitRestored(android, "a kill and a termination")
	if f.end(id, 6).OutsideEffects {
		t.Error("a reset and settings count as outside effects")
	}

	quick := task.Spec{Flow: flowOf(`ACTION_ASSERT_SCREEN {"text": "Welcome"}`), Fixture: task.Fixture{Reset: task.ResetClearData, Settings: settings}}
	id = begin(android)
	stage(t, android, "settings-refused")
	f.ctl("cancel", id).wantExit(0)
	f.end(id, 6)
	f.awaitPhone(android.Serial(), "ready")
	android.Clear("settings-refused")
	f.end(f.submitInShop(android, task.Spec{Flow: quick.Flow}), 0)
	awaitRestored(android, "a refusal, by the next task")

	stage(t, android, "settings-refused")
	wantContains(t, strings.Join(f.end(f.submitInShop(android, quick), 0).Warnings, "\n"), "did not let adb change its animations")
	stage(t, android, "clear-forbidden")
	wantFailure(t, f.end(f.submitInShop(android, quick), 5), task.DeviceUnavailable, task.ResetFailed)

	f.pushBuild("shop", handset.Package{Version: 2})
	quick.Reset, quick.Install = task.ResetReinstall, []task.Package{{Build: "shop"}}
	for _, phone := range phones {
		f.end(f.submitInShop(phone, quick), 0)
		f.end(f.submitInShop(phone, quick), 0)
		if received(phone, "uninstall") != 2 || received(phone, "install") != 2 {
			t.Errorf("%s was not reinstalled twice: %+v", phone.Serial(), phone.Record())
		}
	}
	f.ctl("submit", f.write("fr.yaml", "goal: "+batteryGoal+"\ndevice: {locale: fr-FR}")).wantRefusal(2, "fr-FR", "cannot change it")
}
