package harmony

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
)

var errNoFocus = errors.New("no field has the focus: tap one first")

// A field is a text field as one dump showed it.
type field struct {
	id       string
	bounds   adapters.Rect
	text     string
	password bool
	focus    answer
}

// A form is the fields of the window in front.
type form struct {
	fields []field
	// target is the focused field, or else the one that was tapped last, or nil.
	target     *field
	tellsFocus bool
}

func (d *device) form(ctx context.Context) (form, error) {
	seen, err := d.look(ctx)
	if err != nil {
		return form{}, err
	}
	window, tapped := seen.front(), d.lastTap.get()
	window.tree()
	var f form
	window.find(func(v *view) bool {
		f.tellsFocus = f.tellsFocus || (v != window && v.tellsFocus)
		if v.Role == adapters.RoleField {
			found := field{id: v.ID, bounds: v.Bounds, text: v.Text, password: v.Password}
			if v.tellsFocus {
				found.focus = answerOf(v.Focused)
			}
			f.fields = append(f.fields, found)
		}
		return false
	})
	i := slices.IndexFunc(f.fields, func(c field) bool { return c.focus == yes })
	if i < 0 && tapped != (adapters.Point{}) {
		i = slices.IndexFunc(f.fields, func(c field) bool { return holds(c.bounds, tapped) })
	}
	if i >= 0 {
		f.target = &f.fields[i]
	}
	return f, nil
}

// lacksFocus reports whether the dump shows that text would go nowhere.
func (f form) lacksFocus() bool { return f.target == nil && f.tellsFocus }

// is reports whether a later dump shows the same field. The keyboard may have moved it up.
func (f *field) is(later *field) bool {
	return later != nil && later.id == f.id && later.bounds.Left == f.bounds.Left && (f.id != "" || later.bounds.Top <= f.bounds.Top)
}

// took reports whether f shows what was typed into an earlier form, or has moved on from it.
func (f form) took(before form, typed string) bool {
	into := before.target
	switch {
	case into != nil && into.is(f.target):
		return f.target.password || tookText(into.text, f.target.text, typed)
	case into != nil && !slices.ContainsFunc(f.fields, func(later field) bool { return into.is(&later) }):
		// The last digit of a code may have opened the next page.
		return true
	}
	// The focus is unknown or has moved, as it does along the boxes of a code.
	return (into == nil && f.target != nil && f.target.password) || tookText(before.text(), f.text(), typed)
}

func (f form) text() string {
	var all strings.Builder
	for _, each := range f.fields {
		all.WriteString(each.text)
	}
	return all.String()
}

// tookText allows for a field that changes case, or adds spaces and punctuation, but not for one that drops anything.
func tookText(before, after, typed string) bool {
	shown := occurrences(after, typed)
	// Typing replaces a selection, which may have held the same text.
	return shown > occurrences(before, typed) || after == typed || (shown > 0 && len(after) < len(before))
}

// occurrences counts the places where text has all of typed in order, with only formatting between.
func occurrences(text, typed string) (count int) {
	shown, wanted := fold(text), fold(typed)
	for start, first := range shown {
		if len(wanted) == 0 || first != wanted[0] {
			continue
		}
		missing := wanted
		for _, r := range shown[start:] {
			if r == missing[0] {
				missing = missing[1:]
			} else if unicode.IsLetter(r) || unicode.IsNumber(r) {
				break
			}
			if len(missing) == 0 {
				count++
				break
			}
		}
	}
	return count
}

// fold evens out case and the kinds of space.
func fold(text string) []rune {
	return []rune(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return unicode.ToLower(r)
	}, text))
}
