package agent

import (
	"cmp"
	"slices"

	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/task"
)

// learn updates the memory with what came of the last move.
func (s *step) learn() {
	if last := s.memory.Last; last != nil {
		s.memory.Last, last.Outcome = nil, s.Last
		s.recount(last)
		if last.Purpose == toUseTool && s.Last != task.Stale {
			s.progress.Tool = last
		}
		if last.Purpose != toPage && last.Purpose != toWait {
			s.progress.Page = 0
		}
		if s.Last == task.Stale || s.Last == task.Refused {
			s.learnUnsent(last)
		} else {
			s.moved = last
			s.learnSent(last)
		}
	}
	if len(s.formFields()) == 0 && s.Screen.Dialog == "" && !s.blank() && s.moved != nil && !opensEditor(s.moved.Label) && s.moved.Purpose != toWait {
		s.memory.OwnEditor = false
	}
	if s.Screen.Package == s.memory.App {
		s.memory.Away = false
	}
	s.locate()
	s.survey()
}

// recount tells the decider of the move.
func (s *step) recount(last *sentMove) {
	const remembered = 8
	result := "the screen changed"
	if !s.changedSince(last) {
		result = "nothing changed"
	}
	s.memory.Recent = append(s.memory.Recent[max(0, len(s.memory.Recent)-remembered+1):], last.Summary+" ("+string(s.Last)+"): "+result)
}

func (s *step) learnUnsent(last *sentMove) {
	s.memory.Risky = slices.DeleteFunc(s.memory.Risky, func(key string) bool { return key == last.RiskKey })
	if s.Last == task.Refused {
		s.wear(last, wearOfNothing)
		s.progress.Launch.Refused = s.progress.Launch.Refused || last.Purpose == toLaunch
	}
}

func (s *step) learnSent(last *sentMove) {
	p := s.progress
	if last.Purpose == toWait || last.Purpose == toPage {
		return
	}
	p.Waits, p.Detour = 0, last.Purpose == toExplore
	p.Moves++
	if !s.changedSince(last) {
		s.wear(last, wearOfNothing)
	}
	s.learnAuthorship(last)
	switch last.Purpose {
	case toAct:
		p.Acts, p.Act, s.memory.Query = p.Acts+1, last, ""
	case toOpen, toExplore:
		if p.Opened = nil; last.Purpose == toOpen {
			p.Opened = last
		}
		if p.Search == searchDone && s.atlas.Here == p.SearchPlace {
			p.Results = append(p.Results, last.Label)
		}
		if s.changedSince(last) {
			s.memory.Query = ""
		}
	case toGoBack:
		p.Opened, s.memory.Query = nil, ""
	case toSearch:
		p.Search, p.Typing = searchTyping, typing{}
	case toFocus, toClear, toType, toSubmit:
		p.Typing.learn(last)
		if last.Purpose == toClear {
			s.memory.Query = ""
		}
	case toLaunch, toGoHome, toTurnPage, toOpenDrawer, toTapIcon:
		s.learnLaunching(last)
	default:
	}
}

// learnAuthorship keeps track of which text and which form are the task's own.
func (s *step) learnAuthorship(last *sentMove) {
	m := s.memory
	switch {
	case last.Secret:
		m.SecretOn = last.Package + " " + last.Title
	case last.Covered:
		m.SecretOn = ""
	}
	switch {
	case last.Purpose == toType && last.Text == "":
		m.TypedPassword = true
	case last.Purpose == toType && !slices.Contains(m.Typed, last.Text):
		m.Typed = append(m.Typed, last.Text)
	case last.Purpose == toAct && opensEditor(last.Label):
		m.OwnEditor = true
	}
	if m.OwnEditor && s.want.Kind == goal.Free {
		m.Made = m.Made || last.Purpose == toType
		m.Saved = m.Made && last.Purpose != toType && (m.Saved || last.Purpose == toAct && saveLabel.MatchString(last.Label))
	}
}

