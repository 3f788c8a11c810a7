package agent

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

// searchStage is how far the agent is with a search of its own, made to find a requirement.
type searchStage string

const (
	searchTyping searchStage = "typing"
	searchDone   searchStage = "done"
)

var (
	queryEcho    = regexp.MustCompile(`(?i)^(search|no|0|nothing|keine)\b|\b(results? for|not found|no match|couldn.t find|did you mean)|没有|未找到|无结果|无匹配|搜索`)
	notTextEntry = regexp.MustCompile(`(?i)voice|lens|camera|clear|close|engine|history|语音`)
	noResults    = regexp.MustCompile(`(?i)^(no|0) (\w+ )?(results?|match)|^nothing (was )?found|^keine (ergebnisse|treffer)|未找到|无结果|没有.*结果`)
	apology      = regexp.MustCompile(`\b(sorry|unfortunately|oops|leider|nichts|nothing (for|found|like|here|match\w*)|` +
		`(no|0|zero) (\w+ )?(results?|match\w*|items?|products?|hits))\b|(n't|not|unable to) (find|have|match)\b|抱歉|找不到|暂无`)
	kindWords = regexp.MustCompile(`(?i)( (settings?|information|info|details|page|screen|menu|section|options?|switch|button))+$`)
)

func echoesQuery(label string) bool { return queryEcho.MatchString(label) }

// searchEntry returns the search field, or the button that opens one.
func (s *step) searchEntry() (adapters.Element, bool) {
	if field, ok := s.view.SearchField(); ok {
		return field.Element, true
	}
	for _, element := range s.Screen.Elements {
		if element.Clickable && !element.Checkable && !element.Disabled && policy.IsSearch(element) &&
			!notTextEntry.MatchString(element.Label+element.ID) && policy.OfLabel(element.Label) == "" {
			return element, true
		}
	}
	return adapters.Element{}, false
}

// searchField also takes the lone field that a tap on the search button brought up.
func (s *step) searchField() (page.Field, bool) {
	if field, ok := s.fieldInUse(); ok {
		return field, true
	}
	if field, ok := s.view.SearchField(); ok {
		return field, true
	}
	if s.moved != nil && s.moved.Purpose == toSearch && s.changedSince(s.moved) && len(s.view.Fields) == 1 {
		return s.view.Fields[0], true
	}
	return page.Field{}, false
}

func (s *step) results(query string) []page.Row {
	wanted := terms.NewName(query)
	if slices.ContainsFunc(s.view.Rows, func(row page.Row) bool { return noResults.MatchString(row.Name) }) {
		return nil
	}
	field, _ := s.searchField()
	return slices.DeleteFunc(slices.Clone(s.view.Rows), func(row page.Row) bool {
		text := strings.Join(append([]string{row.Name}, row.Details...), " ")
		holds := wanted.Share(text) == 1 || strings.Contains(words.Fold(text), words.Fold(query))
		apologizes := apology.MatchString(strings.ReplaceAll(words.Fold(text), words.Fold(query), "_"))
		return !holds || apologizes || echoesQuery(row.Name) || row.Element.Bounds.Center().Y < field.Element.Bounds.Bottom ||
			!row.Element.Clickable && !s.inList(row)
	})
}

// search proves a goal's own search by a result, never by the words in the field.
func (s *step) search() verdict {
	query, t := s.want.Value, s.progress.Typing
	if s.Screen.Dialog != "" && len(s.view.Fields) == 0 {
		return verdict{}
	}
	field, ok := s.searchField()
	if !ok && !t.Submitted {
		if entry, ok := s.searchEntry(); ok && !s.worn(openSearch(entry)) {
			return verdict{options: []option{openSearch(entry)}}
		}
		return verdict{}
	}
	if ok {
		if v := s.fill(field, query); v.decided() {
			return v
		}
	}
	s.memory.Query = query
	// A list that typing left as it was has not been searched yet.
	if results := s.results(query); len(results) > 0 && (t.Submitted || s.content() != t.Before) {
		return s.shows(Claim{Result: query}).proved("the search for %.80q lists %.80q", query, results[0].Name)
	}
	if ok && !t.Submitted {
		return must(submit(field))
	}
	if v := s.wait(1); v.decided() {
		return v
	}
	if s.HasExpect {
		return s.unproved("no result holds those words")
	}
	return fail(task.CheckFailed, "NO_RESULTS",
		"the search for %.80q shows no result with those words. Check the spelling, or add `expect` to say what the search should show", query)
}

