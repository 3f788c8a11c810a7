// Package check holds a task's expectations against a screen.
package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Evaluate reports whether the screen meets the check, and what it showed. A
// check that is not valid is never met.
func Evaluate(c task.Check, s adapters.Screen) task.Evidence {
	evidence := task.Evidence{Requirement: describe(c), Package: s.Package}
	switch err := c.Validate(); {
	case err != nil:
		evidence.Observed = "a check that cannot be evaluated: " + err.Error()
	case len(s.Elements) == 0:
		evidence.Observed = "a screen with nothing to read"
	case strings.TrimSpace(c.NoText) != "":
		evidence.Satisfied, evidence.Observed = absent(c.NoText, s)
	default:
		evidence.Satisfied, evidence.Observed = present(c, s)
	}
	return evidence
}

func absent(phrase string, s adapters.Screen) (satisfied bool, observed string) {
	for _, element := range s.Elements {
		for _, text := range texts(element) {
			if words.Contains(text, phrase) {
				return false, quote(text)
			}
		}
	}
	return true, "no such text among " + overview(s)
}

type match struct {
	element adapters.Element
	text    string
}

func present(c task.Check, s adapters.Screen) (satisfied bool, observed string) {
	pattern := regexp.MustCompile(c.Regex) // Validate has compiled it
	var matches []match
	elements := s.Elements
	if c.ID != "" && c.Text+c.Exact+c.Regex == "" { // a container has an id and says nothing
		elements = slices.Concat(elements, s.Bare)
	}
	for _, element := range elements {
		if c.ID != "" && element.ID != c.ID && !strings.HasSuffix(element.ID, "/"+c.ID) {
			continue
		}
		for _, text := range texts(element) {
			if (c.Text == "" || words.States(text, c.Text)) && (c.Exact == "" || text == c.Exact) && pattern.MatchString(text) {
				matches = append(matches, match{element, text})
				break
			}
		}
	}
	switch {
	case len(matches) == 0:
		return false, overview(s)
	case c.Checked != nil:
		return switched(c, matches, s)
	case matches[0].text == "":
		return true, "an element with the id " + quote(matches[0].element.ID)
	}
	return true, quote(matches[0].text)
}

func switched(c task.Check, matches []match, s adapters.Screen) (satisfied bool, observed string) {
	var switches, named []match
	for _, m := range matches {
		control, ok := switchOf(m.element, s)
		if !ok {
			continue
		}
		switches = append(switches, match{control, m.text})
		if words.Fold(m.text) == words.Fold(c.Text) {
			named = append(named, match{control, m.text})
		}
	}
	if len(switches) == 0 {
		return false, quote(matches[0].text) + ", which has no switch"
	}
	// "Wi-Fi calling" must not answer for "Wi-Fi" when both are there.
	if len(named) > 0 {
		switches = named
	}
	at := slices.IndexFunc(switches, func(m match) bool { return m.element.Checked == *c.Checked })
	shown := switches[max(at, 0)]
	return at >= 0, quote(shown.text) + " is " + onOff(shown.element.Checked)
}

// switchOf returns the element if it is a switch, or else the only switch inside it.
func switchOf(element adapters.Element, s adapters.Screen) (adapters.Element, bool) {
	if element.Checkable {
		return element, true
	}
	var inside []adapters.Element
	for _, other := range s.Elements {
		if other.Checkable && strings.HasPrefix(other.Path, element.Path+".") {
			inside = append(inside, other)
		}
	}
	if len(inside) != 1 {
		return adapters.Element{}, false
	}
	return inside[0], true
}

// texts lists what an element says. It holds one empty string if it says nothing.
func texts(element adapters.Element) []string {
	all := []string{element.Text, element.Description}
	if element.Label != element.Text && element.Label != element.Description {
		all = append(all, strings.Split(element.Label, " | ")...)
	}
	if all = slices.DeleteFunc(all, func(text string) bool { return text == "" }); len(all) == 0 {
		return []string{""}
	}
	return all
}

func overview(s adapters.Screen) string {
	const most = 12
	var shown []string
	for _, element := range s.Elements {
		text := texts(element)[0]
		if text == "" || slices.Contains(shown, quote(text)) {
			continue
		}
		if len(shown) == most {
			return strings.Join(shown, ", ") + " and more"
		}
		shown = append(shown, quote(text))
	}
	if len(shown) == 0 {
		return "controls without text"
	}
	return strings.Join(shown, ", ")
}

func describe(c task.Check) string {
	var parts []string
	for _, condition := range []struct{ name, value string }{
		{"text", c.Text}, {"exact text", c.Exact}, {"text matching", c.Regex}, {"id", c.ID}, {"no text", c.NoText},
	} {
		if condition.value != "" {
			parts = append(parts, condition.name+` "`+condition.value+`"`)
		}
	}
	if c.Checked != nil {
		parts = append(parts, "switched "+onOff(*c.Checked))
	}
	return strings.Join(parts, ", ")
}

func quote(text string) string { return fmt.Sprintf("%.120q", text) }

func onOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
