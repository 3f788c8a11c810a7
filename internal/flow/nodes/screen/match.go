package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check/words"
)

// Find returns what a CLICK's target matches, such that `occurrence: i` taps item i. A target that is a pixel matches nothing.
// Item 0 is the first in tree order, and the others have their places from the top.
func Find(s adapters.Screen, target string, exact bool) []adapters.Element {
	return byOccurrence(matching(s, target, exact))
}

func byOccurrence(matches []adapters.Element) []adapters.Element {
	sorted := slices.Clone(matches)
	slices.SortStableFunc(sorted, func(a, b adapters.Element) int { return cmp.Compare(a.Bounds.Top, b.Bounds.Top) })
	if len(matches) > 0 {
		sorted[0] = matches[0]
	}
	return sorted
}

// matching is Find in tree order.
func matching(s adapters.Screen, target string, exact bool) []adapters.Element {
	if id, ok := idOf(target); ok {
		if found := withID(s, id); len(found) > 0 || strings.Contains(id, "/") {
			return found
		}
		// To Habitat, "ID: 42" is a text.
	} else if _, isPixel := pixelOf(target); isPixel {
		return nil
	}
	return withLabel(s, target, exact)
}

func withLabel(s adapters.Screen, target string, exact bool) []adapters.Element {
	for _, fits := range comparisons(target, exact) {
		for _, elements := range [][]adapters.Element{inApp(s), s.Elements} {
			if found := keep(elements, func(e adapters.Element) bool { return fits(shownText(e)) || fits(e.Description) }); len(found) > 0 {
				return found
			}
		}
		if found := rowsLabelled(s, fits); len(found) > 0 {
			return found
		}
	}
	return nil
}

// comparisons holds the strict way to compare a text with target, and then one that forgives what a reader would not see.
func comparisons(target string, exact bool) []func(string) bool {
	lower, folded := strings.ToLower(target), words.Fold(target)
	switch {
	case folded == "":
		return nil
	case exact:
		return []func(string) bool{
			func(text string) bool { return strings.TrimSpace(text) == strings.TrimSpace(target) },
			func(text string) bool { return words.Fold(text) == folded },
		}
	}
	return []func(string) bool{
		func(text string) bool { return strings.Contains(strings.ToLower(text), lower) },
		func(text string) bool { return strings.Contains(words.Fold(text), folded) },
	}
}

// shownText is the hint of an empty field, as in Android's accessibility tree.
func shownText(e adapters.Element) string { return cmp.Or(e.Text, e.Hint) }

func keep(elements []adapters.Element, wanted func(adapters.Element) bool) (kept []adapters.Element) {
	for _, e := range elements {
		if wanted(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

func first(elements []adapters.Element) *adapters.Element {
	if len(elements) == 0 {
		return nil
	}
	return &elements[0]
}

// inApp leaves out the system's bars.
func inApp(s adapters.Screen) []adapters.Element {
	const systemUI = "com.android.systemui"
	return keep(s.Elements, func(e adapters.Element) bool { return e.Package != systemUI || s.Package == systemUI })
}

func withoutBars(s adapters.Screen) adapters.Screen {
	s.Elements, s.Bare = inApp(s), inApp(adapters.Screen{Package: s.Package, Elements: s.Bare})
	return s
}

// views returns the elements and bare views that are wanted, in tree order.
func views(s adapters.Screen, wanted func(adapters.Element) bool) []adapters.Element {
	found := append(keep(s.Elements, wanted), keep(s.Bare, wanted)...)
	slices.SortStableFunc(found, func(a, b adapters.Element) int {
		return slices.CompareFunc(strings.Split(a.Path, "."), strings.Split(b.Path, "."), func(a, b string) int {
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		})
	})
	return found
}

// withID prefers a whole id to a tail after the slash.
func withID(s adapters.Screen, id string) []adapters.Element {
	if id == "" {
		return nil
	}
	if found := views(s, func(e adapters.Element) bool { return e.ID == id }); len(found) > 0 {
		return found
	}
	return views(s, func(e adapters.Element) bool { return strings.HasSuffix(e.ID, "/"+id) })
}

func idOf(target string) (id string, ok bool) {
	prefix, id, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(target), "#"), ":")
	return strings.Trim(strings.TrimSpace(id), `"'`), ok && strings.EqualFold(prefix, "id")
}

func pixelOf(target string) (adapters.Point, bool) {
	first, rest, _ := strings.Cut(target, ",")
	second, _, _ := strings.Cut(rest, ",")
	x, errX := strconv.ParseInt(strings.TrimSpace(first), 10, 32)
	y, errY := strconv.ParseInt(strings.TrimSpace(second), 10, 32)
	return adapters.Point{X: int(x), Y: int(y)}, errX == nil && errY == nil
}

func isBelow(path, ancestor string) bool {
	return len(path) > len(ancestor) && path[len(ancestor)] == '.' && strings.HasPrefix(path, ancestor)
}

func isControl(e adapters.Element) bool {
	return e.Role != "" && e.Role != adapters.RoleText && e.Role != adapters.RoleList
}

// controlOf returns the nearest control that is or holds e, or else e.
func controlOf(s adapters.Screen, e adapters.Element) adapters.Element {
	for _, other := range slices.Backward(s.Elements) {
		if isControl(other) && (other.Path == e.Path || isBelow(e.Path, other.Path)) {
			return other
		}
	}
	return e
}

// countControls counts a row and whatever lies in it as one.
func countControls(s adapters.Screen, matches []adapters.Element) int {
	count, last := 0, ""
	for _, e := range matches {
		if path := controlOf(s, e).Path; count == 0 || path != last && !isBelow(path, last) {
			count, last = count+1, path
		}
	}
	return count
}

func nameOf(e adapters.Element) string {
	return fmt.Sprintf("%.80q", cmp.Or(e.Label, e.ID, e.Class))
}

// overview says what a screen shows, for the reader of a miss.
func overview(s adapters.Screen) string {
	const most = 10
	var names []string
	for _, e := range inApp(s) {
		text := cmp.Or(shownText(e), e.Description)
		if name := fmt.Sprintf("%.40q", text); text != "" && !slices.Contains(names, name) {
			if len(names) == most {
				names = append(names, "and more")
				break
			}
			names = append(names, name)
		}
	}
	return s.Package + " shows " + cmp.Or(strings.Join(names, ", "), "no text")
}
