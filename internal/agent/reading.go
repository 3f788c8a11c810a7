package agent

import (
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/check/words"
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
