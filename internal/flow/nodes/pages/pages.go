// Package pages holds the nodes that read a screen as the agent does: as a page with a title, rows and switches.
package pages

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/flow"
)

const category = "Screen interaction"

// Types describes them.
var Types = []flow.Type{assertPage, setSwitch, setSlider, backTo}

// An app gets a moment to answer the previous action, and longer while it shows that it is loading.
const (
	moment      = 750 * time.Millisecond
	patience    = 5 * time.Second
	glancePause = 100 * time.Millisecond
)

var byDump = flow.Standing{Note: "Read from a dump."}

var setSwitch = flow.Type{
	Name: "ACTION_SET_SWITCH", Category: category, Ours: true, Success: "switch_success", Run: runSetSwitch,
	Summary: "Taps a switch or check box once, unless it is in the wanted position already. Follow it with ACTION_ASSERT_PAGE.",
	Params: []flow.Param{
		{Name: "switch", Required: true, Doc: "The whole name of its row, in any case."},
		{Name: "checked", Kind: flow.BoolParam, Default: "true", Doc: "The wanted position."},
	},
	Risk:    "The tap, by the switch's name.",
	Android: byDump, HarmonyOS: byDump,
}

// tapControl makes the move that choose picks on a screen. A control that is missing gets a moment to show.
func tapControl(ctx context.Context, v *flow.Visit, choose func(adapters.Screen) (move *flow.Move, missing bool, err error)) error {
	missing := false
	_, err := v.Act(ctx, "tap-"+strconv.Itoa(v.Pass()), func() (move *flow.Move, _ error) {
		s, err := v.Look(ctx)
		if err == nil {
			move, missing, err = choose(s)
		}
		return move, err
	})
	if missing && v.Elapsed() < moment {
		return v.Again(glancePause)
	}
	return v.Report(err)
}

func runSetSwitch(ctx context.Context, v *flow.Visit) error {
	name := v.Text("switch")
	return tapControl(ctx, v, func(s adapters.Screen) (*flow.Move, bool, error) {
		control, found := agent.SwitchCalled(s, name)
		switch {
		case !found:
			return nil, true, fmt.Errorf("no switch, or more than one, is called %.80q: %s", name, overview(s))
		case control.Checked == v.Bool("checked"):
			return nil, false, nil
		case control.Disabled:
			return nil, false, fmt.Errorf("the switch %.80q is disabled", name)
		}
		tap := adapters.Action{Kind: adapters.Tap, At: control.Bounds.Center()}
		return &flow.Move{Summary: fmt.Sprintf("Tap the switch %.80q", name), Action: &tap, Target: &control, Screen: &s}, false, nil
	})
}

var setSlider = flow.Type{
	Name: "ACTION_SET_SLIDER", Category: category, Ours: true, Success: "slider_success", Run: runSetSlider,
	Summary: "Taps a slider at a share of its length. Follow it with ACTION_ASSERT_PAGE.",
	Params: []flow.Param{
		{Name: "slider", Required: true, Doc: "The whole name of its row, without its figure, in any case."},
		{Name: "percent", Kind: flow.NumberParam, Required: true, Doc: "From 0, the left end, to 100."},
	},
	Risk:    "The tap, by the slider's name.",
	Android: byDump, HarmonyOS: byDump,
}

func runSetSlider(ctx context.Context, v *flow.Visit) error {
	name := v.Text("slider")
	percent, isNumber := v.Number("percent")
	if inRange := percent >= 0 && percent <= 100; !isNumber || !inRange {
		return v.Report(fmt.Errorf("percent is %.40q; give a number from 0 to 100", v.Text("percent")))
	}
	return tapControl(ctx, v, func(s adapters.Screen) (*flow.Move, bool, error) {
		slider, found := agent.SliderCalled(page.Read(s), name)
		switch {
		case !found:
			return nil, true, fmt.Errorf("no slider, or more than one, is called %.80q: %s", name, overview(s))
		case slider.Disabled:
			return nil, false, fmt.Errorf("the slider %.80q is disabled", name)
		}
		tap := adapters.Action{Kind: adapters.Tap, At: agent.SliderPoint(slider, int(percent))}
		return &flow.Move{Summary: fmt.Sprintf("Slide %.80q to %d%%", name, int(percent)), Action: &tap, Target: &slider, Screen: &s}, false, nil
	})
}

