package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	percentage   = regexp.MustCompile(`^\d{1,3} ?%`)
	barePrice    = regexp.MustCompile(`^([$€£¥￥] ?[\d.,]+|[\d.,]+ ?[€元])$`)
	quantity     = regexp.MustCompile(`(?i)-?[\d.,]+\s*(second|minute|hour|day)s?\b`)
	bareQuantity = regexp.MustCompile(`^` + quantity.String() + `$`)
	errorPage    = regexp.MustCompile(`(?i)\b(error|unavailable|not (found|available)|went wrong|no (internet|network|connection)|(failed to|unable to|couldn.t|can.t|cannot) (load|open|connect))\b|失败|错误`)
	retryLabel   = regexp.MustCompile(`(?i)^((tap to )?(retry|try again)|reload|erneut versuchen|wiederholen|(点击)?重试|重新加载)$`)
	// sign leaves out a hyphen that joins or parts words.
	sign        = regexp.MustCompile(`[\p{Sm}\p{Sc}#*%★]|\b-+(\s|$)|^-`)
	priceLabel  = regexp.MustCompile(`(?i)^((our|sale|unit|current) )?(price|cost|now|only|preis|价格|售价|现价):?$`)
	otherCharge = regexp.MustCompile(`(?i)^(\S+ ){0,2}(shipping|delivery|postage|tax|vat|fees?|deposit|(sub)?total|was|save|discount|coupon|` +
		`balance|basket|cart|versand\w*)( \S+){0,2}:?$|运费|配送费|优惠|原价|合计`)
	soldOut = regexp.MustCompile(`(?i)\b(sold out|out of stock|unavailable|ausverkauft)\b|售罄|缺货`)
)

// errorPageLines is the most that an error page holds: a message, its detail and a button or two.
const errorPageLines = 4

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

// showsQuery reports whether the screen holds search results, whose words may only echo the query.
func (s *step) showsQuery() bool {
	field, ok := s.view.SearchField()
	return ok && field.Value != "" || s.memory.Query != "" || s.onOwnResults()
}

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

func (s *step) seeText() verdict {
	if s.want.Value == goal.Absent {
		return s.missText()
	}
	screen := s.Screen
	screen.Elements = nil
	for _, element := range s.Screen.Elements {
		typed := slices.ContainsFunc(s.view.Fields, func(f page.Field) bool { return f.Value != "" && f.Element.Path == element.Path })
		if !typed && (!s.showsQuery() || !echoesQuery(element.Label)) {
			screen.Elements = append(screen.Elements, element)
		}
	}
	if evidence := check.Evaluate(task.Check{Text: s.want.Name}, screen); evidence.Satisfied {
		return s.shows(Claim{Text: s.want.Name}).proved("%s on %s", evidence.Observed, s.where())
	}
	return s.wait(1)
}

// missText proves that a text is not on the screen, which a dialog must not cover.
func (s *step) missText() verdict {
	evidence := check.Evaluate(task.Check{NoText: s.want.Name}, s.Screen)
	switch {
	case evidence.Satisfied && s.Screen.Dialog != "":
		return verdict{}
	case evidence.Satisfied:
		return s.shows(Claim{NoText: s.want.Name}).proved("%s on %s", evidence.Observed, s.where())
	}
	if v := s.wait(1); v.decided() {
		return v
	}
	return fail(task.CheckFailed, "VALUE_DIFFERS", "expected no %.80q, but %s shows %s. Mend the app or the goal", s.want.Name, s.where(), evidence.Observed)
}

// readValue proves a requirement that asks for a value, or says what it must be.
func (s *step) readValue() verdict {
	label, value, ok := s.shownValue()
	if rivals := s.rivalValues(label); ok && len(rivals) > 1 {
		at, open := s.which(fmt.Sprintf("%s shows several values for %.80q. Which is meant?", s.where(), label), rivals)
		if open.decided() {
			return open
		}
		value = rivals[at]
	}
	switch {
	case !ok:
		return verdict{}
	case s.want.Kind != goal.Assert:
		s.memory.Answers = append(s.memory.Answers, value)
		s.showsReading(label, value)
	case !sameValue(s.want.Value, value):
		return fail(task.CheckFailed, "VALUE_DIFFERS", "expected %.80q to be %.80q, but it is %.80q on %s. Mend the app or the goal", label, s.want.Value, value, s.where())
	default:
		s.showsValue(label)
	}
	met := s.proved("%.80q is %.120q on %s", label, value, s.where())
	if s.want.Kind != goal.Assert {
		s.memory.Evidence[len(s.memory.Evidence)-1].Value = value
	}
	return met
}

