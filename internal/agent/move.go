package agent

import (
	"fmt"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
)

// A purpose says why a move is made, and so what the next step learns from it.
// Its values are stored in memory.
type purpose string

const (
	toAct        purpose = "act"  // carries the requirement out
	toOpen       purpose = "open" // taps a row that has the requirement's name
	toExplore    purpose = "explore"
	toGoBack     purpose = "back"
	toScrollDown purpose = "scroll_down"
	toScrollUp   purpose = "scroll_up"
	toSearch     purpose = "search"
	toFocus      purpose = "focus"
	toClear      purpose = "clear"
	toType       purpose = "type"
	toSubmit     purpose = "submit"
	toLaunch     purpose = "launch"
	toGoHome     purpose = "home"
	toTurnPage   purpose = "turn_page"
	toOpenDrawer purpose = "drawer"
	toTapIcon    purpose = "icon"
	toDismiss    purpose = "dismiss"
	toUndo       purpose = "undo"
	toWait       purpose = "wait"
	toPage       purpose = "page" // shows the decider further candidates
	toAnswer     purpose = "answer"
	toUseTool    purpose = "tool"
)

// An option is a move that the current step could make.
type option struct {
	Move
	purpose purpose
	name    string // of the row, switch or field
	// offer is how the decider sees it. Its ID is given when it is asked.
	offer adapters.Candidate
	// stage tells apart the confirmations of one command, which may share a label.
	stage int
	// reopens says that the row bears the task's own text, which is no command whatever it says.
	reopens bool

	// In an open step: its place among the candidates, whether it changes
	// what the app holds, and the text that it types or answers.
	rank  float64
	edits bool
	text  string
}

func tap(why purpose, name string, element adapters.Element) option {
	return option{
		Move:    Move{Summary: fmt.Sprintf("Tap %.80q", name), Action: &adapters.Action{Kind: adapters.Tap, At: element.Bounds.Center()}, Target: &element},
		purpose: why, name: name,
		offer: adapters.Candidate{Verb: "tap", Label: element.Label, Role: element.Role},
	}
}

func tapRow(why purpose, row page.Row) option { return tap(why, row.Name, row.Element) }

func lookAgain() option { return option{Move: Move{Summary: "Look again"}, purpose: toWait} }

func press(why purpose, key adapters.Key) option {
	names := map[adapters.Key]string{adapters.KeyBack: "Back", adapters.KeyHome: "Home", adapters.KeyEnter: "Enter"}
	return option{
		Move:    Move{Summary: "Press " + names[key], Action: &adapters.Action{Kind: adapters.PressKey, Key: key}},
		purpose: why, name: names[key], offer: adapters.Candidate{Verb: string(key)},
	}
}

// scroll moves by little more than half the area, so that no row passes unseen.
func scroll(why purpose, area adapters.Rect, down bool) option {
	x, fifth := area.Center().X, (area.Bottom-area.Top)/5
	low, high := adapters.Point{X: x, Y: area.Bottom - fifth}, adapters.Point{X: x, Y: area.Top + fifth}
	if down {
		return swipe(why, "Scroll down", low, high)
	}
	return swipe(why, "Scroll up", high, low)
}

func swipe(why purpose, summary string, from, to adapters.Point) option {
	return option{
		Move:    Move{Summary: summary, Action: &adapters.Action{Kind: adapters.Swipe, At: from, To: to}},
		purpose: why, offer: adapters.Candidate{Verb: string(why)},
	}
}

func (s *step) record(o option) *sentMove {
	sent := &sentMove{
		Purpose: o.purpose, Summary: o.Summary, Label: o.name,
		Fingerprint: s.Screen.Fingerprint, Package: s.Screen.Package, Title: s.view.Title,
		OnDialog: s.Screen.Dialog != "", Content: s.content(), Secret: o.Secret != "",
	}
	if o.purpose == toType && !o.Target.Password {
		sent.Text = o.Action.Text
	}
	if o.purpose == toAct {
		sent.Face = s.faceFor(o.name)
	}
	if o.purpose == toAct && (s.want.Kind == goal.Do || s.want.Kind == goal.Confirm) {
		// A confirmation hides what the page showed before the command.
		sent.Trace = s.traceOf(s.want.Name)
		if sent.Trace.Command = o.name; s.progress.Act != nil {
			sent.Trace = s.progress.Act.Trace
		}
	}
	for _, control := range s.view.Switches {
		if control.Name == o.name && o.name != "" {
			sent.Switch = position(control.Element.Checked)
		}
	}
	return sent
}

// A move wears out after six uses on one screen, or two that change nothing.
const (
	wornOut       = 6
	wearOfNothing = 2
)

func (s *step) worn(o option) bool { return s.wearOf(o) >= wornOut && o.Action != nil }

func (s *step) wearOf(o option) int { return s.progress.Wear[wearKey(s.Screen.Fingerprint, o.Summary)] }

func wearKey(fingerprint, summary string) string { return fingerprint + " " + summary }

func (s *step) wear(move *sentMove, amount int) {
	if s.progress.Wear == nil {
		s.progress.Wear = map[string]int{}
	}
	s.progress.Wear[wearKey(move.Fingerprint, move.Summary)] += amount
}
