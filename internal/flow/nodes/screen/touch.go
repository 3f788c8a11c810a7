package screen

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

var (
	exactParam = flow.Param{Name: "exact", Kind: flow.BoolParam, Default: "false", Doc: "The target must be an element's whole text or description. Not in Habitat."}
	touchMode  = flow.Param{Name: "mode", Doc: "Has no effect: every touch is a gesture."}
)

var click = flow.Type{
	Name: "ACTION_CLICK", Category: category, Success: "click_success", Run: runClick,
	Summary: "Taps an element or a pixel, without scrolling. Success means that the tap was delivered. It warns if several controls match.",
	Params: []flow.Param{
		{Name: "target", Required: true, Doc: "Part of a text or description, in any case; or id:NAME, with a whole id or its tail; or x,y."},
		regionParam,
		{Name: "occurrence", Kind: flow.NumberParam, Default: "0", Doc: "0 takes the first match. Above that, matches are counted from the top."},
		{Name: "offset_x", Kind: flow.NumberParam, Default: "0", Doc: "Pixels to the right of the element's centre."},
		{Name: "offset_y", Kind: flow.NumberParam, Default: "0", Doc: "Pixels below the element's centre."},
		touchMode, exactParam,
		{Name: "timeout_ms", Kind: flow.NumberParam, Default: "0", Doc: "How long to wait for the target, which always gets 600 ms. Not in Habitat."},
	},
	Risk:      "The tap, by the control under it.",
	Android:   flow.Standing{Note: "A dump, then a tap. What a dialog covers does not match."},
	HarmonyOS: flow.Standing{Note: "A dump, then a tap. Ids have no package, so use id:NAME."},
}

func runClick(ctx context.Context, v *flow.Visit) error {
	t := touch{verb: "Tap", action: adapters.Action{Kind: adapters.Tap}, target: v.Text("target"), patience: v.Millis("timeout_ms")}
	if at, ok := pixelOf(t.target); ok {
		return v.Report(t.atPixel(ctx, v, at))
	}
	within, err := parseRegion(v.Choice("region"))
	if err != nil {
		v.Warn("%v. It was ignored", err)
	}
	t.occurrence, t.offset = v.Int("occurrence"), adapters.Point{X: v.Int("offset_x"), Y: v.Int("offset_y")}
	t.find = func(s adapters.Screen) []adapters.Element {
		return within.keep(s, matching(s, t.target, v.Bool("exact")))
	}
	t.warns = !v.Has("occurrence")
	return t.atElement(ctx, v)
}

var longPress = flow.Type{
	Name: "ACTION_LONG_PRESS", Category: category, Success: "long_press_success", Run: runLongPress,
	Summary: "Presses and holds an element or a pixel.",
	Params: []flow.Param{
		{Name: "target", Required: true, Doc: "x,y if it has a comma and is not exact; else a resource id, or part of a text or description."},
		{Name: "duration", Kind: flow.NumberParam, Default: "800", Doc: "Milliseconds, from 1 to 60000."},
		touchMode, exactParam,
		{Name: "occurrence", Kind: flow.NumberParam, Default: "0", Doc: "As for ACTION_CLICK. Not in Habitat."},
		{Name: "timeout_ms", Kind: flow.NumberParam, Default: "0", Doc: "As for ACTION_CLICK. Not in Habitat."},
	},
	Risk:      "The press, by the control under it.",
	Android:   flow.Standing{Note: "A press that outlasts the host's command timeout reports false."},
	HarmonyOS: flow.Standing{Level: flow.Nearest, Note: "The phone always holds for 1.5 s."},
}

func runLongPress(ctx context.Context, v *flow.Visit) error {
	t := touch{verb: "Long-press", action: adapters.Action{Kind: adapters.LongPress, Duration: gestureTime(v)}, target: v.Text("target")}
	if at, ok := pixelOf(t.target); ok {
		return v.Report(t.atPixel(ctx, v, at))
	}
	t.occurrence, t.patience = v.Int("occurrence"), v.Millis("timeout_ms")
	if strings.Contains(t.target, ",") && !v.Bool("exact") {
		return v.Report(fmt.Errorf("the target %.80q has a comma, so it must be x,y; name the element by a part without one, or add exact", t.target))
	}
	t.find = func(s adapters.Screen) []adapters.Element {
		if found := views(s, func(e adapters.Element) bool { return e.ID != "" && e.ID == t.target }); len(found) > 0 {
			return found
		}
		return matching(s, t.target, v.Bool("exact"))
	}
	return t.atElement(ctx, v)
}

func gestureTime(v *flow.Visit) time.Duration {
	return min(max(v.Millis("duration"), time.Millisecond), time.Minute)
}

// A touch is a tap or a long press.
type touch struct {
	verb, target string
	action       adapters.Action
	find         func(adapters.Screen) []adapters.Element
	occurrence   int
	offset       adapters.Point
	patience     time.Duration
	warns        bool
}

func onScreen(points ...adapters.Point) error {
	const far = 1 << 16
	for _, at := range points {
		if !holds(adapters.Rect{Right: far, Bottom: far}, at) {
			return fmt.Errorf("the point %d,%d is off the screen", at.X, at.Y)
		}
	}
	return nil
}

func (t touch) atPixel(ctx context.Context, v *flow.Visit, at adapters.Point) error {
	if err := onScreen(at); err != nil {
		return err
	}
	t.action.At = at
	return v.Perform(ctx, "touch", fmt.Sprintf("%s at %d,%d", t.verb, at.X, at.Y), t.action)
}