// rivalValues returns the different values that rows of one name show.
func (s *step) rivalValues(label string) []string {
	var values []string
	for _, row := range s.view.Rows {
		if row.Name == label && len(row.Details) > 0 && !row.BesideSwitch && !row.Clipped &&
			(row.Name != s.view.Title || s.inList(row)) && !slices.Contains(values, row.Details[0]) {
			values = append(values, row.Details[0])
		}
	}
	return values
}

// sameValue also finds a quantity such as "30 seconds" in "After 30 seconds of inactivity".
func sameValue(wanted, shown string) bool {
	if bareQuantity.MatchString(wanted) {
		return words.Fold(wanted) == words.Fold(strings.Join(quantity.FindAllString(shown, -1), " "))
	}
	return words.Fold(wanted) == words.Fold(shown) ||
		!strings.ContainsAny(wanted, "0123456789") && terms.NewName(wanted).Grade(shown) == terms.Exact && signs(wanted) == signs(shown)
}

// signs returns the symbols that tell "A+" from "A-" and "C#" from "C".
func signs(text string) string {
	return strings.ReplaceAll(strings.Join(sign.FindAllString(words.Fold(text), -1), ""), " ", "")
}

func (s *step) shownValue() (label, value string, ok bool) {
	if s.showsQuery() || s.Screen.Dialog != "" {
		return "", "", false
	}
	if s.want.Kind == goal.Read && s.want.Value == goal.Price {
		return s.shownPrice()
	}
	subject, isGauge := s.name.Gauge()
	wantsPosition := s.want.Value == goal.On || s.want.Value == goal.Off
	if switches := s.namedSwitches(); len(switches) == 1 && (!isGauge || wantsPosition) {
		return switches[0].Name, position(switches[0].Element.Checked), true
	}
	rows := slices.DeleteFunc(slices.Clone(s.view.Rows), func(row page.Row) bool {
		return len(row.Details) == 0 || row.BesideSwitch || row.Clipped || row.Name == s.view.Title && !row.Element.Clickable && !s.inList(row) ||
			row.Element.Clickable && s.name.IsPage() ||
			wantsPosition && !sameValue(goal.On, row.Details[0]) && !sameValue(goal.Off, row.Details[0])
	})
	if named := best(s, rows, terms.Loose, rowName); len(named) > 0 {
		return named[0].Name, named[0].Details[0], true
	}
	if isGauge {
		return s.shownPercentage(subject, rows)
	}
	return "", "", false
}

// shownPrice reads an item's row or, on the item's own page, the only price there.
func (s *step) shownPrice() (label, value string, ok bool) {
	for _, row := range s.namedRows(terms.Loose) {
		if len(row.Details) > 0 && barePrice.MatchString(row.Details[0]) {
			return row.Name, row.Details[0], true
		}
	}
	var prices []string
	texts := slices.DeleteFunc(slices.Clone(s.Screen.Elements), func(e adapters.Element) bool { return e.Role != adapters.RoleText })
	for i, e := range texts {
		if barePrice.MatchString(e.Label) && !s.pricesAnother(texts, i) {
			prices = append(prices, e.Label)
		}
	}
	if len(prices) != 1 || s.grade(s.view.Title) < terms.Loose {
		return "", "", false
	}
	return s.view.Title, prices[0], true
}

// pricesAnother reports whether the price among the texts has a label that is not the item's.
func (s *step) pricesAnother(texts []adapters.Element, at int) bool {
	middle := texts[at].Bounds.Center().Y
	gone := slices.ContainsFunc(texts, func(e adapters.Element) bool { return soldOut.MatchString(e.Label) })
	for i, e := range texts {
		if priceLabel.MatchString(e.Label) || soldOut.MatchString(e.Label) || barePrice.MatchString(e.Label) || s.grade(e.Label) >= terms.Loose {
			continue
		}
		beside, before := e.Bounds.Top <= middle && middle < e.Bounds.Bottom, i == at-1
		if before && (beside || gone || strings.HasSuffix(e.Label, ":")) || (before || beside) && otherCharge.MatchString(e.Label) {
			return true
		}
	}
	return false
}

// shownPercentage reads "battery level" from a row "Battery", or from the bare figure on that page.
func (s *step) shownPercentage(subject terms.Name, valued []page.Row) (label, value string, ok bool) {
	for _, row := range valued {
		if figure := percentage.FindString(row.Details[0]); figure != "" && subject.Grade(row.Name) >= terms.Loose {
			return row.Name, figure, true
		}
	}
	if figure := percentage.FindString(s.view.Heading); figure != "" && subject.Grade(s.view.Title) >= terms.Loose && s.atlas.Here != nowhere && s.atlas.here().AtTop {
		return s.view.Title, figure, true
	}
	return "", "", false
}

func (s *step) inList(row page.Row) bool {
	return s.view.List != nil && strings.HasPrefix(row.Element.Path, s.view.List.Path+".")
}
