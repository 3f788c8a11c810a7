package agent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/policy"
)

// grade compares a label with what the requirement names.
func (s *step) grade(label string) terms.Grade {
	if s.want.Whole != "" && terms.NewName(s.want.Whole).Grade(label) >= terms.Loose {
		return terms.Exact
	}
	return s.name.Grade(label, append(s.atlas.titles(), s.view.Tab)...)
}

// best returns the items whose labels fit the requirement best, and at least as well as least.
func best[T any](s *step, items []T, least terms.Grade, label func(T) string) []T {
	var found []T
	for _, item := range items {
		switch grade := s.grade(label(item)); {
		case grade > least:
			found, least = []T{item}, grade
		case grade == least:
			found = append(found, item)
		}
	}
	return found
}

// namedRows returns the rows that have the requirement's name and can be tapped.
func (s *step) namedRows(least terms.Grade) []page.Row {
	rows := slices.DeleteFunc(slices.Clone(s.view.Rows), func(row page.Row) bool { return !row.Element.Clickable || row.Clipped })
	return best(s, rows, least, rowName)
}

// inertRows returns the texts of a list whose rows may take taps without saying so.
func (s *step) inertRows() []page.Row {
	return slices.DeleteFunc(slices.Clone(s.view.Rows), func(row page.Row) bool {
		return !s.view.Inert || !s.inList(row) || row.BesideSwitch || row.Name == s.view.Title
	})
}

func rowName(row page.Row) string { return row.Name }

func (s *step) inList(row page.Row) bool {
	return s.view.List != nil && strings.HasPrefix(row.Element.Path, s.view.List.Path+".")
}

func (s *step) buttons() []page.Row {
	return slices.DeleteFunc(slices.Clone(s.view.Rows), func(row page.Row) bool {
		return !row.Element.Clickable || row.Element.Disabled || len(row.Details) > 0
	})
}

// acceptButton returns the button that says yes to the dialog or prompt.
func (s *step) acceptButton() (page.Row, bool) {
	buttons := slices.DeleteFunc(s.buttons(), func(row page.Row) bool { return policy.Refuses(row.Name) })
	if at := slices.IndexFunc(buttons, func(row page.Row) bool { return policy.Accepts(row.Element) }); at >= 0 {
		return buttons[at], true
	}
	if s.Screen.Dialog != "" && len(buttons) == 1 {
		return buttons[0], true
	}
	return page.Row{}, false
}

func (s *step) buttonMatching(pattern *regexp.Regexp) (page.Row, bool) {
	buttons := s.buttons()
	if at := slices.IndexFunc(buttons, func(row page.Row) bool { return pattern.MatchString(row.Name) }); at >= 0 {
		return buttons[at], true
	}
	return page.Row{}, false
}

func (s *step) hasButton(pattern *regexp.Regexp) bool {
	_, ok := s.buttonMatching(pattern)
	return ok
}

// saying returns the first plain text that fits the pattern.
func (s *step) saying(pattern *regexp.Regexp) string {
	for _, row := range s.view.Rows {
		if !row.Element.Clickable && pattern.MatchString(row.Element.Label) {
			return row.Element.Label
		}
	}
	return ""
}
