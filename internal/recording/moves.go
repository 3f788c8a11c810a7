package recording

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/page"
)

func (w *writer) switchStep(p part, on adapters.Screen) Step {
	claim := mapTexts(p.Claims[0], w.values.name)
	return Step{Kind: setSwitch, Claim: claim, Near: w.nearClaim(claim, on)}
}

func (w *writer) stepFor(p part, m move) (step Step, err error) {
	switch {
	case m.Kind == agent.Arrived:
		return Step{Kind: backTo, Text: m.on.Package, Name: w.titleOf(m.on)}, nil
	case m.is(adapters.Launch):
		return Step{Kind: launch, Text: m.Action.App.ID}, nil
	case m.Kind == agent.TapsIcon && m.then.Dialog != adapters.PermissionDialog:
		return Step{Kind: launch, Text: m.then.Package, Name: m.Name}, nil
	case m.is(adapters.OpenSettings):
		return Step{Kind: openSettings, Text: m.Action.Text}, nil
	case m.is(adapters.ChangeSetting):
		return Step{Kind: change, Name: m.Action.Setting, Text: m.Action.Text}, nil
	case m.is(adapters.PressKey):
		step = Step{Kind: pressKey, Text: string(m.Action.Key)}
	case m.is(adapters.Swipe) && m.Target == nil && m.Action.At.X == m.Action.To.X:
		step = Step{Kind: scroll, Text: map[bool]string{true: "down", false: "up"}[m.Action.To.Y < m.Action.At.Y]}
	case m.is(adapters.TypeText), m.is(adapters.ClearText):
		return w.typingStep(m)
	case !m.is(adapters.Tap) && !m.is(adapters.LongPress) || m.Target == nil:
		return step, fmt.Errorf("%s can only be written with coordinates", m.Summary)
	case m.is(adapters.Tap) && m.Target.Role == adapters.RoleSlider:
		return w.slideStep(m)
	case p.Sets && m.Kind == agent.Acts && m.Target.Checkable:
		return w.switchStep(p, m.on), nil
	default:
		target, found := w.selectorFor(m)
		if !found {
			return step, fmt.Errorf("%s: no text or id tells that control from the others on its screen", m.Summary)
		}
		step = Step{Kind: tap, Name: blur(w.values.name(m.Name), w.Goal), Target: target}
		if m.is(adapters.LongPress) {
			step.Kind = longPress
		}
		if m.on.Dialog == "" || inList(m.on, *m.Target) {
			step.Near = Selector{Target: target.Target, Exact: target.Exact}
		}
	}
	// A switch that needs no turning asks for no confirmation.
	if m.on.Dialog != "" && (m.Kind == agent.Dismisses || p.Sets && m.Kind == agent.Acts) {
		view := page.Read(m.on)
		if step.When = view.Title; step.When == "" && len(view.Rows) > 0 {
			step.When = view.Rows[0].Name
		}
		stem, _ := w.stem(step.When)
		if step.When = w.values.name(stem); strings.TrimSpace(stem) == "" {
			return step, errors.New("it met a pop-up that has no words to know it by")
		}
	}
	return step, nil
}

func (w *writer) slideStep(m move) (Step, error) {
	if _, found := agent.SliderCalled(page.Read(m.on), m.Name); !found {
		return Step{}, fmt.Errorf("%s: no name tells that slider from the others on its screen", m.Summary)
	}
	step := Step{Kind: slide, Name: w.values.name(m.Name), Percent: 100, Near: w.near(m.on, m.Name, false)}
	for step.Percent > 0 && agent.SliderPoint(*m.Target, step.Percent).X > m.Action.At.X {
		step.Percent--
	}
	return step, nil
}

func (w *writer) typingStep(m move) (Step, error) {
	step := Step{Kind: typeText, Name: cmp.Or(m.Target.Hint, "the field")}
	step.Target, step.Near = w.fieldFor(m)
	if view := page.Read(m.on); step.Target.Target == "" && (len(view.Fields) != 1 || !m.Target.Password && !view.Fields[0].Search) {
		return step, fmt.Errorf("a field on %.80q has neither an id nor a hint to find it by", view.Title)
	}
	switch {
	case m.Secret != "":
		step.Text = "${" + variableOf(m.Secret) + "}"
	case m.is(adapters.TypeText):
		if step.Text = w.values.name(m.Action.Text); w.values.fill(step.Text) != m.Action.Text { // an input in other letters is not what was typed
			step.Text = m.Action.Text
		}
	}
	return step, nil
}