// locate finds the screen in the atlas. A dialog or a blank screen lies over
// the current place and is none itself.
func (s *step) locate() {
	a, from := s.atlas, s.atlas.Here
	if s.moved != nil && s.moved.Purpose == toAct && (s.want.Kind == goal.Press || s.want.Kind == goal.Scroll) {
		from = nowhere // the goal's own Back or scroll opens no page below this one
	}
	var why purpose
	if s.moved != nil && from != nowhere {
		why = s.moved.Purpose
	}
	door := s.countTry(why)
	switch {
	case s.Screen.Dialog != "" || s.blank():
		return
	case why == toGoBack && s.leftApp():
		a.here().Root, a.here().Parent, s.memory.Away = true, nowhere, true
		a.Here = nowhere
		return
	case s.onLauncher() || s.memory.Away:
		a.Here = nowhere
		return
	case s.onOwnResults():
		a.Here = s.progress.SearchPlace
		return
	case slices.Contains([]purpose{toScrollDown, toScrollUp, toFocus, toClear, toType, toSubmit}, why) && a.here().Package == s.Screen.Package:
		s.learnScroll(why)
		return
	}
	var isNew bool
	a.Here, isNew = a.find(s.Screen.Package, s.view)
	switch {
	case a.Here == from:
	case why == toGoBack:
		a.adopt(a.Here, from)
	case from != nowhere && why != toDismiss:
		a.adopt(from, a.Here)
		if door != nil {
			door.Leads = a.Here
		}
		if isNew {
			here := a.here()
			here.AtTop, here.SeenTop, here.Barren = true, true, why == toSearch
		}
	}
}

// countTry notes the move on the place that it was made on, and returns the door that it took.
func (s *step) countTry(why purpose) *entry {
	if why == "" {
		return nil
	}
	here := s.atlas.here()
	if why == toGoBack {
		here.Backs++
	}
	if at := here.index(s.moved.Label); at >= 0 && (why == toOpen || why == toExplore) {
		here.Entries[at].Tried++
		return &here.Entries[at]
	}
	return nil
}

func (s *step) leftApp() bool {
	return s.onLauncher() || s.atlas.here().Parent == nowhere && s.Screen.Package != s.memory.App && s.Screen.Package != s.moved.Package
}

func (s *step) learnScroll(why purpose) {
	if why != toScrollDown && why != toScrollUp {
		return
	}
	here, stuck := s.atlas.here(), !s.changedSince(s.moved)
	if !stuck {
		here.AtTop = false
		return
	}
	s.wear(s.moved, wornOut)
	if why == toScrollDown {
		here.SeenBottom = true
	} else {
		here.AtTop, here.SeenTop = true, true
	}
}

// survey adds what is in view to the current place.
func (s *step) survey() {
	if s.atlas.Here == nowhere || s.Screen.Dialog != "" || s.blank() || s.onOwnResults() {
		return
	}
	here := s.atlas.here()
	here.Title = cmp.Or(here.Title, s.view.Title)
	grew := here.merge(lineNames(s.view), s.moved != nil && s.moved.Purpose == toScrollUp)
	if grew && s.moved != nil && (s.moved.Purpose == toScrollDown || s.moved.Purpose == toScrollUp) {
		// The length of a list is no reason to give up, so only its first scrolls count.
		const countedScrolls = 5
		if here.Scrolls++; here.Scrolls > countedScrolls {
			s.progress.Moves--
		}
	}
	if grew && s.moved != nil && s.moved.Purpose == toExplore {
		here.SeenBottom = false // a row such as "Advanced" has unfolded
	}
	if s.view.List == nil {
		here.AtTop, here.SeenTop = true, true
	}
	if here.AtTop && here.Heading == "" {
		here.Heading = s.view.Heading
	}
	here.SeenBottom = here.SeenBottom || s.view.List == nil || s.view.EndsInView
	if _, ok := s.searchEntry(); ok {
		here.HasSearch = true
	}
	for _, row := range s.view.Rows {
		if at := here.index(row.Name); at >= 0 && !row.Clipped {
			here.Entries[at].Door = !here.Barren && s.looksLikeDoor(row)
		}
	}
}
