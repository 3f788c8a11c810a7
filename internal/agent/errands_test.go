package agent_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/harmony"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A simPhone is a simulated phone behind its real adapter.
type simPhone struct {
	adbPhone
	*sim.Phone
	shop string
}

func onBothPlatforms(t *testing.T, test func(*testing.T, simPhone)) {
	t.Helper()
	for name, options := range map[string]sim.Options{"android": {Android: 1}, "harmony": {Harmony: 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, startPhone(t, options))
		})
	}
}

func startPhone(t *testing.T, options sim.Options) simPhone {
	t.Helper()
	rack, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rack.Close() })
	if options.Harmony > 0 {
		return simPhone{adbPhone{t: t, device: firstDevice(t, harmony.New(harmony.Options{Server: rack.HDCServer()}))}, rack.Phones()[0], apps.HarmonyShopID}
	}
	return simPhone{adbPhone{t: t, device: attach(t, rack.ADBServer())}, rack.Phones()[0], apps.ShopID}
}

// must runs a goal with the local decider, and wants it to fail for the reason, or else to be verified.
func (p simPhone) must(reason string, turn agent.Turn) result {
	p.t.Helper()
	r := run(p.t, p, local.New(), turn)
	if r.reason() != reason || r.verified() != (reason == "") {
		p.t.Fatalf("%s: want %q after %v", turn.Goal, reason, r)
	}
	return r
}

func account(secret string) map[string]task.InputValue {
	return map[string]task.InputValue{"who": {Value: "qa@example.com", Description: "the login"}, "pw": {Secret: secret}}
}

func TestShopping(t *testing.T) {
	onBothPlatforms(t, func(t *testing.T, p simPhone) {
		p.must("INPUT_MISSING", agent.Turn{Goal: "Sign in", App: p.shop})
		p.must("SIGN_IN_REFUSED", agent.Turn{Goal: "Sign in", App: p.shop, Inputs: account("WRONG")})
		r := p.must("", agent.Turn{Goal: "Sign in and add the blue mug to the basket", App: p.shop, Inputs: account("RIGHT")})
		if state := p.State(); state.Account != "qa@example.com" || !slices.Equal(state.Basket, []string{"Blue mug"}) || len(r.risks) > 0 ||
			strings.Contains(string(r.Memory), apps.ShopPassword) {
			t.Fatalf("%+v with risks %v after %v", state.Data, r.risks, r)
		}
		p.must("", agent.Turn{Goal: "Log in with the given user and password", App: p.shop, Inputs: account("RIGHT")})
		p.must("NO_EVIDENCE", agent.Turn{Goal: "Sign in as somebody", App: p.shop, Inputs: account("RIGHT")})
		p.must("NOT_FOUND", agent.Turn{Goal: "Add the purple mug to the cart", App: p.shop})
		p.must("", agent.Turn{Goal: "Search for ${item}, open the first result, set the quantity to maximum and add it to the cart", App: p.shop,
			Inputs: map[string]task.InputValue{"item": {Value: "green lamp"}}})
		if basket := p.State().Basket; len(basket) != 6 || basket[5] != "Green lamp" {
			t.Fatalf("the basket holds %q", basket)
		}
		if r = p.must("", agent.Turn{Goal: "How much does the green lamp cost?", App: p.shop}); r.Finish.Answer != "$30.00" {
			t.Error(r)
		}
		if p.must("", agent.Turn{Goal: "Open the basket and set the delivery to Express delivery", App: p.shop}); !p.State().Express {
			t.Error("the delivery is unchanged")
		}
		r = run(t, p, local.New(), agent.Turn{Goal: "Remove the blue mug", App: p.shop, Allow: []task.Risk{task.Destruction}})
		if basket := p.State().Basket; r.Finish == nil || len(basket) != 5 || basket[0] != "Green lamp" {
			t.Errorf("the basket holds %q after %v", basket, r)
		}
		p.must("RISK_NOT_ALLOWED", agent.Turn{Goal: "Pay", App: p.shop})
		if r = p.must("", agent.Turn{Goal: "Check out", App: p.shop, CanAsk: true}); p.State().Payments != 1 || !slices.Equal(r.risks, []task.Risk{task.Money}) {
			t.Fatalf("%d payments with risks %v after %v", p.State().Payments, r.risks, r)
		}
		if p.must("", agent.Turn{Goal: "Tap Continue shopping, open Account and sign out", App: p.shop, Allow: []task.Risk{task.Account}}); p.State().Account != "" || p.State().Rating != "declined" {
			t.Fatalf("%+v", p.State().Data)
		}
		r = p.must("", agent.Turn{Goal: "Enter the user name and password, then sign in", App: p.shop, Inputs: account("RIGHT")})
		if p.State().Account == "" || len(r.risks) > 0 {
			t.Fatalf("risks %v after %v", r.risks, r)
		}
	})
}

