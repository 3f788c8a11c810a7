package agent

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

// outOfPatience ends a hopeless search with its cause, just before the step
// limit would end it without. A search that has hardly begun runs into the limit.
func (s *step) outOfPatience() bool {
	const fairSearch, reserve, withoutLimit = 12, 3, 100
	switch moves := s.progress.Moves; {
	case s.mayEscalate():
		return moves >= fairSearch || s.StepsLeft != 0 && moves >= s.StepsLeft // the model gets the other half
	case s.StepsLeft == 0:
		return moves >= withoutLimit
	default:
		return moves >= fairSearch && s.StepsLeft <= reserve
	}
}

// explore offers the harmless moves that may still bring the requirement into view.
func (s *step) explore() verdict {
	if s.atlas.Here == nowhere || s.outOfPatience() {
		return verdict{}
	}
	if s.onOwnResults() {
		return s.exploreResults()
	}
	if field, ok := s.view.SearchField(); ok && field.Value != "" && s.view.Up == nil && !s.progress.Typing.Cleared && !s.pinned() {
		return s.empty(field) // a filter left in place hides rows
	}
	var options []option
	if !s.pinned() {
		options = s.doors()
	}
	options = append(options, s.scrolls(len(options) == 0)...)
	options = append(options, s.searchOption()...)
	options = slices.DeleteFunc(options, s.worn)
	if back, ok := s.back(len(options) == 0); ok && !s.worn(back) {
		options = append(options, back)
	}
	return verdict{options: options}
}

// isDoor reports whether a tap on the row should do no more than open a page.
func (s *step) isDoor(row page.Row) bool {
	return s.looksLikeDoor(row) && s.risk(tapRow(toExplore, row)) == ""
}

// looksLikeDoor judges the row by itself. Reading the whole screen for each row
// is too slow for a long list, so that is left until one is chosen.
func (s *step) looksLikeDoor(row page.Row) bool {
	element := row.Element
	if !element.Clickable || element.Disabled || element.Selected || row.BesideSwitch || row.Clipped {
		return false
	}
	door, known := s.doorsSeen[element.Path]
	if !known {
		door = !goal.IsCommand(row.Name) && !policy.IsSearch(element) && policy.OfLabel(row.Name) == "" &&
			len(policy.Classes(s.RiskWords, adapters.Action{Kind: adapters.Tap}, &element, adapters.Screen{Package: s.Screen.Package})) == 0
		s.doorsSeen[element.Path] = door
	}
	return door
}

// pinned reports whether the requirement must be met on this very page. "Tap
// Delete" means the button here, and not one that some other page has.
func (s *step) pinned() bool {
	switch s.want.Kind {
	case goal.Tap, goal.Do:
		return s.want.Here || len(s.name.Core()) < 2 && (goal.IsCommand(s.want.Name) || policy.OfLabel(s.want.Name) != "")
	case goal.Type, goal.See:
		return true
	default:
		return s.progress.Acts > 0
	}
}

// confined reports whether the requirement lies at or below the page on which it was taken up.
func (s *step) confined() bool {
	if previous := s.memory.Previous.Kind; previous == "" || previous == goal.App {
		return false
	}
	return s.want.Within || s.want.Kind == goal.Do || s.want.Kind == goal.Tap && policy.OfLabel(s.want.Name) != ""
}

func (s *step) doors() []option {
	here := s.atlas.here()
	var options []option
	for _, row := range s.view.Rows {
		if at := here.index(row.Name); at >= 0 && s.atlas.promising(s.atlas.Here, here.Entries[at]) && s.looksLikeDoor(row) {
			o := tapRow(toExplore, row)
			o.offer.Tried = here.Entries[at].Tried
			options = append(options, o)
		}
	}
	return options
}

// scrolls leads to the unseen parts of the list and, once no door is left in view, to those out of view.
func (s *step) scrolls(doorsUsedUp bool) []option {
	here := s.atlas.here()
	if s.view.List == nil || here.Barren {
		return nil
	}
	down, up := !here.SeenBottom, !here.SeenTop
	revisit := !down && !up
	if revisit && !s.pinned() {
		up, down = s.doorsOutOfView(doorsUsedUp)
	}
	var options []option
	if down {
		options = append(options, scroll(toScrollDown, s.view.List.Bounds, true))
	}
	if up {
		options = append(options, scroll(toScrollUp, s.view.List.Bounds, false))
	}
	for i := range options {
		if revisit {
			options[i].offer.Tried = 1
		}
	}
	return options
}

// doorsOutOfView says which ways lead to untried doors, or with orTried to any that is still promising.
func (s *step) doorsOutOfView(orTried bool) (above, below bool) {
	here, visible := s.atlas.here(), lineNames(s.view)
	var inView []int
	for _, row := range s.view.Rows {
		if at := here.index(row.Name); at >= 0 && slices.Contains(visible, row.Name) && row.Element.Bounds.Top >= s.view.List.Bounds.Top {
			inView = append(inView, at)
		}
	}
	if len(inView) == 0 {
		return false, false
	}
	middle := inView[len(inView)/2]
	for i, e := range here.Entries {
		if !slices.Contains(visible, e.Name) && (orTried || e.Tried == 0) && s.atlas.promising(s.atlas.Here, e) {
			above, below = above || i < middle, below || i > middle
		}
	}
	return above, below
}

func (s *step) back(lastResort bool) (option, bool) {
	here := s.atlas.here()
	o := press(toGoBack, adapters.KeyBack)
	o.offer.Tried = here.Backs
	// Text and fields are on the page that the goal opened, but an app may have resumed below it.
	resumed := (s.want.Kind == goal.See || s.want.Kind == goal.Type) && s.view.Up != nil && s.memory.Previous.Kind == goal.App
	switch {
	case here.Root, s.pinned() && !resumed, s.confined() && s.atlas.Here == 1:
		return o, false
	case here.Parent != nowhere:
		return o, true
	case s.view.Up != nil:
		// The task did not open this page: an earlier task or requirement left it showing.
		o.offer.Verb = "back_out"
		return o, true
	}
	looksLikeRoot := terms.NewName(s.memory.AppName).Grade(here.name()) == terms.Exact
	return o, lastResort || !looksLikeRoot
}

func (s *step) notFound() verdict {
	var titles []string
	for _, p := range s.atlas.Places {
		if p.Title != "" && !slices.Contains(titles, p.Title) {
			titles = append(titles, p.Title)
		}
	}
	const mostTitles = 8
	searched := fmt.Sprintf("%d pages", len(s.atlas.Places))
	switch {
	case len(s.atlas.Places) < 2:
		searched = s.where()
	case len(titles) > 0:
		searched += fmt.Sprintf(", among them %.40q", titles[:min(len(titles), mostTitles)])
	}
	sought := fmt.Sprintf("%.80q", s.want.Name)
	if s.want.Name == "" {
		sought = "a field to type into"
	}
	return fail(task.Unverified, "NOT_FOUND",
		"could not %s: %s. Looked through %s. Use the words that the app shows, and name the way there, as in \"Open Settings > Display\"",
		s.want, cmp.Or(s.progress.Miss, sought+" was not found"), searched)
}