func (t touch) atElement(ctx context.Context, v *flow.Visit) error {
	if strings.TrimSpace(t.target) == "" {
		return v.Report(errors.New("it has no target"))
	}
	e := &eyes{Visit: v}
	// Once the touch may have been sent, the screen is no guide: the target may be gone because of it.
	if v.Recall("aimed") == "" {
		s, err := e.look(ctx)
		if err != nil {
			return v.Report(err)
		}
		matches := t.find(*s)
		target, err := t.pick(*s, matches)
		limit := moment
		if err != nil {
			limit = max(moment, t.patience)
		}
		if left := limit - v.Elapsed(); left > 0 && (err != nil || s.Loading || controlOf(*s, target).Disabled) {
			return v.Again(min(left, glancePause))
		}
		if err != nil {
			return v.Report(err)
		}
		v.Note("aimed", "yes")
		if count := countControls(*s, matches); t.warns && count > 1 {
			v.Note("warning", fmt.Sprintf("%.80q matches %d controls, and the first, %s, was taken. Add exact, region or occurrence, or use an id", t.target, count, nameOf(target)))
		}
	}
	if warning := v.Recall("warning"); warning != "" {
		v.Warn("%s", warning)
	}
	return v.Report(e.act(ctx, "touch", func() (*flow.Move, error) {
		s, err := e.look(ctx)
		if err != nil {
			return nil, err
		}
		target, err := t.pick(*s, t.find(*s))
		if err != nil {
			return nil, err
		}
		centre := target.Bounds.Center()
		t.action.At = adapters.Point{X: centre.X + t.offset.X, Y: centre.Y + t.offset.Y}
		return &flow.Move{Summary: t.verb + " " + nameOf(target), Action: &t.action, Target: &target, Screen: s}, onScreen(t.action.At)
	}))
}

func (t touch) pick(s adapters.Screen, matches []adapters.Element) (adapters.Element, error) {
	switch {
	case len(matches) == 0:
		return adapters.Element{}, fmt.Errorf("nothing matches %.80q: %s", t.target, overview(s))
	case t.occurrence < 0 || t.occurrence >= len(matches):
		return adapters.Element{}, fmt.Errorf("%.80q has the occurrences 0 to %d, and not %d", t.target, len(matches)-1, t.occurrence)
	}
	return byOccurrence(matches)[t.occurrence], nil
}

// touchSlop is about how many pixels a finger may move and still tap.
const touchSlop = 32

var swipe = flow.Type{
	Name: "ACTION_SWIPE", Category: category, Success: "swipe_success", Run: runSwipe,
	Summary: "Drags a finger between two pixels. ACTION_SCROLL needs none, and so fits every screen.",
	Params: []flow.Param{
		{Name: "x1", Kind: flow.NumberParam, Required: true, Doc: "Where it starts, from the left."},
		{Name: "y1", Kind: flow.NumberParam, Required: true, Doc: "Where it starts, from the top."},
		{Name: "x2", Kind: flow.NumberParam, Required: true, Doc: "Where it ends, from the left."},
		{Name: "y2", Kind: flow.NumberParam, Required: true, Doc: "Where it ends, from the top."},
		{Name: "duration", Aliases: []string{"duration_ms"}, Kind: flow.NumberParam, Default: "400", Doc: "Milliseconds, from 1 to 60000."},
	},
	Risk:      "A swipe that starts on a control such as “Slide to pay”, or that stays within one button.",
	Android:   flow.Standing{Note: "A swipe that outlasts the host's command timeout reports false."},
	HarmonyOS: flow.Standing{Note: "The duration becomes a speed, from 200 to 40,000 pixels a second."},
}

func runSwipe(ctx context.Context, v *flow.Visit) error {
	for _, name := range []string{"x1", "y1", "x2", "y2"} {
		if _, ok := v.Number(name); !ok {
			return v.Report(fmt.Errorf("%s must be a number of pixels, and is %.40q", name, v.Text(name)))
		}
	}
	from, to := adapters.Point{X: v.Int("x1"), Y: v.Int("y1")}, adapters.Point{X: v.Int("x2"), Y: v.Int("y2")}
	if err := onScreen(from, to); err != nil {
		return v.Report(err)
	}
	action := adapters.Action{Kind: adapters.Swipe, At: from, To: to, Duration: gestureTime(v)}
	// A finger that hardly moves taps what is under it, and must be judged as that.
	if max(from.X-to.X, to.X-from.X, from.Y-to.Y, to.Y-from.Y) < touchSlop {
		action.Kind, action.To = adapters.LongPress, adapters.Point{}
		if action.Duration < 500*time.Millisecond {
			action = adapters.Action{Kind: adapters.Tap, At: from}
		}
	}
	_, err := v.Act(ctx, "swipe", func() (*flow.Move, error) {
		s, err := v.Look(ctx)
		move := &flow.Move{Summary: fmt.Sprintf("Swipe from %d,%d to %d,%d", from.X, from.Y, to.X, to.Y), Action: &action, Screen: &s}
		for _, e := range s.Elements {
			if isControl(e) && holds(e.Bounds, from) && holds(e.Bounds, to) {
				move.Target = &e
			}
		}
		return move, err
	})
	return v.Report(err)
}
