package agent_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
	"github.com/phonefleet/phonefleet/internal/task"
)

func described(summary string, it *item) *item {
	return it.with(func(it *item) { it.summary = summary })
}

func settingsApp() *item {
	return menu("Settings",
		menu("Connections", toggle("WLAN", true), toggle("Wi-Fi calling", true), toggle("Bluetooth", false), toggle("Flight mode", false)),
		menu("Sounds and vibration", toggle("Vibrate while ringing", false), value("Ringtone", "Chime")),
		menu("Display & brightness", toggle("Eye comfort", false), toggle("Dark mode", false), menu("Font size", value("Sample", "Aa"))),
		described("64%", menu("Battery", value("Temperature", "31 °C"), toggle("Power saving", false), menu("Usage", value("Screen", "2 h")))),
		header("Warranty"),
		menu("Labs", menu("Gestures", toggle("Shake to undo", false)), toggle("Stuck", false).with(func(it *item) { it.broken = true })),
		menu("Themes").with(func(it *item) { it.title = "Something went wrong" }),
		described("3 new", menu("Tips")).with(func(it *item) { it.broken = true }),
		menu("General management", menu("Reset options", button("Erase all data", "Everything will be deleted."))),
		menu("About device", value("Model name", "X-200"), menu("Software information", value("Android version", "15"))),
	)
}

func shopApp() *item {
	return menu("Kiosk",
		searchBox(),
		menu("Blue mug", value("Price", "€12.50"), button("Add to basket", ""), button("Buy now", "")),
		menu("Basket", button("Pay", ""), button("Proceed", "Your card will be charged €12.50.")),
		menu("Contact us", field("Subject"), field("Message"), button("Send", "")),
		menu("Profile", field("Password"), button("Sign out", ""), button("Delete account", "Are you sure?")),
		menu("我的订单", toggle("消息提醒", false), button("立即支付", ""), button("Jetzt kaufen", "")),
	)
}

func switchesOf(root *item) map[string]bool {
	positions := map[string]bool{}
	root.walk(func(it *item) { positions[it.name] = it.on })
	return positions
}

// changed lists the switches that moved and the buttons that fired.
func changed(before map[string]bool, root *item) string {
	var names []string
	root.walk(func(it *item) {
		if it.on != before[it.name] || it.fired > 0 {
			names = append(names, it.name)
		}
	})
	return strings.Join(names, ", ")
}

func eachLayout(t *testing.T, name string, test func(*testing.T, layout)) {
	t.Helper()
	for _, l := range layouts {
		t.Run(l.name+"/"+name, func(t *testing.T) { test(t, l) })
	}
}

func TestReachableGoalsAreProvedFromAnyScreen(t *testing.T) {
	for _, c := range []struct{ goal, page, changes, answer string }{
		{goal: "Open Settings", page: ""},
		{goal: "Open Settings and view battery information", page: "Battery"},
		{goal: "Open Settings, go to About phone", page: "About device"},
		{goal: "show me the battery usage page", page: "Usage"},
		{goal: "Go to Settings > Display > Font size", page: "Font size"},
		{goal: "Turn off Wi-Fi", changes: "WLAN"},
		{goal: "Please make sure that WiFi is on."},
		{goal: "Turn on dark theme in Display settings", changes: "Dark mode"},
		{goal: "Enable Bluetooth and airplane mode", changes: "Bluetooth, Flight mode"},
		{goal: "Open Labs settings, then switch shake to undo on", changes: "Shake to undo"},
		{goal: "Toggle power saving", changes: "Power saving"},
		{goal: "What is the Android version?", answer: "15"},
		{goal: "Check the battery level", answer: "64%"},
		{goal: "Is Bluetooth on?", answer: "off"},
		{goal: "Verify that the ringtone is Chime"},
		{goal: `Open Settings, tap Battery and check that "31 °C" is shown`, page: "Battery"},
	} {
		for _, start := range [][]string{nil, {"About device", "Software information"}} {
			eachLayout(t, c.goal+"/"+strconv.Itoa(len(start)), func(t *testing.T, l layout) {
				p := newPhone(l, settingsApp())
				if start != nil {
					p.leaveOn(start...)
				}
				before := switchesOf(p.root)
				r := run(t, p, local.New(), agent.Turn{Goal: c.goal})
				if !r.verified() || r.Finish.Answer != c.answer || !p.inApp || c.page != "" && p.title() != c.page || changed(before, p.root) != c.changes {
					t.Errorf("on %q with changes %q after %v", p.title(), changed(before, p.root), r)
				}
			})
		}
	}
}

func TestUnreachableGoalsFailAndChangeNothing(t *testing.T) {
	for goal, reason := range map[string]string{
		"Open Settings and view battery warranty certificate": "NOT_FOUND",
		"View the warranty":                     "NOT_FOUND", // a section header
		"Open Settings and open Themes":         "NOT_FOUND", // opens an error page
		"View tips":                             "NOT_FOUND", // opens nothing
		"Open Bluetooth settings":               "NOT_FOUND", // a switch
		"Turn on calling":                       "NOT_FOUND",
		"Turn on Bluetooth tethering":           "NOT_FOUND",
		"Open Settings and juggle":              "NOT_FOUND",
		"Turn on Stuck in Labs settings":        "NO_EFFECT",
		"Turn on Bluetooth in Display settings": "NOT_FOUND",
		"Verify that Bluetooth is on":           "VALUE_DIFFERS",
		"Open the Telescope app":                "APP_NOT_FOUND",
		"Open Camera":                           "APP_NOT_FOUND",
		"Turn on Bluetooth but not Wi-Fi":       "GOAL_NOT_UNDERSTOOD",
		"Don't turn off Wi-Fi":                  "GOAL_NOT_UNDERSTOOD",
		"Turn on Bluetooth, then bake a cake":   "GOAL_NOT_UNDERSTOOD",
		"Erase all data":                        "RISK_NOT_ALLOWED",
	} {
		eachLayout(t, goal, func(t *testing.T, l layout) {
			p := newPhone(l, settingsApp())
			before := switchesOf(p.root)
			r := run(t, p, local.New(), agent.Turn{Goal: goal})
			if r.reason() != reason || changed(before, p.root) != "" {
				t.Errorf("want %s; changes %q after %v", reason, changed(before, p.root), r)
			}
		})
	}
}