var backTo = flow.Type{
	Name: "ACTION_BACK_TO", Category: category, Ours: true, Success: "back_success", Run: runBackTo,
	Summary: "Brings an app to the front and presses Back until a page shows. If that leaves the app, it opens it again, at its first page.",
	Params: []flow.Param{
		{Name: "package_name", Required: true, Doc: "The package or bundle."},
		{Name: "title", Doc: "The page, as for ACTION_ASSERT_PAGE. Without it, the first that has no back arrow."},
	},
	Android: byDump, HarmonyOS: byDump,
}

// runBackTo makes one move a pass. Its notes are named by pass, so that a pass which runs twice does not read its own.
func runBackTo(ctx context.Context, v *flow.Visit) error {
	now := strconv.Itoa(v.Pass())
	_, err := v.Act(ctx, "move-"+now, func() (*flow.Move, error) {
		s, err := v.Look(ctx)
		if err != nil {
			return nil, err
		}
		move, arrived, err := wayBack(v, s)
		if v.Note("arrived", strconv.FormatBool(arrived)); move != nil {
			v.Note("made-"+now, string(move.Action.Kind))
			v.Note("on-"+now, s.Fingerprint)
			v.Note("at-"+now, v.Elapsed().String())
		}
		return move, err
	})
	if err != nil || v.Recall("arrived") == "true" {
		return v.Report(err)
	}
	return v.Again(glancePause)
}

// wayBack returns no move while the last one may still be taking effect.
func wayBack(v *flow.Visit, s adapters.Screen) (move *flow.Move, arrived bool, err error) {
	const mostMoves = 12
	var made []adapters.ActionKind
	waited, unchanged := v.Elapsed(), false
	for pass := range v.Pass() {
		if id := strconv.Itoa(pass); v.Recall("made-"+id) != "" {
			at, _ := time.ParseDuration(v.Recall("at-" + id))
			made, waited, unchanged = append(made, adapters.ActionKind(v.Recall("made-"+id))), v.Elapsed()-at, v.Recall("on-"+id) == s.Fingerprint
		}
	}
	app, title := strings.TrimSpace(v.Text("package_name")), v.Text("title")
	launched := len(made) > 0 && made[len(made)-1] == adapters.Launch
	there := agent.Claim{Package: app, Title: title}.HoldsOn(s) && s.Dialog == "" && (title != "" || page.Read(s).Up == nil)
	switch {
	case app == "":
		return nil, false, errors.New("it has no package_name")
	case s.Dialog == adapters.CrashDialog, s.Dialog == adapters.NotRespondingDialog:
		return nil, false, fmt.Errorf("an app has failed: %s", overview(s))
	case there, s.Dialog == adapters.PermissionDialog: // that is for a later node to answer
		return nil, true, nil
	case waited < patience && (s.Loading || len(s.Elements) == 0 || launched && s.Package != app), waited < moment && unchanged:
		return nil, false, nil
	case launched && s.Package == app && len(made) > 1:
		return nil, true, nil
	case len(made) == mostMoves, launched && agent.IsHome(s):
		return nil, false, fmt.Errorf("the page was not reached in %s: %s", app, overview(s))
	case s.Package != app && !launched:
		return &flow.Move{Summary: "Open " + app, Action: &adapters.Action{Kind: adapters.Launch, App: adapters.App{ID: app}}}, false, nil
	}
	return &flow.Move{Summary: "Press Back", Action: &adapters.Action{Kind: adapters.PressKey, Key: adapters.KeyBack}}, false, nil
}

func overview(s adapters.Screen) string {
	const most = 10
	view := page.Read(s)
	var lines []string
	for _, control := range view.Switches {
		lines = append(lines, fmt.Sprintf("%.40q %s", control.Name, map[bool]string{true: "on", false: "off"}[control.Element.Checked]))
	}
	for _, slider := range view.Sliders {
		lines = append(lines, fmt.Sprintf("the slider %.60q", strings.TrimSpace(slider.Label+" "+slider.Text)))
	}
	for _, field := range view.Fields {
		lines = append(lines, fmt.Sprintf("a field with %.40q", field.Value))
	}
	for _, row := range view.Rows {
		if row.Name != view.Title && !row.BesideSwitch {
			lines = append(lines, fmt.Sprintf("%.60q", row.Element.Label))
		}
	}
	if len(lines) > most {
		lines = append(lines[:most], "and more")
	}
	return fmt.Sprintf("the page %.80q of %s, with %s", view.Title, s.Package, strings.Join(lines, ", "))
}
