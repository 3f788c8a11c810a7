package agent

import (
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
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	percentage   = regexp.MustCompile(`^\d{1,3} ?%`)
	barePrice    = regexp.MustCompile(`^([$€£¥￥] ?[\d.,]+|[\d.,]+ ?[€元])$`)
	quantity     = regexp.MustCompile(`(?i)-?[\d.,]+\s*(second|minute|hour|day)s?\b`)
	bareQuantity = regexp.MustCompile(`^` + quantity.String() + `$`)
	// sign leaves out a hyphen that joins or parts words.
	sign        = regexp.MustCompile(`[\p{Sm}\p{Sc}#*%★]|\b-+(\s|$)|^-`)
	priceLabel  = regexp.MustCompile(`(?i)^((our|sale|unit|current) )?(price|cost|now|only|preis|价格|售价|现价):?$`)
	otherCharge = regexp.MustCompile(`(?i)^(\S+ ){0,2}(shipping|delivery|postage|tax|vat|fees?|deposit|(sub)?total|was|save|discount|coupon|` +
		`balance|basket|cart|versand\w*)( \S+){0,2}:?$|运费|配送费|优惠|原价|合计`)
	soldOut = regexp.MustCompile(`(?i)\b(sold out|out of stock|unavailable|ausverkauft)\b|售罄|缺货`)
)

// Reads reports whether the claim answers a question.
func (c Claim) Reads() bool { return c.ValueOf+c.PriceOf+c.PercentageOf != "" }

// Reading returns the value that the claim asks for, if the screen shows exactly one.
func (c Claim) Reading(screen adapters.Screen) (value string, shown bool) {
	if !c.Reads() || screen.Dialog != "" {
		return "", false
	}
	s := looking(screen)
	var values []string
	switch control, isSwitch := switchCalled(s.view, c.ValueOf); {
	case c.PriceOf != "":
		s.name = terms.NewName(c.PriceOf)
		label, price, shown := s.shownPrice()
		return price, shown && words.Fold(label) == words.Fold(c.PriceOf)
	case isSwitch:
		return position(control.Checked), true
	case c.ValueOf != "":
		values = s.valuesOf(c.ValueOf)
	default:
		if values = s.valuesOf(c.PercentageOf); len(values) == 0 && words.Fold(s.view.Title) == words.Fold(c.PercentageOf) {
			values = []string{s.view.Heading}
		}
		for i, text := range values {
			values[i] = percentage.FindString(text)
		}
	}
	if len(values) != 1 {
		return "", false
	}
	return values[0], values[0] != ""
}

// valuesOf is rivalValues for a name in any case.
func (s *step) valuesOf(name string) (values []string) {
	for _, row := range s.view.Rows {
		if words.Fold(row.Name) == words.Fold(name) {
			values = append(values, s.rivalValues(row.Name)...)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// showsReading is shows for an answer. It has no claim if none would read that value.
func (s *step) showsReading(label, value string) *step {
	claims := []Claim{{ValueOf: label}, {PercentageOf: label}}
	if _, isGauge := s.name.Gauge(); isGauge {
		slices.Reverse(claims)
	}
	if s.want.Value == goal.Price {
		claims = []Claim{{PriceOf: label}}
	}
	for _, claim := range claims {
		if read, shown := claim.Reading(s.Screen); shown && read == value {
			return s.shows(claim)
		}
	}
	return s.shows()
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
