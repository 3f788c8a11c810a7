package agent

import (
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
)

var digits = regexp.MustCompile(`\d+`)

// A face is a screen with its loose figures set apart, because a countdown changes them whatever is tapped.
type face struct {
	// Shape hashes all but the loose figures, and Figures those.
	Shape   uint64 `json:"shape,omitempty"`
	Figures uint64 `json:"figures,omitempty"`
	// Count sums the loose figures on controls, such as "Basket (2)".
	Count int `json:"count,omitempty"`
}

// faceFor takes a figure as loose unless it is in a field or a slider, or its text shares a word with the target.
func (s *step) faceFor(target string) face {
	var f face
	shape, figures, own := fnv.New64a(), fnv.New64a(), terms.Of(target)
	isKey := !strings.ContainsFunc(target, unicode.IsLetter) // "+" and "7" are there to change a figure
	for _, e := range s.Screen.Elements {
		if e.Package != "" && e.Package != s.Screen.Package || e.Password {
			continue
		}
		text := e.Label
		if e.Role == adapters.RoleField || e.Role == adapters.RoleSlider {
			text += e.Text
		} else if found := digits.FindAllString(text, -1); found != nil && !isKey && !slices.ContainsFunc(terms.Of(text), func(term string) bool { return slices.Contains(own, term) }) {
			text = digits.ReplaceAllString(text, "0")
			_, _ = fmt.Fprintln(figures, found)
			if count, err := strconv.Atoi(found[len(found)-1]); err == nil && e.Clickable {
				f.Count += count
			}
		}
		_, _ = fmt.Fprintln(shape, e.Role, text, e.Checked, e.Selected, e.Disabled)
	}
	f.Shape, f.Figures = shape.Sum64(), figures.Sum64()
	return f
}

// onlyTicked reports whether all that has changed since the move is figures that have nothing to do with it.
func (s *step) onlyTicked(move *sentMove) bool {
	before, now := move.Face, s.faceFor(move.Label)
	return now.Shape == before.Shape && now.Figures != before.Figures && now.Count <= before.Count
}
