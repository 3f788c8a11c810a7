package recording

import (
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Turn is one decision of the agent's. It is stored, without its Screen.
type Turn struct {
	Screen adapters.Screen `json:"-"`
	// Last is the outcome of the move before.
	Last  task.Outcome `json:"last,omitempty"`
	Notes []agent.Note `json:"notes,omitempty"`
	Move  *agent.Move  `json:"move,omitempty"`
	// Answer is that of the last turn.
	Answer string `json:"answer,omitempty"`
}

// TurnOf keeps what a recording needs of a decision.
func TurnOf(screen adapters.Screen, last task.Outcome, chosen agent.Decision) Turn {
	turn := Turn{Screen: screen, Last: last, Notes: chosen.Notes, Move: chosen.Move}
	switch {
	case chosen.Ask != nil && chosen.Move == nil:
		turn.Notes = append(turn.Notes, agent.Note{Kind: agent.Obstacle, Name: "it needed a person's reply; put that in the goal or an input"})
	case chosen.Finish != nil:
		turn.Answer = chosen.Finish.Answer
	}
	return turn
}

// A move reached the phone, or else marks the arrival at an app's first page.
type move struct {
	agent.Move
	agent.Note
	on, then adapters.Screen
	// page is the last screen that was no dialog.
	page adapters.Screen
}

func (m move) is(kind adapters.ActionKind) bool { return m.Action != nil && m.Action.Kind == kind }

// A part is the moves that served one requirement, and the screen on which it was met.
type part struct {
	agent.Note
	moves  []move
	screen adapters.Screen
	// covered says that the screen is a pop-up which is about to be dismissed.
	covered bool
}

func partsOf(trail []Turn) (parts []part) {
	var moves []move
	var lastPage adapters.Screen
	for i, turn := range trail {
		if turn.Screen.Dialog == "" {
			lastPage = turn.Screen
		}
		if last := len(moves) - 1; last >= 0 && moves[last].then.Revision == "" {
			if waits := turn.Move != nil && turn.Move.Action == nil && len(turn.Notes) == 1; !waits {
				moves[last].then = turn.Screen
			}
		}
		sent := turn.Move != nil && turn.Move.Action != nil && i+1 < len(trail) && (trail[i+1].Last == task.Performed || trail[i+1].Last == task.Unknown)
		for _, note := range turn.Notes {
			switch {
			case note.Kind == agent.Met:
				parts, moves = append(parts, part{Note: note, moves: moves, screen: turn.Screen}), nil
			case note.Kind == agent.Arrived:
				moves = append(moves, move{Note: note, on: turn.Screen, then: turn.Screen})
			case note.Kind == agent.Dismisses && len(moves) == 0 && len(parts) > 0 && parts[len(parts)-1].endsOnPopUp():
				// The pop-up may not show on another phone, so the effect is what lies behind it.
				last := &parts[len(parts)-1]
				if last.covered = !sent; sent {
					last.screen = trail[i+1].Screen
					last.moves = append(last.moves, move{Move: *turn.Move, Note: note, on: turn.Screen, then: last.screen})
				}
			case note.Kind != agent.Obstacle && sent:
				moves = append(moves, move{Move: *turn.Move, Note: note, on: turn.Screen, page: lastPage})
			}
		}
	}
	return parts
}

// readings returns the answer that the parts' claims give.
func readings(parts []part) string {
	var values []string
	for _, p := range parts {
		for _, claim := range p.Claims {
			if value, shown := claim.Reading(p.screen); shown {
				values = append(values, value)
			}
		}
	}
	return strings.Join(values, "; ")
}

// hasEffect reports whether the part does something, and does not just bring about a state.
func (p part) hasEffect() bool {
	return slices.Contains([]goal.Kind{goal.Tap, goal.Do, goal.Confirm, goal.Press, goal.Create, goal.Free}, p.Of) && !p.Sets
}

func (p part) endsOnPopUp() bool {
	return p.screen.Dialog != "" && len(p.Claims) == 0 && (p.hasEffect() || p.Of == goal.SignIn)
}

func (p part) acts() []move {
	return slices.DeleteFunc(slices.Clone(p.moves), func(m move) bool { return m.Kind != agent.Acts || m.is(adapters.Launch) })
}

// direct returns the moves without those that only looked around.
func (p part) direct() (kept []move) {
	for _, m := range p.moves {
		switch {
		case m.Kind == agent.Scrolls, m.Kind == agent.SeeksIcon, m.Kind == agent.Focuses && m.Target.Role == adapters.RoleField:
		case m.Kind == agent.Arrived:
			kept = append(slices.DeleteFunc(kept, func(before move) bool {
				return before.Kind != agent.Dismisses && before.Kind != agent.TapsIcon && before.Risk == ""
			}), m)
		case m.isHarmless() && m.is(adapters.Tap) && m.on.Fingerprint == m.then.Fingerprint:
		case m.Kind == agent.GoesBack, m.Kind == agent.Undoes, m.Kind == agent.Dismisses && m.is(adapters.PressKey) && m.on.Dialog == "":
			if from := detourStart(kept, m); from >= 0 {
				kept = kept[:from]
			} else {
				kept = append(kept, m)
			}
		default:
			kept = append(kept, m)
		}
	}
	return kept
}

func (m move) isHarmless() bool { return m.Kind == agent.Seeks && m.Risk == "" && !m.Open }

// detourStart returns the move that a return takes back with all that followed it, or -1.
func detourStart(kept []move, back move) int {
	landing := page.Read(back.then).Title
	for i, m := range slices.Backward(kept) {
		switch {
		case m.Kind == agent.Dismisses:
		case !m.isHarmless():
			return -1
		case m.on.Package == back.then.Package && m.on.Dialog == back.then.Dialog && page.Read(m.on).Title == landing:
			return i
		}
	}
	return -1
}

func (m move) launches() bool { return m.is(adapters.Launch) || m.Kind == agent.TapsIcon }
