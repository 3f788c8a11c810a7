package screen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/check"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
	"github.com/phonefleet/phonefleet/internal/task"
)

var assertScreen = flow.Type{
	Name: "ACTION_ASSERT_SCREEN", Category: category, Ours: true, Run: runAssert,
	Summary: "Fails unless a stable screen meets its conditions, as a task's `expect` does. text, exact, regex, id and checked describe one element.",
	Params: []flow.Param{
		{Name: "text", Doc: "These whole words appear, in any case."},
		{Name: "no_text", Doc: "These whole words appear nowhere."},
		{Name: "exact", Doc: "The element's whole text is this."},
		{Name: "regex", Doc: "The element's text matches this RE2 expression."},
		{Name: "id", Doc: "The element has this id, or this tail after the slash."},
		{Name: "checked", Kind: flow.BoolParam, Doc: "The element's switch is on or off."},
		{Name: "package", Doc: "This app is in front."},
		{Name: "timeout_ms", Kind: flow.NumberParam, Default: "5000", Doc: "How long to wait for it."},
	},
	Android: flow.Standing{Note: "Takes at least two dumps."}, HarmonyOS: flow.Standing{Note: "As on Android."},
}

var assertedTexts = []string{"text", "no_text", "exact", "regex", "id", "package"}

// checksOf refuses whatever would make the assertion weaker than it reads.
func checksOf(v *flow.Visit) ([]task.Check, error) {
	for _, name := range assertedTexts {
		if v.Has(name) && strings.TrimSpace(v.Text(name)) == "" {
			return nil, fmt.Errorf("its %s is empty", name)
		}
	}
	masked := func(name string) string { return v.Environment().Mask(v.Text(name)) } // as the screen is
	element := task.Check{Text: masked("text"), Exact: masked("exact"), Regex: v.Text("regex"), ID: v.Text("id")}
	if v.Has("checked") {
		element.Checked = new(v.Bool("checked"))
		if _, isBool := flow.ParseBool(v.Choice("checked")); !isBool && !*element.Checked {
			return nil, fmt.Errorf("checked is %.40q, and must be true or false", v.Text("checked"))
		}
	}
	checks := slices.DeleteFunc([]task.Check{element, {NoText: masked("no_text")}}, func(c task.Check) bool { return c == task.Check{} })
	if len(checks) == 0 && !v.Has("package") {
		return nil, errors.New("it has no condition for this platform; give it one of " + strings.Join(assertedTexts, ", "))
	}
	for _, c := range checks {
		if err := c.Validate(); err != nil {
			return nil, err
		}
	}
	return checks, nil
}

func runAssert(ctx context.Context, v *flow.Visit) error {
	checks, err := checksOf(v)
	if err != nil {
		return tool.BadAssertion(err)
	}
	late := v.Elapsed() >= v.Millis("timeout_ms")
	s, err := v.Look(ctx)
	if err != nil {
		return err
	}
	var seen []task.Evidence
	if app := strings.TrimSpace(v.Text("package")); app != "" {
		seen = append(seen, task.Evidence{Requirement: app + " in front", Satisfied: s.Package == app, Observed: s.Package})
	}
	for _, c := range checks {
		seen = append(seen, check.Evaluate(c, s))
	}
	unmet := slices.IndexFunc(seen, func(e task.Evidence) bool { return !e.Satisfied })
	// Live content never gives the same fingerprint twice, so there the checks themselves must be steady.
	stable := s.Fingerprint == v.Recall("fingerprint") && !s.Loading || late && v.Recall("held") == "true"
	if unmet < 0 && !stable || unmet >= 0 && !late {
		v.Note("fingerprint", s.Fingerprint)
		v.Note("held", strconv.FormatBool(unmet < 0))
		return v.Again(time.Duration(min(v.Pass()+1, 5)) * 50 * time.Millisecond)
	}
	for _, name := range assertedTexts {
		slipIfUnset(v, name)
	}
	if unmet >= 0 {
		v.Prove(check.Pin(seen[unmet], s))
		return tool.Unmet(seen[unmet])
	}
	for _, evidence := range seen {
		v.Prove(check.Pin(evidence, s))
	}
	return nil
}
