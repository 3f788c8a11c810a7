package flow

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
)

// State is all that a run needs to go on. It is stored, so add to it and never rename.
type State struct {
	Variables map[string]Value `json:"variables"`
	// FromPhone holds the variables whose values rest on something that the phone showed or said.
	FromPhone map[string]bool `json:"from_phone"`
	// Secret holds the variables whose handles came from secret inputs, and so may be revealed.
	Secret map[string]bool `json:"secret,omitempty"`
	// NonFinite holds the variables that are NaN or infinite, which JSON can only keep as texts.
	NonFinite map[string]bool `json:"non_finite,omitempty"`
	// Paths are those that have not finished, each before its descendants, and Turn is the index of the one that goes next.
	Paths []*Path `json:"paths"`
	Turn  int     `json:"turn"`
	// Steps numbers the visits of all paths, and whatever else the task does in between.
	Steps   int    `json:"steps"`
	Forks   int    `json:"forks"`
	Stopped bool   `json:"stopped,omitempty"`
	Ledger  Ledger `json:"ledger"`
	// Moved holds the last step at which each move was made under a RETRY, by its place and name.
	Moved map[string]int `json:"moved,omitempty"`
	// CutOff holds the summaries of the moves with outside effects that a node's timeout left without an answer.
	CutOff []string `json:"cut_off,omitempty"`
	// Trail holds the main flow's nodes that have been visited, by key.
	Trail map[string]Footprint `json:"trail,omitempty"`
}

// NewState returns the state before a flow's first node.
func NewState(start *Flow, variables map[string]Value) *State {
	s := &State{Variables: map[string]Value{}, FromPhone: map[string]bool{}, Paths: []*Path{{ID: "0", Place: Place{Key: start.Start}}}}
	for name, value := range variables {
		if !value.IsNull() {
			s.store(name, value)
		}
		if value.Str == task.SecretMask(name) {
			put(&s.Secret, name, true)
		}
	}
	return s
}

func (s *State) store(name string, value Value) {
	if s.Variables[name] = value; value.isNonFinite() {
		put(&s.NonFinite, name, true)
	}
}

// A Place is a node of the main flow, or of a called one.
type Place struct {
	Flow string `json:"flow,omitempty"`
	Key  string `json:"key"`
}

// A Path is the main line of a run, a forked one, or a called flow.
type Path struct {
	// ID is its parent's, a dot and a number.
	ID string `json:"id"`
	Place
	Visits int `json:"visits"`
	Depth  int `json:"depth,omitempty"` // of calls
	// Call is the ID of the path with which the present call began, and empty in the main flow.
	Call string `json:"call,omitempty"`
	// Open is the visit in progress.
	Open *OpenVisit `json:"open,omitempty"`
	// Marks hold, by node id, the step at which each running RETRY began.
	Marks map[string]int `json:"marks,omitempty"`
	// Retrying holds those of them that are past their first attempt.
	Retrying map[string]bool `json:"retrying,omitempty"`
	// Harmed is the last step at which this path, or one below it, paid or sent. Spent holds the RETRYs of which an earlier attempt did.
	Harmed int             `json:"harmed,omitempty"`
	Spent  map[string]bool `json:"spent,omitempty"`
}

func isWithin(id, ancestor string) bool {
	rest, below := strings.CutPrefix(id, ancestor)
	return below && (rest == "" || rest[0] == '.')
}

// start adds a path below parent.
func (s *State) start(parent *Path, place Place) *Path {
	id := parent.ID + "." + strconv.Itoa(parent.Open.Step) + "-" + strconv.Itoa(s.Forks)
	s.Paths = append(s.Paths, &Path{ID: id, Place: place, Depth: parent.Depth, Call: parent.Call})
	return s.Paths[len(s.Paths)-1]
}

// isWithinSince reports whether a path is the ancestor, or descends from what that started after a step.
func isWithinSince(id, ancestor string, step int) bool {
	if id == ancestor || !isWithin(id, ancestor) {
		return id == ancestor
	}
	digits, _, _ := strings.Cut(id[len(ancestor)+1:], "-")
	started, _ := strconv.Atoi(digits)
	return started > step
}

// An OpenVisit lasts until its node is done, through polls, pauses and crashes.
type OpenVisit struct {
	Step int `json:"step"`
	Pass int `json:"pass,omitempty"`
	// Spent leaves out outages and the time that people took.
	Spent  time.Duration `json:"spent,omitempty"`
	WakeAt time.Time     `json:"wake_at,omitzero"`
	// Awaits is the path that must finish first, with all its descendants. The visit's own path stands for its descendants alone.
	Awaits string             `json:"awaits,omitempty"`
	Moves  map[string]Outcome `json:"moves,omitempty"`
	Made   []string           `json:"made,omitempty"` // the moves' summaries, in order
	Notes  map[string]string  `json:"notes,omitempty"`
	Reply  *Reply             `json:"reply,omitempty"`
}

func (s *State) blocked(at int) bool {
	path := s.Paths[at]
	return path.Open != nil && path.Open.Awaits != "" &&
		slices.ContainsFunc(s.Paths[at+1:], func(other *Path) bool { return isWithin(other.ID, path.Open.Awaits) })
}

// pick gives the turn to the next path that can go on. If none can, it says when one will.
func (s *State) pick(now time.Time) (path *Path, wakeAt time.Time) {
	for offset := range s.Paths {
		at := (s.Turn + offset) % len(s.Paths)
		switch path := s.Paths[at]; {
		case s.blocked(at):
		case path.Open == nil || !path.Open.WakeAt.After(now):
			s.Turn = at
			return path, now
		case wakeAt.IsZero() || path.Open.WakeAt.Before(wakeAt):
			wakeAt = path.Open.WakeAt
		}
	}
	return nil, wakeAt
}

// retryBegan returns the step at which the outermost RETRY around a path began, or 0. With again, only one past its first attempt counts.
func (s *State) retryBegan(path *Path, again bool) (step int) {
	for _, around := range s.Paths {
		for id, mark := range around.Marks {
			if (!again || around.Retrying[id]) && isWithinSince(path.ID, around.ID, mark) && (step == 0 || mark < step) {
				step = mark
			}
		}
	}
	return step
}

// noteHarm records a move that pays or sends with every path whose RETRY it lies in.
func (s *State) noteHarm(path *Path) {
	for _, around := range s.Paths {
		for _, mark := range around.Marks {
			if isWithinSince(path.ID, around.ID, mark) {
				around.Harmed = max(around.Harmed, path.Open.Step)
			}
		}
	}
}

// harmedBefore reports whether an earlier attempt of a RETRY around a path paid or sent, by whichever node.
func (s *State) harmedBefore(path *Path) bool {
	for _, around := range s.Paths {
		for id := range around.Spent {
			if isWithinSince(path.ID, around.ID, around.Marks[id]) {
				return true
			}
		}
	}
	return false
}

// Asker returns the step of the node whose turn it is, unless that has its reply or has not begun.
func (s *State) Asker() int {
	if s.Turn >= len(s.Paths) || s.Paths[s.Turn].Open == nil || s.Paths[s.Turn].Open.Reply != nil {
		return 0
	}
	return s.Paths[s.Turn].Open.Step
}

// Answer hands the server's reply to the node that asked for it.
func (s *State) Answer(reply Reply) { s.Paths[s.Turn].Open.Reply = &reply }
