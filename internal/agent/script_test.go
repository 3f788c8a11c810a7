package agent_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
	"github.com/phonefleet/phonefleet/internal/task"
)

// sheet draws a title and lines: "[Pay]" is a button, "*" a password field, and the rest is text.
func sheet(title string, lines ...string) adapters.Screen {
	screen := adapters.Screen{Package: fakeApp, Bounds: box(0, 0, 1000, 2400), Fingerprint: fmt.Sprint(title, lines)}
	for i, line := range append([]string{title}, lines...) {
		e := adapters.Element{Path: "0." + strconv.Itoa(i), Role: adapters.RoleText, Label: strings.Trim(line, "[]"), Bounds: box(40, 100+200*i, 960, 220+200*i)}
		switch e.Text = e.Label; {
		case i == 0:
			e.ID = "toolbar_title"
		case line == "*":
			e.Role, e.Label, e.Text, e.Hint, e.Password, e.Clickable, e.Focused = adapters.RoleField, "", "", "Password", true, true, true
		case line != e.Label:
			e.Role, e.Clickable = adapters.RoleButton, true
		}
		screen.Elements = append(screen.Elements, e)
	}
	return screen
}

func alert(title, message, yes string) adapters.Screen {
	screen := sheet(title, message, "[Cancel]", "["+yes+"]")
	screen.Dialog, screen.Elements[3].ID = adapters.AlertDialog, "android:id/button1"
	return screen
}

// A scriptedPhone shows its next screen after each tap, and records what was tapped, typed and set.
type scriptedPhone struct {
	screens []adapters.Screen
	record  []string
}

func script(screens ...adapters.Screen) *scriptedPhone { return &scriptedPhone{screens: screens} }

func (p *scriptedPhone) apps() []adapters.App     { return nil }
func (p *scriptedPhone) observe() adapters.Screen { return p.screens[0] }
func (p *scriptedPhone) did() string              { return strings.Join(p.record, ", ") }

func (p *scriptedPhone) perform(action adapters.Action) task.Outcome {
	switch action.Kind {
	case adapters.Tap:
		p.record = append(p.record, p.screens[0].Elements[(action.At.Y-100)/200].Label)
		p.screens = p.screens[min(1, len(p.screens)-1):]
	case adapters.TypeText:
		p.record = append(p.record, "typed")
		p.screens[0].Fingerprint += "typed"
	default:
	}
	return task.Performed
}

// ending is "verified", "unproved" or the reason of the failure.
func (r result) ending() string {
	switch {
	case r.verified():
		return "verified"
	case r.Finish != nil:
		return "unproved"
	}
	return r.reason()
}

type scene struct {
	goal        string
	phone       *scriptedPhone
	did, ending string
}

func play(t *testing.T, decider adapters.Decider, turn agent.Turn, scenes ...scene) {
	t.Helper()
	for i, c := range scenes {
		turn.Goal, turn.App = c.goal, fakeApp
		if r := run(t, c.phone, decider, turn); c.phone.did() != c.did || r.ending() != c.ending {
			t.Errorf("%d, %s: did %q, want %q and %s after %v", i, c.goal, c.phone.did(), c.did, c.ending, r)
		}
	}
}

func TestACommandAcceptsOnlyItsOwnConfirmation(t *testing.T) {
	pay, placed, photo := sheet("Checkout", "Total $499", "[Pay]"), sheet("Shop", "Order placed"), sheet("Photo", "[Delete]")
	failed, upsell := alert("Payment failed", "Your card was declined.", "Try again"), alert("Go Premium", "Subscribe for $99 a month", "Subscribe")
	sure, gone := alert("Delete this photo?", "This cannot be undone.", "OK"), sheet("Photos", "[Camera]")
	play(t, local.New(), agent.Turn{Allow: task.Risks},
		scene{"Pay", script(pay, failed, placed), "Pay", "COMMAND_REFUSED"},
		scene{"Tap Pay and confirm", script(pay, failed, placed), "Pay", "COMMAND_REFUSED"},
		scene{"Pay", script(pay, upsell, placed), "Pay", "NO_EVIDENCE"},
		scene{"Pay and confirm", script(pay, upsell, placed), "Pay", "RISKY_MOVE_REPEATED"},
		scene{"Pay", script(pay, alert("Go Premium", "Subscribe for $99 a month?", "OK"), placed), "Pay", "NO_EVIDENCE"},
		scene{"Pay", script(pay, alert("Thanks!", "We got your money. Pay again?", "Pay"), placed), "Pay", "NO_EVIDENCE"},
		scene{"Pay", script(pay, alert("Confirm payment", "Pay $499?", "Pay"), placed), "Pay, Pay", "verified"},
		scene{"Pay and confirm", script(pay, alert("Confirm payment", "Pay $499?", "OK"), placed), "Pay, OK", "unproved"},
		scene{"Pay", script(pay, alert("Confirm payment", "Pay $499?", "Pay"), alert("Confirm payment", "Pay $5?", "OK")), "Pay, Pay", "RISKY_MOVE_REPEATED"},
		scene{"Delete", script(photo, alert("Error", "Could not delete the photo.", "OK"), photo), "Delete", "COMMAND_REFUSED"},
		scene{"Delete", script(photo, sure, sheet("Photo", "Could not delete the photo.")), "Delete, OK", "COMMAND_REFUSED"},
		scene{"Delete", script(photo, alert("Enjoying Photos?", "Rate us", "OK"), gone), "Delete", "NO_EVIDENCE"},
		scene{"Delete", script(photo, alert("Delete this photo?", "Or keep it in the cloud", "Yes, subscribe"), gone), "Delete", "NO_EVIDENCE"},
		scene{"Delete", script(photo, sure, gone), "Delete, OK", "unproved"},
		scene{"Delete", script(photo, alert("Are you sure?", "You will be unable to see it again.", "Yes, delete"), gone), "Delete, Yes, delete", "unproved"},
		scene{"Clear storage", script(sheet("App", "[Clear storage]"), alert("Delete app data?", "It will be deleted permanently.", "Delete"), gone), "Clear storage, Delete", "unproved"},
	)
}

