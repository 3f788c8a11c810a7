package screen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	selectorParam = flow.Param{Name: "selector", Required: true, Doc: "Part of a text, description or class, in any case; or a whole id or its tail."}
	pollsDumps    = flow.Standing{Note: "Polls dumps, and looks at least once. A class finds no layout that lacks an id."}
	pollsLayouts  = flow.Standing{Note: "As on Android. Classes are ArkUI's types, such as Button."}
)

var findElement = flow.Type{
	Name: "ACTION_FIND_ELEMENT", Category: category, Error: "element_error", Run: runFind,
	Summary: "Waits for an element, and tells where it is and what it says.",
	Params: []flow.Param{
		selectorParam,
		{Name: "search_mode", Kind: flow.ChoiceParam, Choices: []string{"text", "id", "class", "content_desc"}, Default: "text", Doc: "What is tried first. Text and id are tried after it."},
		regionParam,
		{Name: "timeout_ms", Kind: flow.NumberParam, Default: "3000", Doc: "How long to wait."},
	},
	Outputs: []flow.Output{
		{Name: "element_found", Kind: flow.BoolKind, Doc: "Whether it showed."},
		{Name: "element_bounds", Kind: flow.StringKind, Doc: "Left, top, right and bottom, with commas."},
		{Name: "element_text", Kind: flow.StringKind, Doc: "Its text."},
		{Name: "element_clickable", Kind: flow.BoolKind, Doc: "Whether it takes taps itself."},
	},
	Result:  flow.Output{Kind: flow.MapKind, Doc: "found, bounds, text, clickable, contentDescription, className and packageName. After a miss, only found."},
	Android: pollsDumps, HarmonyOS: pollsLayouts,
}

var searchOrders = map[string][]string{
	"text": {"text", "id", "content_desc"}, "id": {"id", "text", "content_desc"},
	"class": {"class", "text", "id"}, "content_desc": {"content_desc", "text", "id"},
}

// search returns what a selector matches in one mode. An unknown mode is text.
func search(s adapters.Screen, mode, selector string) (found []adapters.Element) {
	if id, prefixed := idOf(selector); prefixed {
		if found = withID(s, id); len(found) > 0 {
			return found
		}
	}
	if mode == "id" {
		return withID(s, strings.TrimSpace(selector))
	}
	for _, fits := range comparisons(selector, false) {
		found = views(s, func(e adapters.Element) bool {
			if mode == "class" {
				return fits(e.Class)
			}
			return fits(e.Description) || mode != "content_desc" && fits(shownText(e))
		})
		if len(found) > 0 {
			break
		}
	}
	return found
}

var errNoSelector = errors.New("it has no selector")

func runFind(ctx context.Context, v *flow.Visit) error {
	selector, timeout := v.Text("selector"), v.Millis("timeout_ms")
	within, err := parseRegion(v.Choice("region"))
	if strings.TrimSpace(selector) == "" {
		err = errNoSelector
	}
	if err != nil {
		v.Set("element_error", flow.String(err.Error()))
		return notFound(v, err.Error())
	}
	last := v.Elapsed() >= timeout
	s, err := v.Look(ctx)
	if err != nil {
		return err
	}
	modes, known := searchOrders[v.Choice("search_mode")]
	if !known {
		modes = searchOrders["text"]
	}
	for _, window := range []adapters.Screen{withoutBars(s), s} {
		for _, mode := range modes {
			if e := first(within.keep(s, search(window, mode, selector))); e != nil {
				setFound(v, *e)
				v.Prove(check.Pin(task.Evidence{Requirement: fmt.Sprintf("%.80q shows", selector), Satisfied: true, Observed: nameOf(*e)}, s))
				return nil
			}
		}
	}
	if !last {
		return v.Again(min(100*time.Millisecond, timeout-v.Elapsed()))
	}
	return notFound(v, fmt.Sprintf("%.80q did not show within %s: %s", selector, timeout, overview(s)))
}

func setElement(v *flow.Visit, found bool, bounds, text string, clickable bool) {
	v.Set("element_found", flow.Bool(found))
	v.Set("element_bounds", flow.String(bounds))
	v.Set("element_text", flow.String(text))
	v.Set("element_clickable", flow.Bool(clickable))
}

