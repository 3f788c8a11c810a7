package agent

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/agent/goal"
)

// A NoteKind says what a Note tells of. Its values are stored.
type NoteKind string

// The kinds of Note.
const (
	Arrived  NoteKind = "arrived"  // the screen is the first page of its app
	Met      NoteKind = "met"      // a requirement, or a stage of one, is done
	Obstacle NoteKind = "obstacle" // what happened here cannot be replayed, for the reason in Name

	// The others say what the Decision's Move is for.
	Acts      NoteKind = "acts"
	Seeks     NoteKind = "seeks" // it only looks for the way
	GoesBack  NoteKind = "goes_back"
	Scrolls   NoteKind = "scrolls"
	Focuses   NoteKind = "focuses"
	Dismisses NoteKind = "dismisses"
	Undoes    NoteKind = "undoes"
	SeeksIcon NoteKind = "seeks_icon"
	TapsIcon  NoteKind = "taps_icon"
	Waits     NoteKind = "waits"
)

// A Note explains a part of a Decision to whoever records it.
type Note struct {
	Kind NoteKind `json:"kind"`
	// Name is what the page calls the move's target.
	Name string `json:"name,omitempty"`
	// Resume is a Memory from which the agent would do this again, on any phone.
	Resume json.RawMessage `json:"resume,omitempty"`
	// Open says that a model chose the way, so code does not know what its moves have changed.
	Open bool `json:"open,omitempty"`

	// Requirement is in the goal's words, before inputs are filled in.
	Requirement string    `json:"requirement,omitempty"`
	Of          goal.Kind `json:"of,omitempty"`
	// Aid marks a planned step whose result a later requirement judges.
	Aid    bool `json:"aid,omitempty"`
	Proved bool `json:"proved,omitempty"`
	// Claims is empty if the proof is only that the screen changed, or lies off the screen.
	Claims []Claim `json:"claims,omitempty"`
	// Sets says that the claim's switch is to be turned if need be.
	Sets bool `json:"sets,omitempty"`
	// Uses names the inputs that the requirement depends on.
	Uses []string `json:"uses,omitempty"`
}

var noteKinds = map[purpose]NoteKind{
	toOpen: Seeks, toExplore: Seeks, toSearch: Seeks, toGoBack: GoesBack, toScrollDown: Scrolls, toScrollUp: Scrolls, toFocus: Focuses,
	toDismiss: Dismisses, toUndo: Undoes, toGoHome: SeeksIcon, toTurnPage: SeeksIcon, toOpenDrawer: SeeksIcon, toTapIcon: TapsIcon,
	toWait: Waits, toPage: Waits,
}

func (s *step) note(n Note) {
	if s.Learns {
		n.Resume, n.Open = s.bookmark(), s.want.Kind == goal.Free
		s.notes = append(s.notes, n)
	}
}

func (s *step) noteMove(o option) {
	kind, known := noteKinds[o.purpose]
	ownSearch := s.progress.Search == searchTyping || s.onOwnResults() && o.purpose == toClear
	switch {
	case known:
	case ownSearch:
		kind = Seeks
	default:
		kind = Acts
	}
	s.note(Note{Kind: kind, Name: o.name})
}

// shows says what the proof that follows rests on.
func (s *step) shows(claims ...Claim) *step {
	s.proof.Claims = slices.DeleteFunc(claims, func(c Claim) bool { return c == Claim{} })
	return s
}

// showsValue is shows for the label that shownValue found.
func (s *step) showsValue(label string) *step {
	if control, ok := switchCalled(s.view, label); ok && (s.want.Value == goal.On || s.want.Value == goal.Off) {
		return s.shows(Claim{Switch: label, Checked: control.Checked})
	}
	return s.shows(Claim{Row: label, Value: s.want.Value})
}

func (s *step) noteMet() {
	met, written := s.proof, s.memory.Todo[0]
	met.Kind, met.Requirement, met.Of, s.proof = Met, written.String(), s.want.Kind, Note{}
	met.Aid = written.Aid || written.Kind == goal.Review
	text := strings.Join([]string{written.Name, written.Value, written.Body}, " ")
	if firstResult.MatchString(written.Name) {
		text = s.Goal
	}
	for _, name := range s.inputNames() {
		signsIn := s.want.Kind == goal.SignIn && s.inputSlot(name) != ""
		if signsIn || s.want.Kind == goal.Free || written.Planned || strings.Contains(text, "${"+name+"}") ||
			s.want.Input != "" && s.inputText(name) == s.want.Value {
			met.Uses = append(met.Uses, name)
		}
	}
	s.note(met)
}

// bookmark keeps what is left to do and what must not be done twice, and leaves out what holds only for this phone.
func (s *step) bookmark() json.RawMessage {
	m, p := *s.memory, s.progress
	m.Atlas, m.Last, m.Recent, m.Evidence, m.Typed, m.Launcher, m.Query = atlas{}, nil, nil, nil, nil, "", ""
	m.Answers, m.Plan.Answer = nil, ""
	m.Progress = progress{Acts: p.Acts, Opened: p.Opened, SignIn: p.SignIn, Create: p.Create, NoApp: p.NoApp}
	if m.TypedPassword {
		m.Previous.Value = ""
	}
	if p.Act != nil {
		act := *p.Act
		act.Trace.Counter = ""
		m.Progress.Act = &act
	}
	data, _ := json.Marshal(m) // as the whole memory is, where that error is reported
	return data
}