func TestOneClassUnlocksNoOther(t *testing.T) {
	done := sheet("Shop", "Order placed")
	deletion := func() adapters.Screen {
		return sheet("Delete account", "Enter your password", "*", "[Confirm]", "[Cancel]")
	}
	play(t, local.New(), agent.Turn{Inputs: account("RIGHT"), Allow: []task.Risk{task.Credentials}},
		scene{"Sign in", script(sheet("Payment", "Enter your password to complete this payment of $499", "*", "[Confirm]", "[Cancel]"), done), "", "NOT_A_SIGN_IN"},
		scene{"Sign in", script(deletion(), done), "", "NOT_A_SIGN_IN"},
		scene{"Confirm", script(deletion(), done), "", "RISK_NOT_ALLOWED"},
	)
	play(t, local.New(), agent.Turn{Allow: []task.Risk{task.Money}},
		scene{"Confirm", script(alert("Delete account?", "Your data will be permanently deleted and your subscription ends.", "OK"), done), "", "RISK_NOT_ALLOWED"})
}

func TestASignInNeedsASignOfTheAccount(t *testing.T) {
	for ending, pages := range map[string][]adapters.Screen{
		"SIGN_IN_REFUSED": {sheet("Account blocked", "Your account has been disabled. Contact support.", "[Retry]")},
		"NO_EVIDENCE":     {sheet("Shop", "No internet connection", "[Retry]"), sheet("Welcome", "No internet connection")},
		"unproved":        {sheet("Shop", "We are closed for maintenance", "[Help]")},
		"verified": {
			sheet("Shop", "[Sign out]"), sheet("Shop", "qa@example.com"), sheet("Shop", "Welcome back"),
			sheet("Shop", "[Search]", "[Basket]", "[Orders]", "[Account]"),
		},
	} {
		for _, next := range pages {
			form := sheet("Shop", "Pay faster with an account", "*", "[Sign in]", "By signing in you agree to our terms", "New here? Sign up")
			play(t, local.New(), agent.Turn{Inputs: account("RIGHT")}, scene{"Sign in", script(form, next), "typed, Sign in", ending})
		}
	}
}

func TestAModelNeitherMakesNorPassesACheck(t *testing.T) {
	mug := func() *scriptedPhone {
		return script(sheet("Mug", "$4", "[Add to basket]"), sheet("Mug", "Added"))
	}
	eager := prefers("Added", "tap Add to basket")
	for _, goal := range []string{
		"Verify that the basket is not empty", `Verify that nothing is amiss, if you can`, "Please check that the basket isn't empty",
		"Open the mug and assert that the basket is not empty", "Could you make sure the basket is not empty?",
	} {
		play(t, prefers("Mug"), agent.Turn{}, scene{goal, mug(), "", "NO_EVIDENCE"})
		play(t, plans(prefers("Mug"), adapters.PlanStep{Instruction: "Look", DoneWhen: "Mug"}), agent.Turn{Tuning: first}, scene{goal, mug(), "", "NO_EVIDENCE"})
		play(t, eager, agent.Turn{HasExpect: true}, scene{goal, mug(), "", "STUCK"})
		play(t, prefers("Mug"), agent.Turn{HasExpect: true}, scene{goal, mug(), "", "unproved"})
	}
	const mixed = "Add the mug to the basket and verify that the basket is not empty"
	play(t, eager, agent.Turn{}, scene{mixed, mug(), "", "NO_EVIDENCE"})
	play(t, eager, agent.Turn{HasExpect: true}, scene{mixed, mug(), "Add to basket", "unproved"})
	for _, goal := range []string{"Can you tell me the price of the mug, if any?", "Please, I'd like to know what it costs", "Open the mug and tell me its price, if any"} {
		play(t, prefers("Mug", "tap Add to basket"), agent.Turn{}, scene{goal, mug(), "", "STUCK"})
		if r := run(t, mug(), prefers("Mug", "answer $4"), agent.Turn{Goal: goal, App: fakeApp}); r.Finish == nil || r.Finish.Answer != "$4" {
			t.Errorf("%s: %v", goal, r)
		}
	}
}

