package agent_test

import (
	"slices"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A filteredPhone alters what its fake shows.
type filteredPhone struct {
	*fakePhone
	filter func(*adapters.Screen)
}

func (p filteredPhone) observe() adapters.Screen {
	screen := p.fakePhone.observe()
	p.filter(&screen)
	return screen
}

func TestTroubleOnTheOpenedPage(t *testing.T) {
	spinning := func(looks int) func(*adapters.Screen) {
		return func(screen *adapters.Screen) {
			if looks--; looks >= 0 {
				screen.Loading, screen.Elements, screen.Fingerprint = true, screen.Elements[:2], "spinner"
			}
		}
	}
	for name, c := range map[string]struct {
		filter func(*adapters.Screen)
		reason string
	}{
		"slow":        {spinning(3), ""},
		"never loads": {spinning(100), "NOTHING_TO_READ"},
		"crash":       {func(screen *adapters.Screen) { screen.Dialog = adapters.CrashDialog }, "CRASH_DIALOG"},
		"dialog": {func(screen *adapters.Screen) {
			screen.Dialog, screen.Elements = adapters.AlertDialog, screen.Elements[2:4]
		}, "NOT_FOUND"},
		"error": {func(screen *adapters.Screen) {
			screen.Elements = screen.Elements[:3]
			screen.Elements[2].Label = "Something went wrong"
		}, "PAGE_SHOWS_ERROR"},
	} {
		p := newPhone(layouts[0], settingsApp())
		r := run(t, filteredPhone{p, func(screen *adapters.Screen) {
			if p.title() == "Battery" {
				c.filter(screen)
			}
		}}, local.New(), agent.Turn{Goal: "View battery information"})
		if r.reason() != c.reason {
			t.Errorf("%s: want %q after %v", name, c.reason, r)
		}
	}
}

func TestRowsThatHideTheirTapsAreOpenedByName(t *testing.T) {
	p := newPhone(layout{rows: 6, shyRows: true}, settingsApp())
	if r := run(t, p, local.New(), agent.Turn{Goal: "Open Settings and go to About phone"}); !r.verified() || p.title() != "About device" {
		t.Errorf("on %q after %v", p.title(), r)
	}
}

func TestARowWithItsOwnSwitchIsLeftAsItWas(t *testing.T) {
	p := newPhone(layouts[0], settingsApp())
	r := run(t, filteredPhone{p, func(screen *adapters.Screen) {
		for i, element := range screen.Elements {
			screen.Elements[i].Clickable = element.Clickable || element.Checkable
		}
	}}, local.New(), agent.Turn{Goal: "Open Bluetooth settings"})
	if r.Finish != nil || p.root.find("Bluetooth").on || !slices.Contains(r.moves, `Tap "Bluetooth"`) {
		t.Errorf("Bluetooth is on: %t, after %v", p.root.find("Bluetooth").on, r)
	}
}

func TestOneOfSeveralLikeButtonsIsNotGuessed(t *testing.T) {
	p := newPhone(layouts[0], menu("Notes", header("Milk"), button("Archive", ""), header("Eggs"), button("Archive", "")))
	if r := run(t, p, local.New(), agent.Turn{Goal: "Open Notes and tap Archive"}); r.reason() != "AMBIGUOUS" || changed(nil, p.root) != "" {
		t.Errorf("changes %q after %v", changed(nil, p.root), r)
	}
}

func TestAGuessThatNeverLoadsIsLeft(t *testing.T) {
	p := newPhone(layouts[0], menu("Settings", menu("Amber"), menu("Birch", toggle("Cedar", false))))
	r := run(t, filteredPhone{p, func(screen *adapters.Screen) {
		if p.title() == "Amber" {
			screen.Loading = true
		}
	}}, local.New(), agent.Turn{Goal: "Turn on Cedar"})
	if !r.verified() || !p.root.find("Cedar").on {
		t.Error(r)
	}
}

func TestALockScreenIsHandedOver(t *testing.T) {
	locked := adapters.Screen{Package: "com.android.systemui", Elements: []adapters.Element{{Path: "0", Role: adapters.RoleText, Label: "Swipe up to unlock"}}}
	d, err := agent.Decide(t.Context(), local.New(), agent.Turn{Goal: "Open Settings", Screen: locked, CanAsk: true})
	if err != nil || d.Ask == nil || d.Ask.Type != task.Handoff {
		t.Errorf("%+v, %v", d, err)
	}
}

func TestAPersonSaysWhichApp(t *testing.T) {
	turn := agent.Turn{
		Goal: "Open Mail", CanAsk: true, Screen: openShop().observe(),
		Apps: []adapters.App{{ID: "org.example.one", Label: "Mail"}, {ID: "org.example.two", Label: "Mail"}},
	}
	d, err := agent.Decide(t.Context(), local.New(), turn)
	if err != nil || d.Ask == nil {
		t.Fatalf("%+v, %v", d, err)
	}
	turn.Memory, turn.Answer = d.Memory, "2"
	if d, err = agent.Decide(t.Context(), local.New(), turn); err != nil || d.Move == nil || d.Move.Action.App.ID != "org.example.two" {
		t.Errorf("%+v, %v", d, err)
	}
}

func TestAReceiptThatWasThereBeforeProvesNoPayment(t *testing.T) {
	p := openShop()
	p.notice = "Order placed"
	if r := run(t, p, local.New(), agent.Turn{Goal: "Open Basket and pay", App: fakeApp, Allow: task.Risks}); r.reason() != "NO_EVIDENCE" {
		t.Error(r)
	}
}
