package uitree

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

// at makes a node that spans the screen's width, from top to bottom.
func at(top, bottom int, facts adapters.Element, children ...*Node) *Node {
	facts.Bounds = adapters.Rect{Top: top, Right: 1000, Bottom: bottom}
	return &Node{Element: facts, Children: children}
}

func text(top int, text string) *Node { return at(top, top+50, adapters.Element{Text: text}) }

func screenOf(nodes ...*Node) adapters.Screen {
	return Normalise("app", []*Node{at(0, 2000, adapters.Element{}, nodes...)})
}

func TestElementsGetTheirPathsRolesAndLabels(t *testing.T) {
	hidden := text(900, "Hidden")
	hidden.Hidden = true
	screen := screenOf(at(0, 2000, adapters.Element{Scrollable: true},
		at(0, 100, adapters.Element{Clickable: true},
			at(0, 100, adapters.Element{}, text(0, "Wi-Fi"), text(50, "Home")),
			at(0, 100, adapters.Element{}, at(20, 50, adapters.Element{Checkable: true, Text: "ON"}))),
		text(200, "Dark mode"), at(200, 250, adapters.Element{Checkable: true}),
		text(300, "Volume"), at(350, 400, adapters.Element{Role: adapters.RoleSlider, Description: "38%"}),
		at(500, 600, adapters.Element{Role: adapters.RoleField, Text: "Search", Hint: "Search"}),
		hidden, text(2000, "Below the screen"), text(1000, " ")))
	var got []string
	for _, e := range screen.Elements {
		got = append(got, fmt.Sprintf("%s %s %s", e.Path, e.Role, e.Label))
	}
	want := []string{
		"0.0 list ", "0.0.0 button Wi-Fi | Home", "0.0.0.0.0 text Wi-Fi", "0.0.0.0.1 text Home", "0.0.0.1.0 switch Wi-Fi | Home",
		"0.0.1 text Dark mode", "0.0.2 switch Dark mode", "0.0.3 text Volume", "0.0.4 slider Volume", "0.0.5 field Search",
	}
	if !slices.Equal(got, want) {
		t.Errorf("elements:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if field := screen.Elements[len(screen.Elements)-1]; field.Text != "" {
		t.Errorf("an empty field has the text %q", field.Text)
	}
}

func TestAPasswordAppearsNowhere(t *testing.T) {
	screen := screenOf(at(0, 100, adapters.Element{Clickable: true},
		at(0, 100, adapters.Element{Password: true, Text: "hunter2", Description: "hunter2"}, text(0, "hunter2"))))
	if printed := fmt.Sprint(screen); strings.Contains(printed, "hunter2") {
		t.Errorf("screen = %s", printed)
	}
}

func TestFingerprintFollowsWhatTheScreenShows(t *testing.T) {
	facts := func(e adapters.Element) *Node { return at(0, 50, e) }
	field := func(text string) *Node { return facts(adapters.Element{Role: adapters.RoleField, Text: text}) }
	password := func(text string) *Node { return facts(adapters.Element{Password: true, Text: text}) }
	widget := func(clock string) *Node { return at(0, 50, adapters.Element{Clickable: true}, text(0, clock)) }
	for name, tc := range map[string]struct {
		a, b *Node
		same bool
	}{
		"shift":            {text(23, "a"), text(25, "a"), true},
		"clock":            {widget("9:59\u202fAM"), widget("10:00\u202fAM"), true},
		"password content": {password("abc"), password("xyz"), true},
		"password length":  {password(""), password("abc"), false},
		"text":             {text(0, "1 item"), text(0, "2 items"), false},
		"typed time":       {field("9:00"), field("9:30"), false},
		"switch":           {facts(adapters.Element{Checkable: true}), facts(adapters.Element{Checkable: true, Checked: true}), false},
	} {
		a, b := screenOf(tc.a), screenOf(tc.b)
		if (a.Fingerprint == b.Fingerprint) != tc.same || a.Revision == b.Revision {
			t.Errorf("%s: %+v and %+v", name, a, b)
		}
	}
}
