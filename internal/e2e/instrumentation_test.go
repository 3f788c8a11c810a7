package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

var testPackages = map[string]string{"android": apps.ShopID + ".test", "harmonyos": apps.HarmonyShopID}

func installTests(t *testing.T, phone *sim.Phone) {
	t.Helper()
	if err := phone.Handset().Install(t.Context(), handset.Package{ID: testPackages[phone.Platform()], Tests: []handset.Test{
		{Class: "Cart", Method: "adds"}, {Class: "Cart", Method: "later", Outcome: handset.TestIgnored},
		{Class: "Login", Method: "refuses", Outcome: handset.TestFails, Message: "it took " + apps.ShopPassword},
		{Class: "Pay", Method: "crashes", Outcome: handset.TestCrashes, Message: "the total is null"},
		{Class: "Slow", Method: "hangs", Outcome: handset.TestHangs},
	}}); err != nil {
		t.Fatal(err)
	}
}

func testsOn(phone *sim.Phone, names ...string) task.Spec {
	return task.Spec{Device: phone.Serial(), Instrumentation: &task.Instrumentation{Package: testPackages, Tests: names}}
}

func testsBegun(phone *sim.Phone, name string) []sim.Input {
	return slices.DeleteFunc(phone.Record(), func(in sim.Input) bool { return in.Kind != handset.KindTest || !strings.HasPrefix(in.Target, name) })
}

// startHanging returns once the phone runs a test that never ends.
func (f *fleet) startHanging(phone *sim.Phone, spec task.Spec) string {
	f.t.Helper()
	before := len(testsBegun(phone, "Slow"))
	id := f.submitSpec(spec)
	eventually(f.t, "the test to begin", func() bool { return len(testsBegun(phone, "Slow")) > before })
	return id
}

func TestInstrumentation(t *testing.T) {
	t.Parallel()
	all, phones := startBoth(t, newMachine(t))
	all.setSecret("SHOP_PASSWORD", apps.ShopPassword).wantExit(0)
	t.Run("verdicts", func(t *testing.T) {
		for _, phone := range phones {
			t.Run(phone.Platform(), func(t *testing.T) {
				t.Parallel()
				f := all.on(t)
				wantFailure(t, f.end(f.submitSpec(testsOn(phone)), 1), task.UnsupportedTask, "TEST_PACKAGE_MISSING", testPackages[phone.Platform()])
				installTests(t, phone)
				verdictsOfTests(t, f, phone)
				stoppedTests(t, f, phone)
			})
		}
	})

	risky := testsOn(phones[1], "Slow")
	risky.Allow = []task.Risk{task.Credentials}
	ids := []string{all.startHanging(phones[0], testsOn(phones[0], "Slow")), all.startHanging(phones[1], risky)}
	begun := []int{len(testsBegun(phones[0], "")), len(testsBegun(phones[1], ""))}
	all.fleetd.kill()
	all.restart()
	for i, category := range []task.Category{task.DeviceUnavailable, task.OutcomeUnknown} {
		ended := all.end(ids[i], 5)
		wantFailure(t, ended, category, "TESTS_INTERRUPTED")
		if len(testsBegun(phones[i], "")) != begun[i] || phones[i].Handset().PID(shopOf(phones[i])) != 0 || ended.OutsideEffects != (i == 1) {
			t.Errorf("after the crash, %+v left %s with %+v", ended, phones[i].Serial(), phones[i].Record())
		}
	}
}

func verdictsOfTests(t *testing.T, f *fleet, phone *sim.Phone) {
	listing := testsOn(phone)
	listing.Instrumentation.List = true
	if listed := f.end(f.submitSpec(listing), 0).Tests; len(listed) != 4 || listed[0] != (task.Test{Class: "Cart", Method: "adds", Status: task.TestListed}) || len(testsBegun(phone, "")) > 0 {
		t.Errorf("listed %+v, and the phone ran %+v", listed, testsBegun(phone, ""))
	}

	const value = `it's $(reboot); "one" word`
	passing := testsOn(phone, "Cart")
	passing.Instrumentation.Args = map[string]string{"note": value}
	ended := f.end(f.submitSpec(passing), 0)
	if ran := testsBegun(phone, ""); !ended.Verified || ended.OutsideEffects || len(ended.Tests) != 2 || len(ran) != 1 || !strings.Contains(ran[0].Text, "\nnote\n"+value) {
		t.Errorf("got %+v, and the phone ran %+v", ended, ran)
	}
	wantFailure(t, f.end(f.submitSpec(testsOn(phone, "Cart#later")), 1), task.Unverified, "NO_TESTS_RAN")
	wantFailure(t, f.end(f.submitSpec(testsOn(phone, "Cart#adds", "Cart#misspelt")), 1), task.Unverified, "Cart#misspelt")

	id := f.submitSpec(testsOn(phone, "Cart", "Pay"))
	wantFailure(t, f.end(id, 1), task.AppCrashed, "Pay#crashes")
	_, content := f.evidence(id)
	wantContains(t, content["crash"], "the total is null")

	failing := testsOn(phone, "Cart", "Login")
	failing.SetInput("", "password", task.InputValue{Secret: "SHOP_PASSWORD"})
	id = f.submitSpec(failing)
	wantFailure(t, f.end(id, 1), task.CheckFailed, "Login#refuses", "it took "+task.SecretMask("password"))
	listed, content := f.evidence(id)
	wantKinds(t, listed, "log", "output", "screenshot", "tree")
	if said := content["output"] + f.ctl("get", "--json", id).String() + f.ctl("events", id).String(); strings.Contains(said, apps.ShopPassword) {
		t.Errorf("the secret is in %s", said)
	}
}

func stoppedTests(t *testing.T, f *fleet, phone *sim.Phone) {
	slow := testsOn(phone, "Cart#adds", "Slow")
	slow.Timeout = task.Duration(5 * time.Second)
	ended := f.end(f.submitSpec(slow), 1)
	if wantFailure(t, ended, task.Timeout); len(ended.Tests) != 2 || ended.Tests[1].Status != task.TestFailed || phone.Handset().PID(shopOf(phone)) != 0 {
		t.Errorf("after the timeout the tests are %+v, and the phone runs %v", ended.Tests, phone.State().Running)
	}
	id := f.startHanging(phone, testsOn(phone, "Slow"))
	f.ctl("cancel", id).wantExit(0)
	f.end(id, 6)
	eventually(t, "the tests to stop", func() bool { return phone.Handset().PID(shopOf(phone)) == 0 })
}
