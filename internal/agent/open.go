package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	errorPage  = regexp.MustCompile(`(?i)\b(error|unavailable|not (found|available)|went wrong|no (internet|network|connection)|(failed to|unable to|couldn.t|can.t|cannot) (load|open|connect))\b|失败|错误`)
	retryLabel = regexp.MustCompile(`(?i)^((tap to )?(retry|try again)|reload|erneut versuchen|wiederholen|(点击)?重试|重新加载)$`)
)

// errorPageLines is the most that an error page holds: a message, its detail and a button or two.
const errorPageLines = 4

func (s *step) openPage() verdict {
	if firstResult.MatchString(s.want.Name) {
		return s.tapNamed()
	}
	if s.want.Kind == goal.View && s.name.IsValue() {
		if v := s.readValue(); v.decided() {
			return v
		}
	}
	titled := s.grade(s.view.Title)
	// "Apps & notifications" is not the place to stop if it has a row "Notifications".
	if titled == terms.Part || titled == terms.Loose {
		if rows := s.namedRows(titled + 1); len(rows) > 0 && !rows[0].BesideSwitch {
			if v := s.openNamedRow(); v.decided() {
				return v
			}
		}
	}
	if v := s.provePage(titled); v.decided() {
		return v
	}
	if s.want.Kind == goal.View && !s.name.IsPage() && len(s.namedRows(terms.Part)) == 0 {
		if v := s.readValue(); v.decided() {
			return v
		}
	}
	return s.openNamedRow()
}

func (s *step) provePage(titled terms.Grade) verdict {
	opened := s.progress.Opened
	justOpened := opened != nil && s.changedSince(opened) && (s.moved == opened || s.moved != nil && s.moved.Purpose == toWait)
	switch {
	case s.showsQuery(), s.onLauncher(), s.Screen.Dialog != "" && !justOpened, s.progress.NoApp && s.describesApp():
		return verdict{}
	case titled != terms.None && s.isBare() && errorPage.MatchString(s.view.Heading),
		(titled != terms.None || justOpened || s.grade(s.view.Tab) >= terms.Loose) && s.offersOnlyRetry():
		return fail(task.CheckFailed, "PAGE_SHOWS_ERROR", "could not %s: %s says %.120q. Check the app and its connection", s.want, s.where(), s.view.Heading)
	case titled != terms.None:
		return s.shows(Claim{Title: s.view.Title}).proved("%s is open", s.where())
	case s.grade(s.view.Tab) >= terms.Loose:
		return s.shows(Claim{Tab: s.view.Tab}).proved("the tab %.80q is selected", s.view.Tab)
	case s.headedByItsSwitch():
		return s.shows(Claim{Title: s.view.Title}).proved("%s is headed by the switch %.80q", s.where(), s.view.Switches[0].Name)
	case !justOpened:
		return verdict{}
	}
	if slices.ContainsFunc(s.formFields(), func(f page.Field) bool { return f.Value == opened.Label }) && s.content() != opened.Content {
		return s.shows(Claim{Holds: opened.Label}).proved("the row %.80q opened an editor that holds that name", opened.Label)
	}
	for _, heading := range []string{s.view.Title, s.view.Heading} {
		// A page may word its title more fully than the row that leads to it: "Order history" for "Orders".
		fuller := heading == s.view.Title && heading != opened.Title && s.Screen.Dialog == "" &&
			s.name.Share(heading) == 1 && len(terms.Of(heading)) <= len(s.name.Core())+1
		if (fuller || s.grade(heading) != terms.None && s.content() != opened.Content) && !errorPage.MatchString(heading) {
			if s.shows(Claim{Heading: heading}); heading == s.view.Title {
				s.shows(Claim{Title: heading})
			}
			return s.proved("the row %.80q opened a page headed %.80q", opened.Label, heading)
		}
	}
	doubt := fmt.Sprintf("the row %.80q led to %s, which does not carry that name", opened.Label, s.where())
	if s.HasExpect && opened.Switch == "" && s.Screen.Dialog == "" && len(s.namedRows(terms.Part)) == 0 {
		return s.unproved(doubt)
	}
	s.progress.Miss = doubt + " (if it is the right page, add `expect` to say what it shows)"
	return verdict{}
}

func (s *step) isBare() bool {
	return len(s.view.Switches) == 0 && len(lineNames(s.view)) <= errorPageLines
}

// offersOnlyRetry tells an error page by its button, however it words the error.
func (s *step) offersOnlyRetry() bool {
	return s.Screen.Dialog == "" && s.isBare() && slices.ContainsFunc(s.view.Rows, func(row page.Row) bool { return retryLabel.MatchString(row.Name) })
}

// headedByItsSwitch finds "Wi-Fi settings" in a page of another name that starts with that switch and has no other.
func (s *step) headedByItsSwitch() bool {
	return s.name.IsSettings() && s.Screen.Dialog == "" && s.atlas.Here != nowhere && s.atlas.here().AtTop &&
		len(s.view.Switches) == 1 && len(s.namedSwitches()) == 1 && lineNames(s.view)[0] == s.view.Switches[0].Name &&
		!slices.ContainsFunc(s.view.Rows, func(row page.Row) bool {
			return row.Split && len(row.Details) > 0 || row.Element.Clickable && !row.BesideSwitch && s.grade(row.Name) != terms.None
		})
}

// describesApp tells Settings' page about an app from the app.
func (s *step) describesApp() bool {
	return slices.ContainsFunc(s.view.Rows, func(row page.Row) bool { return policy.OfLabel(row.Name) == task.Destruction })
}

// openNamedRow offers the untried rows that have the requirement's name.
func (s *step) openNamedRow() verdict {
	if s.Screen.Dialog != "" || s.atlas.Here == nowhere || s.onOwnResults() {
		return verdict{}
	}
	here, wantsPage := s.atlas.here(), s.want.Kind == goal.Open || s.want.Kind == goal.View
	var options []option
	rows := s.namedRows(terms.Part)
	if len(rows) == 0 && wantsPage {
		rows = best(s, s.inertRows(), terms.Loose, rowName)
	}
	for _, row := range rows {
		o, at := tapRow(toOpen, row), here.index(row.Name)
		switch {
		case row.Element.Disabled:
			s.progress.Miss = fmt.Sprintf("the row %.80q is disabled", row.Name)
		case row.BesideSwitch && (!row.Split || !wantsPage || s.progress.Opened != nil):
			s.progress.Miss = cmp.Or(s.progress.Miss, fmt.Sprintf("%.80q is a switch, and no page has that name", row.Name))
		case (s.risk(o) != "" || s.want.Kind == goal.View && goal.IsCommand(row.Name)) && !s.asksToOpen():
			s.progress.Miss = fmt.Sprintf("%.80q is a command, which looking does not tap", row.Name)
		case s.worn(o):
		case at < 0 || here.Entries[at].Tried == 0:
			options = append(options, o)
		case s.moved != nil && s.moved.Label == row.Name && !s.changedSince(s.moved):
			s.progress.Miss = fmt.Sprintf("nothing happened when %.80q was tapped", row.Name)
			if s.risk(o) == "" && !row.BesideSwitch && !goal.IsCommand(row.Name) {
				options = append(options, o) // phones drop a tap now and then
			}
		}
	}
	return verdict{options: options}
}

// asksToOpen tells "open the Sign in page" from "find the Pay button".
func (s *step) asksToOpen() bool {
	return s.want.Kind == goal.Open || s.want.Kind == goal.View && s.name.IsPage()
}
