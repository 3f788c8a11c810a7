// Package local is the offline decider. It ranks candidates by the words that
// they share with the goal, and by how phones commonly group their settings.
package local

import (
	"context"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
)

// The worth of each kind of move. A clue in a row beats looking further, which
// beats a guess; and every page of one level is seen before any of the next.
const (
	namedRow      = 100
	rowWithWords  = 80 // all of the goal's words
	relatedRow    = 50
	leaveStranger = 48 // back from a page that an earlier task left open
	rowWithAWord  = 35
	unseenBelow   = 31
	unseenAbove   = 30
	search        = 28
	catchAllRow   = 20
	firstBack     = 15
	anyRow        = 10
	seenScroll    = 9
	triedRow      = 5
	lastBack      = 1
)

type decider struct{}

// New returns a decider that needs no model and no network.
func New() adapters.Decider { return decider{} }

// Offline tells the agent that this decider is no model, and so cannot work on a step that code does not understand.
func (decider) Offline() {}

// Decide picks the candidate of most worth, and the first of equals.
func (decider) Decide(ctx context.Context, question adapters.Question) (adapters.Choice, error) {
	if err := ctx.Err(); err != nil {
		return adapters.Choice{}, err
	}
	sought := newSubject(question.Subgoal)
	var choice adapters.Choice
	most := 0.0
	for _, candidate := range question.Candidates {
		if worth := sought.worth(candidate, question.Screen); worth > most {
			choice.ID, most = candidate.ID, worth
		}
	}
	return choice, nil
}

// A subject is what the subgoal is about.
type subject struct {
	name     terms.Name
	headings []string // under which it is commonly found
	isTap    bool
}

func newSubject(subgoal string) subject {
	wanted := goal.Requirement{Name: subgoal}
	if requirements, err := goal.Parse(subgoal); err == nil {
		wanted = requirements[len(requirements)-1]
	}
	return subject{name: terms.NewName(wanted.Name), headings: headingsOver(terms.Of(wanted.Name)), isTap: wanted.Kind == goal.Tap}
}

func (s subject) worth(candidate adapters.Candidate, screen adapters.Screen) float64 {
	fresh := candidate.Tried == 0
	switch verb := candidate.Verb; {
	case strings.HasPrefix(verb, "back") && fresh && s.isTap && s.name.Grade(page.Read(screen).Title) != terms.None:
		return namedRow // the row to tap is the one that opened this page
	case verb == "back_out" && fresh && s.clue(page.Read(screen).Title) < relatedRow:
		return leaveStranger
	case verb == "back_out" && fresh:
		return search + 1
	case verb == "back" && fresh:
		return firstBack
	case verb == "back", verb == "back_out":
		return lastBack
	case strings.HasPrefix(verb, "scroll") && !fresh:
		return seenScroll
	case verb == "scroll_down":
		return unseenBelow
	case verb == "scroll_up":
		return unseenAbove
	case verb == "search":
		return search
	case !fresh:
		return triedRow + s.clue(candidate.Label)/namedRow
	}
	return s.clue(candidate.Label)
}

// clue rates a row by its name and, for less, by the lines under it.
func (s subject) clue(label string) float64 {
	name, _, _ := strings.Cut(label, " | ")
	if grade := s.name.Grade(name); grade != terms.None {
		return namedRow + float64(grade)
	}
	inName, inLabel := s.name.Share(name), s.name.Share(label)
	said := terms.Of(name)
	heading := slices.IndexFunc(s.headings, func(heading string) bool { return slices.Contains(said, heading) })
	switch {
	case inLabel == 1:
		return rowWithWords + inName
	case inName > 0 && terms.NewName(name).Share(strings.Join(s.name.Core(), " ")) == 1:
		return rowWithWords - 1 // "Battery" on the way to "battery saver"
	case heading >= 0:
		return relatedRow + 10*inLabel + 5/float64(heading+1)
	case inLabel >= 0.5:
		return rowWithAWord + 5*(inName+inLabel)
	case inLabel > 0, slices.ContainsFunc(said, func(term string) bool { return slices.Contains(catchAll, term) }):
		return catchAllRow + inLabel
	}
	return anyRow
}