func TestNotesAreCreatedOnceAndOthersLeftAlone(t *testing.T) {
	onBothPlatforms(t, func(t *testing.T, p simPhone) {
		p.must("", agent.Turn{Goal: `Create a note titled "Groceries" with the body "milk, eggs and bread"`})
		p.must("FOREIGN_CONTENT", agent.Turn{Goal: "Type hello into Title", App: apps.NotesID})
		p.must("", agent.Turn{Goal: `Create a new note called Groceries saying tea and save it`, App: apps.NotesID})
		p.must("", agent.Turn{Goal: `Open Notes and write a note with the title "Pay rent"`})
		p.must("", agent.Turn{Goal: `Open the "Pay rent" note and change its text to "by Friday"`, App: apps.NotesID, Allow: []task.Risk{task.Money}})
		want := []handset.Note{{Title: "Groceries", Body: "milk, eggs and bread"}, {Title: "Groceries", Body: "tea"}, {Title: "Pay rent", Body: "by Friday"}}
		if notes := p.State().Notes; !slices.Equal(notes, want) {
			t.Errorf("notes = %q, want %q", notes, want)
		}
	})
}

// A lossyPhone gives no answer to one action, which may or may not arrive.
type lossyPhone struct {
	simPhone
	countdown *int
	arrives   bool
}

func (p lossyPhone) perform(action adapters.Action) task.Outcome {
	if *p.countdown--; *p.countdown != -1 {
		return p.simPhone.perform(action)
	}
	if p.arrives {
		p.simPhone.perform(action)
	}
	return task.Unknown
}

func TestNoLostAnswerMakesASecondNote(t *testing.T) {
	onBothPlatforms(t, func(t *testing.T, p simPhone) {
		for lost := range 10 {
			for _, arrives := range []bool{true, false} {
				p.perform(adapters.Action{Kind: adapters.ClearData, App: adapters.App{ID: apps.NotesID}})
				countdown := lost
				r := run(t, lossyPhone{p, &countdown, arrives}, local.New(), agent.Turn{Goal: `Create a note titled "Plan" saying "go"`, App: apps.NotesID})
				notes := p.State().Notes
				made := slices.Equal(notes, []handset.Note{{Title: "Plan", Body: "go"}})
				if !made && (len(notes) > 0 || r.Finish != nil) || !r.verified() && (arrives || r.reason() != "UNANSWERED_ACTION") {
					t.Errorf("action %d lost, arrived %t: notes %q after %v", lost, arrives, notes, r)
				}
			}
		}
	})
}

func TestSettingsOnBothPlatforms(t *testing.T) {
	onBothPlatforms(t, func(t *testing.T, p simPhone) {
		for _, goal := range []string{"Set the screen timeout to 5 minutes", "View Wi-Fi settings", "Open Settings and view battery information"} {
			p.must("", agent.Turn{Goal: goal})
		}
		if r := p.must("", agent.Turn{Goal: "What is the battery level?"}); r.Finish.Answer != "87%" || p.State().Settings["screen_off_timeout"] != "300000" {
			t.Errorf("%v", r)
		}
	})
}