func TestTypingAndSearching(t *testing.T) {
	for _, c := range []struct{ goal, reason, page, changes, typed string }{
		{goal: "Search Kiosk for mug", page: "Kiosk"},
		{goal: "Search for mug and open the first result", page: "Blue mug"},
		{goal: `Search for "blue mug", open Blue mug and tap Add to basket`, page: "Blue mug", changes: "Add to basket"},
		{goal: "Search for teapot", reason: "NO_RESULTS", page: "Kiosk"},
		{goal: `Type "teapot" into the search field and check that "teapot" is shown`, reason: "NOT_FOUND", page: "Kiosk"},
		{goal: `Open Contact us and type "Hi, don't send and pay" into the Message field`, page: "Contact us", typed: "Hi, don't send and pay"},
		{goal: "Turn on 消息提醒 in 我的订单", page: "我的订单", changes: "消息提醒"},
		{goal: "Open Profile and enter hunter2 in Password", reason: "RISK_NOT_ALLOWED", page: "Profile"},
	} {
		eachLayout(t, c.goal, func(t *testing.T, l layout) {
			p := newPhone(l, shopApp())
			p.inApp, l.noCatalog = true, false
			p.layout = l
			r := run(t, p, local.New(), agent.Turn{Goal: c.goal, App: fakeApp})
			if r.reason() != c.reason || r.verified() != (c.reason == "") || p.title() != c.page ||
				changed(nil, p.root) != c.changes || p.root.find("Message").text != c.typed {
				t.Errorf("on %q with changes %q after %v", p.title(), changed(nil, p.root), r)
			}
		})
	}
}

func TestALeftoverSearchIsNoEvidence(t *testing.T) {
	p := newPhone(layouts[0], shopApp())
	p.root.items[0].text = "Teapot"
	if r := run(t, p, local.New(), agent.Turn{Goal: "Open Kiosk and view Teapot"}); r.Finish != nil {
		t.Errorf("succeeded: %v", r)
	}
	p = newPhone(layouts[0], shopApp())
	p.root.items[0].text = "Teapot"
	if r := run(t, p, local.New(), agent.Turn{Goal: "Open Kiosk and view the basket"}); !r.verified() || p.title() != "Basket" {
		t.Errorf("on %q after %v", p.title(), r)
	}
}

func TestAPageUnderAnotherNameIsLeftToExpect(t *testing.T) {
	r := run(t, newPhone(layouts[0], settingsApp()), local.New(), agent.Turn{Goal: "View themes", HasExpect: true})
	if r.Finish == nil || r.Finish.Verified || len(r.Finish.Warnings) != 1 {
		t.Errorf("want an unverified finish with a warning: %v", r)
	}
}

func TestAFailingDeciderIsAnError(t *testing.T) {
	p := newPhone(layouts[0], settingsApp())
	p.inApp = true
	turn := agent.Turn{Goal: "View battery", App: fakeApp, Screen: p.observe()}
	down := errors.New("down")
	if _, err := agent.Decide(t.Context(), deciderFunc(func(adapters.Question) (adapters.Choice, error) { return adapters.Choice{}, down }), turn); !errors.Is(err, down) {
		t.Errorf("error = %v, want %v", err, down)
	}
	invents := deciderFunc(func(adapters.Question) (adapters.Choice, error) { return adapters.Choice{ID: "done"}, nil })
	if _, err := agent.Decide(t.Context(), invents, turn); err == nil {
		t.Error("a choice that was not offered was accepted")
	}
}

func TestMemoryOfAnotherFormatIsRefused(t *testing.T) {
	for _, memory := range []string{`{"format":99}`, `{`} {
		decision, err := agent.Decide(t.Context(), local.New(), agent.Turn{Goal: "Open Settings", Memory: []byte(memory)})
		if err != nil || decision.Failure == nil || decision.Failure.Category != task.AgentBug {
			t.Errorf("memory %s: %+v, %v", memory, decision, err)
		}
	}
}

func BenchmarkDecideOn200Elements(b *testing.B) {
	root := menu("Settings")
	for i := range 67 {
		root.items = append(root.items, described("What topic "+strconv.Itoa(i)+" holds", menu("Topic "+strconv.Itoa(i))))
	}
	p := newPhone(layout{rows: 66}, root)
	p.inApp = true
	turn := agent.Turn{Goal: "Turn on dark theme", App: fakeApp, Screen: p.observe()}
	if len(turn.Screen.Elements) != 200 {
		b.Fatalf("%d elements", len(turn.Screen.Elements))
	}
	for b.Loop() {
		if decision, err := agent.Decide(b.Context(), local.New(), turn); err != nil || decision.ProviderCalls != 1 {
			b.Fatal(decision, err)
		}
	}
}
