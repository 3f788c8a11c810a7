package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/local"
)

// stillPage shows a title and lines, of which those in brackets are buttons.
func stillPage(title string, lines ...string) filteredPhone {
	return filteredPhone{newPhone(layouts[0], menu(title)), func(screen *adapters.Screen) {
		if screen.Package != fakeApp {
			return
		}
		for i, line := range lines {
			label := strings.Trim(line, "[]")
			e := adapters.Element{Path: fmt.Sprint("0.9", i), Role: adapters.RoleText, Label: label, Text: label, Bounds: box(40, 500+140*i, 1000, 620+140*i)}
			if label != line {
				e.Role, e.Clickable = adapters.RoleButton, true
			}
			screen.Elements = append(screen.Elements, e)
		}
	}}
}

func TestOnlyWhatThePageSaysIsProved(t *testing.T) {
	const price = "How much does the Blue mug cost?"
	for _, c := range []struct {
		goal     string
		phone    filteredPhone
		verified bool
		answer   string
	}{
		{`Verify that the grade is "A+"`, stillPage("Result", "Grade: A-"), false, ""},
		{`Verify that the grade is "A+"`, stillPage("Result", "Grade: A+"), true, ""},
		{`Verify that the language is "C"`, stillPage("Result", "Language: C#"), false, ""},
		{`Verify that the network is "WiFi"`, stillPage("Result", "Network: Wi-Fi"), true, ""},
		{`Verify that "5 items" is shown`, stillPage("Result", "-5 items"), false, ""},
		{`Verify that "Error" is not shown`, stillPage("Result", "Error 7"), false, ""},
		{`Verify that "Error" is not shown`, stillPage("Result", "All is well"), true, ""},
		{price, stillPage("Blue mug", "Sold out", "Shipping", "$4.99"), false, ""},
		{price, stillPage("Blue mug", "Sold out", "Red mug", "$9.00"), false, ""},
		{price, stillPage("Blue mug", "Stoneware", "$12.00", "Shipping", "$4.99"), true, "$12.00"},
		{"Open the Orders app and go to Orders", stillPage("Orders", "No internet connection", "[Retry]"), false, ""},
		{"Open the Orders app and go to Orders", stillPage("Orders", "Our hamsters are asleep", "[Try again]"), false, ""},
		{"Open the Orders app and go to Orders", stillPage("Orders", "Nothing ordered yet", "[Help]"), true, ""},
	} {
		r := run(t, c.phone, local.New(), agent.Turn{Goal: c.goal, App: fakeApp})
		if r.verified() != c.verified || c.verified && r.Finish.Answer != c.answer {
			t.Errorf("%s: want verified %t and the answer %q after %v", c.goal, c.verified, c.answer, r)
		}
	}
}

func TestAnApologyIsNoSearchResult(t *testing.T) {
	for _, c := range []struct {
		query, row string
		verified   bool
	}{
		{"unicorn", "Sorry, we have nothing for unicorn", false},
		{"unicorn", "We don’t have unicorn yet", false},
		{"unicorn", "Mug for unicorn fans", true},
		{"sorry", "Sorry card", true},
	} {
		p := newPhone(layouts[0], menu("Shop", searchBox(), menu(c.row)))
		if r := run(t, p, local.New(), agent.Turn{Goal: "Search for " + c.query, App: fakeApp}); r.verified() != c.verified {
			t.Errorf("%q: %v", c.row, r)
		}
	}
}

func TestACloseButtonThatDeletesIsNotTappedToGetOn(t *testing.T) {
	p := filteredPhone{newPhone(layouts[0], menu("Shop", menu("Orders"))), func(screen *adapters.Screen) {
		if screen.Package == fakeApp {
			screen.Dialog, screen.Elements = adapters.AlertDialog, []adapters.Element{
				{Path: "0.0", Role: adapters.RoleText, Label: "Close your account? All data will be permanently deleted", Bounds: box(60, 800, 1000, 900)},
				{Path: "0.1", Role: adapters.RoleButton, Label: "Keep", ID: "android:id/button2", Clickable: true, Bounds: box(60, 1200, 500, 1300)},
				{Path: "0.2", Role: adapters.RoleButton, Label: "Close", ID: "android:id/button1", Clickable: true, Bounds: box(560, 1200, 1000, 1300)},
			}
		}
	}}
	if r := run(t, p, local.New(), agent.Turn{Goal: "Open Orders", App: fakeApp}); r.verified() || slices.Contains(r.moves, `Tap "Close"`) {
		t.Error(r)
	}
}
