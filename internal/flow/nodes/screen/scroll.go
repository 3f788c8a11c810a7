package screen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

var swipesInList = flow.Standing{Note: "Swipes across half of the largest list, or of the window if nothing says that it scrolls."}

var scroll = flow.Type{
	Name: "ACTION_SCROLL", Category: category, Ours: true, Success: "scroll_success", Run: runScroll,
	Summary: "Scrolls the main list by a page, on a screen of any size.",
	Params:  []flow.Param{{Name: "direction", Kind: flow.ChoiceParam, Choices: []string{"down", "up", "left", "right"}, Default: "down", Doc: "down shows what lies below."}},
	Android: swipesInList, HarmonyOS: swipesInList,
}

func runScroll(ctx context.Context, v *flow.Visit) error {
	way, err := choice(v, "direction")
	if err != nil {
		return v.Report(err)
	}
	e, d := &eyes{Visit: v}, direction(way)
	return v.Report(e.act(ctx, "scroll", func() (*flow.Move, error) {
		s, err := e.look(ctx)
		if err != nil {
			return nil, err
		}
		area, err := mainList(*s, d)
		return stroke(s, area, d, pageStroke), cmp.Or(err, scrollable(area, d, pageStroke))
	}))
}

const mostSwipes = 200

var scrollTo = flow.Type{
	Name: "ACTION_SCROLL_TO", Category: category, Ours: true, Success: "scroll_success", Run: runScrollTo,
	Summary: "Scrolls the main list until an element shows well enough to be tapped, or the list ends. It does not swipe if the element shows already.",
	Params: []flow.Param{
		{Name: "target", Required: true, Doc: "A text or id:NAME, as for ACTION_CLICK."},
		{Name: "exact", Kind: flow.BoolParam, Default: "false", Doc: "The target must be an element's whole text or description."},
		{Name: "direction", Kind: flow.ChoiceParam, Choices: []string{"down", "up", "left", "right", "any"}, Default: "down", Doc: "Where to look. any goes down to the end, and then up."},
		{Name: "max_swipes", Kind: flow.NumberParam, Default: "20", Doc: "The most swipes in all, up to 200."},
	},
	Android: swipesInList, HarmonyOS: swipesInList,
}

// runScrollTo swipes once a pass.
func runScrollTo(ctx context.Context, v *flow.Visit) error {
	way, err := choice(v, "direction")
	if _, isPixel := pixelOf(v.Text("target")); isPixel || strings.TrimSpace(v.Text("target")) == "" {
		err = errors.New("its target must be a text or id:NAME")
	}
	if err != nil {
		return v.Report(err)
	}
	e := &eyes{Visit: v}
	err = e.act(ctx, "scroll-"+strconv.Itoa(v.Pass()), func() (*flow.Move, error) {
		move, err := nextStroke(ctx, e, way)
		v.Note("arrived", strconv.FormatBool(move == nil))
		return move, err
	})
	if err != nil || v.Recall("arrived") == "true" {
		return v.Report(err)
	}
	return v.Again(0)
}

// nextStroke returns nil once the target shows. Its notes are named by pass, so that a pass which runs twice does not read its own.
func nextStroke(ctx context.Context, e *eyes, way string) (*flow.Move, error) {
	target, swipes := e.Text("target"), e.Pass()
	earlier, now := strconv.Itoa(swipes-1), strconv.Itoa(swipes)
	d := direction(cmp.Or(e.Recall("way-"+earlier), strings.Replace(way, "any", "down", 1)))
	var found *adapters.Element
	var area adapters.Rect
	var stuck bool
	var noList error
	// A page that is still opening, or a list that loads more at its end, gets a moment.
	unsettled := errors.New("unsettled")
	err := e.until(ctx, func(s *adapters.Screen) error {
		found = first(Find(withoutBars(*s), target, e.Bool("exact")))
		area, noList = mainList(*s, d)
		stuck = position(*s, area) == e.Recall("position-"+earlier)
		if found == nil && (s.Loading || stuck) {
			return unsettled
		}
		return nil
	})
	if err != nil && !errors.Is(err, unsettled) {
		return nil, err
	}
	s, spent := e.seen, swipes >= min(e.Int("max_swipes"), mostSwipes)
	e.Note("position-"+now, position(*s, area))
	if found != nil {
		list, toward, hidden := obscured(*s, *found, d)
		if !hidden || stuck || scrollable(list, toward, nudgeStroke) != nil {
			return nil, nil
		}
		if !spent {
			e.Note("way-"+now, string(d))
			return stroke(s, list, toward, nudgeStroke), nil
		}
	}
	switch {
	case noList != nil:
		return nil, noList
	case stuck && (way != "any" || d == "up"):
		return nil, fmt.Errorf("the list ended without %.80q: %s", target, overview(*s))
	case spent:
		return nil, fmt.Errorf("%.80q did not show within %d swipes; raise max_swipes if the list is longer: %s", target, swipes, overview(*s))
	case stuck:
		d = "up"
	}
	e.Note("way-"+now, string(d))
	return stroke(s, area, d, pageStroke), scrollable(area, d, pageStroke)
}