func setFound(v *flow.Visit, e adapters.Element) {
	bounds := fmt.Sprintf("%d,%d,%d,%d", e.Bounds.Left, e.Bounds.Top, e.Bounds.Right, e.Bounds.Bottom)
	setElement(v, true, bounds, shownText(e), e.Clickable)
	v.SetResult(flow.Map(
		flow.Field{Name: "found", Value: flow.Bool(true)},
		flow.Field{Name: "bounds", Value: flow.String(bounds)},
		flow.Field{Name: "text", Value: flow.String(shownText(e))},
		flow.Field{Name: "clickable", Value: flow.Bool(e.Clickable)},
		flow.Field{Name: "contentDescription", Value: flow.String(e.Description)},
		flow.Field{Name: "className", Value: flow.String(e.Class)},
		flow.Field{Name: "packageName", Value: flow.String(e.Package)},
	))
}

func notFound(v *flow.Visit, reason string) error {
	setElement(v, false, "", "", false)
	v.SetResult(flow.Map(flow.Field{Name: "found", Value: flow.Bool(false)}))
	v.Miss(reason, "element_found", v.Text("output_var"))
	return nil
}

var waitForElement = flow.Type{
	Name: "ACTION_WAIT_FOR_ELEMENT", Category: category, Run: runWait,
	Summary: "Waits until an element shows, or is gone.",
	Params: []flow.Param{
		selectorParam,
		{Name: "mode", Kind: flow.ChoiceParam, Choices: []string{"text", "id", "class"}, Default: "text", Doc: "What the selector is compared with."},
		{Name: "wait_for", Kind: flow.ChoiceParam, Choices: []string{"appear", "disappear"}, Default: "appear", Doc: "What ends the wait."},
		{Name: "timeout_ms", Aliases: []string{"timeout"}, Kind: flow.NumberParam, Default: "10000", Doc: "How long to wait."},
	},
	Result:  flow.Output{Name: "element_found", Kind: flow.BoolKind, Doc: "Whether the wait was satisfied. With disappear, true means gone."},
	Android: pollsDumps, HarmonyOS: pollsLayouts,
}

func runWait(ctx context.Context, v *flow.Visit) error {
	selector, timeout, gone := v.Text("selector"), v.Millis("timeout_ms"), v.Choice("wait_for") == "disappear"
	miss := func(reason string) error {
		v.SetResult(flow.Bool(false))
		v.Miss(reason, "element_found", v.Text("output_var"))
		return nil
	}
	if strings.TrimSpace(selector) == "" {
		return miss(errNoSelector.Error())
	}
	last := v.Elapsed() >= timeout
	s, err := v.Look(ctx)
	if err != nil {
		return err
	}
	found := first(search(withoutBars(s), v.Choice("mode"), selector))
	evidence := task.Evidence{Satisfied: true}
	switch {
	case gone && found == nil:
		slipIfUnset(v, "selector")
		evidence.Requirement, evidence.Observed = fmt.Sprintf("%.80q is gone", selector), overview(s)
	case !gone && found != nil:
		evidence.Requirement, evidence.Observed = fmt.Sprintf("%.80q shows", selector), nameOf(*found)
	case !last:
		// Most waits are short, so the first looks come sooner.
		return v.Again(min(time.Duration(min(v.Pass()+1, 5))*100*time.Millisecond, timeout-v.Elapsed()))
	case gone:
		return miss(fmt.Sprintf("%s still shows after %s", nameOf(*found), timeout))
	default:
		return miss(fmt.Sprintf("%.80q did not show within %s: %s", selector, timeout, overview(s)))
	}
	if evidence = check.Pin(evidence, s); gone {
		evidence.Element = nil
	}
	v.SetResult(flow.Bool(true))
	v.Prove(evidence)
	return nil
}

var readScreen = flow.Type{
	Name: "ACTION_READ_SCREEN", Category: category, Run: runRead,
	Summary: "Reads the texts and descriptions that the app shows.",
	Params:  []flow.Param{{Name: "keyword", Doc: "What to look for, in any case."}},
	Outputs: []flow.Output{{Name: "screen_data", Kind: flow.BoolKind, Doc: "Whether the keyword shows. False without one."}},
	Result:  flow.Output{Kind: flow.StringKind, Doc: "The texts, one a line."},
	Android: flow.Standing{Note: "A dump. Passwords, and what a dialog covers, are left out."}, HarmonyOS: flow.Standing{Note: "As on Android."},
}

func runRead(ctx context.Context, v *flow.Visit) error {
	s, err := v.Look(ctx)
	if err != nil {
		return err
	}
	var lines []string
	for _, e := range inApp(s) {
		lines = append(lines, slices.Compact([]string{shownText(e), e.Description})...)
	}
	text := strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" }), "\n")
	v.Set("screen_data", flow.Bool(slices.ContainsFunc(comparisons(v.Text("keyword"), false), func(fits func(string) bool) bool { return fits(text) })))
	v.SetResult(flow.String(text))
	return nil
}