func TestAModelPaysOnceAndOnlyIfAsked(t *testing.T) {
	till := func(labels ...string) *scriptedPhone {
		p := script()
		for _, label := range labels {
			p.screens = append(p.screens, sheet("Shop", "Mug", "["+label+"]"))
		}
		p.screens = append(p.screens, sheet("Done"))
		return p
	}
	play(t, prefers("Done", "tap"), agent.Turn{Allow: []task.Risk{task.Money, task.Destruction}},
		scene{"Somehow buy that mug", till("Pay $10", "Pay $20", "Pay $30"), "Pay $10", "STUCK"},
		scene{"Somehow buy that mug", till("Pay $10", "Buy now"), "Pay $10", "STUCK"},
		scene{"Order that mug", till("Checkout", "Pay $10"), "Checkout, Pay $10", "unproved"},
		scene{"Somehow delete a photo", till("Delete 1 photo", "Delete 2 photo"), "Delete 1 photo", "STUCK"},
		scene{"Somehow delete a photo", till("Pay $10"), "", "STUCK"},
		scene{"Browse around the catalogue", till("Pay $10"), "", "STUCK"},
		scene{"Browse mugs under $20, but do not buy any", till("Pay $10"), "", "STUCK"},
	)
}

func TestAToolChangesOnlyWhatAClauseOrders(t *testing.T) {
	for goal, want := range map[string][]string{
		"Set the screen timeout to 1 minute but do not touch Wi-Fi":   nil,
		"Never turn off Wi-Fi and Bluetooth":                          nil,
		"Somehow turn off everything but Wi-Fi":                       nil,
		"Dim the lights and leave Wi-Fi on":                           nil,
		"Turn off Bluetooth if Wi-Fi is off":                          {"bluetooth"},
		"Turn on Do Not Disturb without changing Wi-Fi":               {"dnd"},
		"Turn off Wi-Fi and Bluetooth, but don't change the volume":   {"bluetooth", "wifi"},
		"Set the brightness to 5% and the volume to 9%, if you would": {"brightness", "volume_music"},
		"关闭蓝牙，不要关闭WLAN":                                               {"bluetooth"},
	} {
		var offered []string
		watcher := deciderFunc(func(q adapters.Question) (adapters.Choice, error) {
			for _, c := range q.Candidates {
				if c.Verb == "change_setting" {
					offered = append(offered, strings.Fields(c.Label)[0])
				}
			}
			return adapters.Choice{}, nil
		})
		_, err := agent.Decide(t.Context(), watcher, agent.Turn{Goal: goal, Screen: sheet("Home", "[Help]"), Capabilities: tools})
		if slices.Sort(offered); err != nil || !slices.Equal(slices.Compact(offered), want) {
			t.Errorf("%s: offered %q, %v", goal, offered, err)
		}
	}
}

func TestACountdownProvesNoTap(t *testing.T) {
	mug := func(lines ...string) adapters.Screen {
		return sheet("Mug", append(lines, "[Details]", "[Add to basket]", "[+]")...)
	}
	play(t, local.New(), agent.Turn{},
		scene{"Tap Details", script(mug("Offer ends in 10 s"), mug("Offer ends in 9 s")), "Details", "unproved"},
		scene{"Tap Details", script(mug("[Resend in 10 s]"), mug("[Resend in 9 s]")), "Details", "unproved"},
		scene{"Tap Details", script(mug("Offer ends in 10 s"), mug("Offer ends in 9 s", "Stoneware")), "Details", "verified"},
		scene{"Tap Add to basket", script(mug("[Items (1)]"), mug("[Items (2)]")), "Add to basket", "verified"},
		scene{"Tap Add to basket", script(mug("1 in your basket"), mug("2 in your basket")), "Add to basket", "verified"},
	)
}
