package recording

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/screen"
)

// stem returns a name up to its first figure that is a reading, such as "Basket (" of "Basket (2)".
func (w *writer) stem(name string) (stem string, cut bool) {
	named := w.values.name(name)
	blurred := blur(named, w.Goal)
	stem, _, _ = strings.Cut(blurred, "#")
	return w.values.fill(stem), blurred != named
}

// selectorFor returns the most readable selector that leads to the move's target and to no other control.
func (w *writer) selectorFor(m move) (Selector, bool) {
	target := *m.Target
	var candidates []Selector
	byText := func(text string) {
		if stem, cut := w.stem(text); !cut {
			candidates = append(candidates, Selector{Target: text, Exact: true})
		} else if strings.ContainsFunc(stem, unicode.IsLetter) {
			candidates = append(candidates, Selector{Target: stem})
		}
	}
	byText(m.Name)
	byText(cmp.Or(target.Text, target.Description, target.Hint))
	// A list that has one row now gives its id to every row that it will have.
	if _, cut := w.stem(m.Name); target.ID != "" && (!cut || !inList(m.on, target)) {
		candidates = append(candidates, byID(target))
	}
	byText(strings.ReplaceAll(target.Label, " | ", " "))
	if m.Name != "" && !strings.ContainsFunc(m.Name, unicode.IsLetter) { // a key of a keypad
		candidates = append(candidates, Selector{Target: m.Name, Exact: true})
	}
	// Texts that take no tap, such as a title, are passed over by counting, where nothing else will do.
	for _, counting := range []bool{false, true} {
		for _, candidate := range candidates {
			matches := screen.Find(m.on, candidate.Target, candidate.Exact)
			hits := func(e adapters.Element) bool { return reaches(m.on, e, target) }
			rival := func(e adapters.Element) bool {
				control := controlAt(m.on, e)
				return !hits(e) && (!counting || control.Clickable && control.Role != adapters.RoleField)
			}
			if at := slices.IndexFunc(matches, hits); at >= 0 && !slices.ContainsFunc(matches, rival) {
				candidate.Target, candidate.Occurrence = w.values.name(candidate.Target), at
				return candidate, true
			}
		}
	}
	return Selector{}, false
}

func byID(e adapters.Element) Selector { return Selector{Target: "id:" + page.IDTail(e.ID)} }

func within(e, outer adapters.Element) bool { return strings.HasPrefix(e.Path+".", outer.Path+".") }

func inList(s adapters.Screen, e adapters.Element) bool {
	return slices.ContainsFunc(s.Elements, func(list adapters.Element) bool { return list.Scrollable && within(e, list) })
}

// controlAt returns what takes a tap on the middle of e, or else e.
func controlAt(s adapters.Screen, e adapters.Element) adapters.Element {
	at := e.Bounds.Center()
	for _, other := range slices.Backward(s.Elements) {
		b := other.Bounds
		if other.Clickable && (within(e, other) || within(other, e)) && at.X >= b.Left && at.X < b.Right && at.Y >= b.Top && at.Y < b.Bottom {
			return other
		}
	}
	return e
}

// reaches reports whether a tap on e does what one on the target did.
func reaches(s adapters.Screen, e, target adapters.Element) bool {
	control := controlAt(s, e)
	// A radio button's row chooses it, where a switch's may open a page.
	choosesIt := target.Checkable && strings.Contains(strings.ToLower(target.Class), "radio") && control.Clickable && within(target, control)
	return choosesIt || e.Path == target.Path || control.Path == controlAt(s, target).Path || !control.Clickable && within(e, target)
}

// fieldFor names the field that a move typed into. One that has no name is the focused one.
func (w *writer) fieldFor(m move) (target, near Selector) {
	field := *m.Target
	if id := byID(field); field.ID != "" && len(screen.Find(m.on, id.Target, false)) == 1 {
		return id, id
	}
	name := cmp.Or(field.Hint, field.Description)
	alike := slices.DeleteFunc(slices.Clone(m.on.Elements), func(e adapters.Element) bool {
		return e.Role != adapters.RoleField || e.Hint != name && e.Description != name
	})
	if name == "" || len(alike) != 1 {
		return Selector{}, Selector{}
	}
	return Selector{Target: name}, Selector{}
}

// near returns what to scroll to so that a name shows, if the screen lets it be found.
func (w *writer) near(s adapters.Screen, name string, exact bool) Selector {
	stem, cut := w.stem(name)
	if exact = exact && !cut; s.Dialog != "" || len(screen.Find(s, stem, exact)) == 0 {
		return Selector{}
	}
	return Selector{Target: w.values.name(stem), Exact: exact}
}
