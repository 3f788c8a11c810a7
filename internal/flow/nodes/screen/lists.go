package screen

import (
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

// A direction is the one in which the view moves, against the finger.
type direction string

func (d direction) sideways() bool { return d == "left" || d == "right" }

// span returns where an area begins and ends along the direction.
func (d direction) span(r adapters.Rect) (from, to int) {
	if d.sideways() {
		return r.Left, r.Right
	}
	return r.Top, r.Bottom
}

func (d direction) toward(start bool) direction {
	if d.sideways() {
		return map[bool]direction{true: "left", false: "right"}[start]
	}
	return map[bool]direction{true: "up", false: "down"}[start]
}

var sidewaysClass = regexp.MustCompile(`Horizontal|Pager|Swiper|Tab`)

// mainList returns the largest area that scrolls that way, as far as a dump tells. Of equals, it is the innermost.
func mainList(s adapters.Screen, d direction) (adapters.Rect, error) {
	lists := keep(inApp(s), func(e adapters.Element) bool { return e.Scrollable && (e.Role == adapters.RoleList || isField(e)) })
	if fitting := keep(lists, func(e adapters.Element) bool {
		isStrip := e.Bounds.Right-e.Bounds.Left > e.Bounds.Bottom-e.Bounds.Top && size(e.Bounds) < size(s.Bounds)/3
		return d.sideways() == (isStrip || sidewaysClass.MatchString(e.Class))
	}); len(fitting) > 0 {
		lists = fitting
	}
	var area adapters.Rect
	for _, list := range lists {
		if size(list.Bounds) >= size(area) {
			area = list.Bounds
		}
	}
	switch {
	case size(area) > 0:
		return area, nil
	case s.Dialog != "":
		return area, errors.New("a dialog is in front, and nothing in it scrolls: " + overview(s))
	}
	return s.Bounds, nil // web pages and games scroll without saying so
}

// Strokes are fractions of a list's length. A page leaves room for a fling, so that no row passes unseen.
const (
	pageStroke  = .5
	nudgeStroke = .25
)

func stroke(s *adapters.Screen, area adapters.Rect, d direction, length float64) *flow.Move {
	from, to := .5+length/2, .5-length/2
	if d == d.toward(true) {
		from, to = to, from
	}
	action := adapters.Action{Kind: adapters.Swipe}
	// A finger that comes down on a slider moves it.
	for _, lane := range []float64{.5, .35, .65, .2, .8, .03} {
		if action.At, action.To = pointIn(area, lane, from), pointIn(area, lane, to); d.sideways() {
			action.At, action.To = pointIn(area, from, lane), pointIn(area, to, lane)
		}
		if !slices.ContainsFunc(s.Elements, func(e adapters.Element) bool {
			return (e.Role == adapters.RoleSlider || e.Role == adapters.RoleSwitch && d.sideways()) && holds(e.Bounds, action.At)
		}) {
			break
		}
	}
	return &flow.Move{Summary: "Scroll " + string(d), Action: &action, Screen: s}
}

// scrollable refuses an area so short that a stroke in it would be a tap.
func scrollable(area adapters.Rect, d direction, length float64) error {
	if from, to := d.span(area); float64(to-from)*length < 2*touchSlop {
		return fmt.Errorf("the list is only %d pixels long, too short to scroll %s", to-from, d)
	}
	return nil
}

// position differs whenever a list has moved, even along one long text.
func position(s adapters.Screen, area adapters.Rect) string {
	digest := fnv.New64a()
	for _, e := range inApp(s) {
		if holds(area, e.Bounds.Center()) {
			_, _ = fmt.Fprintln(digest, e.Label, e.ID, e.Bounds)
		}
	}
	return fmt.Sprintf("%x", digest.Sum64())
}

// obscured reports whether an element is cut off by its list's edge, or lies under a bar, and which way to scroll if so.
func obscured(s adapters.Screen, e adapters.Element, d direction) (list adapters.Rect, toward direction, is bool) {
	around := keep(s.Elements, func(list adapters.Element) bool { return list.Scrollable && isBelow(e.Path, list.Path) })
	if len(around) == 0 {
		return list, d, false
	}
	inner := around[len(around)-1]
	start, end := d.span(inner.Bounds)
	from, to := d.span(e.Bounds)
	// A dump clips an element to its list, so only its peers tell how large it should be.
	var lengths []int
	covered := false
	for i, other := range s.Elements {
		if isBelow(other.Path, inner.Path) && other.Role == e.Role {
			a, b := d.span(other.Bounds)
			lengths = append(lengths, b-a)
		} else if !isBelow(other.Path, inner.Path) && isControl(other) && holds(other.Bounds, e.Bounds.Center()) {
			covered = covered || i > slices.Index(s.Elements, inner)
		}
	}
	slices.Sort(lengths)
	cut := (from <= start || to >= end) && len(lengths) > 0 && 3*(min(to, end)-max(from, start)) < 2*lengths[len(lengths)/2]
	return inner.Bounds, d.toward(from+to < start+end), cut || covered || !holds(inner.Bounds, e.Bounds.Center())
}