func openSearch(entry adapters.Element) option {
	name, _, _ := strings.Cut(entry.Label, " | ")
	return tap(toSearch, cmp.Or(name, "Search"), entry)
}

func submit(field page.Field) option {
	o := press(toSubmit, adapters.KeyEnter)
	o.Target = &field.Element
	return o
}

// searchOption offers the app's search as a way to the requirement, once.
func (s *step) searchOption() []option {
	if s.progress.Search != "" || s.pinned() || s.confined() || s.want.Kind == goal.Search || s.want.Kind == goal.SignIn || s.want.Kind == goal.Create || policy.OfLabel(s.want.Name) == task.Credentials {
		return nil
	}
	entry, ok := s.searchEntry()
	var o option
	switch {
	case ok:
		o = openSearch(entry)
	case s.atlas.here().HasSearch && s.view.List != nil:
		o = scroll(toScrollUp, s.view.List.Bounds, false)
	default:
		return nil
	}
	o.offer = adapters.Candidate{Verb: "search", Label: s.ownQuery()}
	return []option{o}
}

func (s *step) ownQuery() string { return kindWords.ReplaceAllString(s.want.Name, "") }

// continueSearch types the agent's own query. Whatever goes wrong with it only ends that search.
func (s *step) continueSearch() verdict {
	p := s.progress
	field, ok := s.searchField()
	if ok && s.want.Kind != goal.Search && s.atlas.Here != nowhere {
		v := s.fill(field, s.ownQuery())
		switch {
		case v.move != nil && !s.worn(*v.move) && s.risk(*v.move) == "":
			return v
		case !v.decided() && !p.Typing.Submitted && s.content() == p.Typing.Before && s.risk(submit(field)) == "":
			return must(submit(field))
		}
		p.SearchPlace = s.atlas.Here
	}
	if p.Typing.Typed {
		s.memory.Query = s.ownQuery()
	}
	p.Search, p.Typing = searchDone, typing{}
	return s.pursue()
}

// onOwnResults reports whether the screen shows the results of the agent's own search.
func (s *step) onOwnResults() bool {
	return s.progress.SearchPlace != nowhere && slices.ContainsFunc(s.view.Fields, func(f page.Field) bool { return f.Value == s.ownQuery() })
}

func (s *step) exploreResults() verdict {
	const mostResults = 3
	var options []option
	for _, row := range s.results(s.ownQuery()) {
		o, named := tapRow(toExplore, row), s.grade(row.Name) != terms.None
		if named {
			o.purpose = toOpen
		}
		// The result for a switch such as "Use location" reads as a command, but only leads to it.
		leadsToSwitch := named && s.want.Kind == goal.Switch && !row.BesideSwitch && s.risk(o) == ""
		if !slices.Contains(s.progress.Results, row.Name) && len(s.progress.Results) < mostResults && (leadsToSwitch || s.isDoor(row)) {
			options = append(options, o)
		}
	}
	if len(options) > 0 {
		return verdict{options: options}
	}
	s.memory.Query = ""
	if here := s.atlas.here(); !here.Barren {
		at := slices.IndexFunc(s.view.Fields, func(f page.Field) bool { return f.Value == s.ownQuery() })
		return s.empty(s.view.Fields[at])
	}
	return must(press(toGoBack, adapters.KeyBack))
}

// showsQuery reports whether the screen holds search results, whose words may only echo the query.
func (s *step) showsQuery() bool {
	field, ok := s.view.SearchField()
	return ok && field.Value != "" || s.memory.Query != "" || s.onOwnResults()
}
