package screen

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
)

func isField(e adapters.Element) bool { return e.Role == adapters.RoleField }

func focusedField(s adapters.Screen) *adapters.Element {
	return first(keep(s.Elements, func(e adapters.Element) bool { return isField(e) && e.Focused }))
}

// fieldFor returns the field that INPUT_TEXT's target names, or nil.
func fieldFor(s adapters.Screen, target string) *adapters.Element {
	if target == "" {
		return focusedField(s)
	}
	if at, ok := pixelOf(target); ok {
		// Habitat passes over a password field here, and would type the password into the focused one.
		under := keep(s.Elements, func(e adapters.Element) bool { return isField(e) && holds(e.Bounds, at) })
		slices.SortStableFunc(under, func(a, b adapters.Element) int { return cmp.Compare(size(a.Bounds), size(b.Bounds)) })
		return cmp.Or(first(under), focusedField(s))
	}
	// A field keeps its hint as its name when it is filled, and that name beats what another field holds.
	for _, exact := range []bool{true, false} {
		for _, fits := range comparisons(target, exact) {
			if field := first(keep(s.Elements, func(e adapters.Element) bool { return isField(e) && (fits(e.Hint) || fits(e.Description)) })); field != nil {
				return field
			}
		}
		matches := matching(s, target, exact)
		if field := first(keep(matches, isField)); field != nil {
			return field
		}
		for _, match := range matches {
			if field := fieldOf(s, match); field != nil {
				return field
			}
		}
	}
	return nil
}

// fieldOf returns the one field that holds e or lies in it, or else the one that e labels.
func fieldOf(s adapters.Screen, e adapters.Element) *adapters.Element {
	related := keep(s.Elements, func(f adapters.Element) bool {
		return isField(f) && (isBelow(f.Path, e.Path) || isBelow(e.Path, f.Path))
	})
	if len(related) == 1 {
		return &related[0]
	}
	if at := slices.Index(s.Elements, e); at >= 0 && e.Role == adapters.RoleText && at+1 < len(s.Elements) {
		if next := s.Elements[at+1]; isField(next) && next.Bounds.Top-e.Bounds.Bottom < next.Bounds.Bottom-next.Bounds.Top {
			return &next
		}
	}
	return nil
}

func fieldName(field *adapters.Element) string {
	if field == nil || cmp.Or(field.Hint, field.Description, field.ID) == "" {
		return "the field"
	}
	return fmt.Sprintf("%.80q", cmp.Or(field.Hint, field.Description, path.Base(field.ID)))
}
