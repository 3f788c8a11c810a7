package recording

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/check/words"
)

// isNews reports whether a claim holds now, and did not before.
func isNews(claim agent.Claim, before, now adapters.Screen) bool {
	if claim.Counts() {
		was, shown := claim.Count(before)
		is, _ := claim.Count(now)
		return shown && is > was && claim.HoldsOn(now)
	}
	return claim.HoldsOn(now) && !claim.HoldsOn(before)
}

// befores returns the screens that a part's proof must differ from one of, the most telling first.
func (p part) befores() []adapters.Screen {
	acts, moves := p.acts(), p.direct()
	switch {
	case len(acts) > 0 && (p.hasEffect() || p.Of == goal.SignIn):
		return []adapters.Screen{acts[0].page, acts[len(acts)-1].on}
	case len(moves) > 0 && moves[len(moves)-1].Target != nil && moves[len(moves)-1].Kind != agent.Dismisses &&
		slices.Contains([]goal.Kind{goal.Open, goal.View, goal.Search}, p.Of):
		return []adapters.Screen{moves[len(moves)-1].on}
	}
	return nil
}

// claimsFor returns the agent's own claims, and what else it takes to tell the part's screen from the one before.
func (w *writer) claimsFor(p part) ([]agent.Claim, error) {
	var claims []agent.Claim
	for _, claim := range p.Claims {
		if !claim.HoldsOn(p.screen) {
			return nil, unstated(p)
		}
		claims = append(claims, w.general(claim, p.screen))
	}
	befores := slices.DeleteFunc(p.befores(), func(s adapters.Screen) bool { return len(s.Elements) == 0 })
	tells := func(before adapters.Screen) func(agent.Claim) bool {
		return func(claim agent.Claim) bool { return isNews(mapTexts(claim, w.values.fill), before, p.screen) }
	}
	if len(befores) == 0 || slices.ContainsFunc(befores, func(before adapters.Screen) bool { return slices.ContainsFunc(claims, tells(before)) }) {
		return claims, nil
	}
	for i, before := range befores {
		for _, claim := range w.differences(before, p.screen) {
			if claim = w.general(claim, p.screen); tells(before)(claim) && (!claim.Counts() || i == 0 && p.canGuard()) {
				return append(claims, claim), nil
			}
		}
	}
	if !p.Proved { // the task's own checks judge it
		return claims, nil
	}
	return nil, fmt.Errorf("nothing that another phone would show tells the screen after `%s` from the one before", p.Requirement)
}

func unstated(p part) error {
	return fmt.Errorf("no check of the screen can state the proof of `%s`", p.Requirement)
}

// canGuard reports whether the part's first action is made on the page that shows its effect.
func (p part) canGuard() bool {
	acts := p.acts()
	return p.hasEffect() && len(acts) > 0 && acts[0].on.Dialog == ""
}

// general takes this task's inputs and this phone's readings out of a claim.
func (w *writer) general(claim agent.Claim, s adapters.Screen) agent.Claim {
	claim = mapTexts(claim, w.values.name)
	claim.Title, claim.Heading = blur(claim.Title, w.Goal), blur(claim.Heading, w.Goal)
	claim.NoError = claim.Title+claim.Heading+claim.Tab != "" && s.Dialog == "" && agent.Claim{NoError: true}.HoldsOn(s)
	return claim
}

// differences lists what might tell two screens apart, beginning with what depends least on their size.
func (w *writer) differences(before, now adapters.Screen) (claims []agent.Claim) {
	if agent.IsHome(now) {
		return []agent.Claim{{Home: true}}
	}
	was, is := page.Read(before), page.Read(now)
	claims = append(claims, agent.Claim{Title: is.Title}, agent.Claim{Tab: is.Tab})
	if now.Dialog == "" {
		claims = append(claims, agent.Claim{Package: now.Package})
	}
	for _, row := range was.Rows {
		if was.Title == is.Title && words.Contains(w.values.fill(w.Goal), row.Name) {
			claims = append(claims, agent.Claim{Title: is.Title, NoRow: row.Name})
		}
	}
	var controls []agent.Claim
	for _, row := range is.Rows {
		if name, count := agent.Counted(row.Element.Label); count > 0 {
			claims = append(claims, agent.Claim{Counter: name})
		}
		switch named := (agent.Claim{Row: w.values.fill(blur(w.values.name(row.Name), w.Goal))}); {
		case row.Clipped:
		case row.Element.Clickable:
			controls = append(controls, named)
		default:
			claims = append(claims, named)
		}
	}
	for _, field := range is.Fields {
		claims = append(claims, agent.Claim{Field: cmp.Or(field.Element.Hint, field.Element.Description)})
	}
	return slices.DeleteFunc(append(claims, controls...), func(claim agent.Claim) bool { return claim == agent.Claim{} })
}

// guardOf returns what must hold before an action for the claim to be its effect.
func guardOf(claim agent.Claim) agent.Claim {
	switch {
	case claim.Counts():
		return claim
	case claim.Switch != "":
		return agent.Claim{Switch: claim.Switch, Checked: !claim.Checked}
	case claim.NoRow != "":
		return agent.Claim{Row: claim.NoRow}
	default:
		return agent.Claim{NoRow: claim.Row}
	}
}

// nearClaim returns what to scroll to so that a small screen can meet the claim.
func (w *writer) nearClaim(claim agent.Claim, s adapters.Screen) Selector {
	claim = mapTexts(claim, w.values.fill)
	for _, row := range page.Read(s).Rows {
		alone := adapters.Screen{Elements: []adapters.Element{row.Element}}
		if name, _ := agent.Counted(row.Element.Label); claim.Counter != "" && name == claim.Counter || claim.Row != "" && (agent.Claim{Row: claim.Row}).HoldsOn(alone) {
			return w.near(s, row.Name, true)
		}
	}
	if name := cmp.Or(claim.Switch, claim.Row, claim.Copies, claim.ValueOf, claim.PriceOf, claim.PercentageOf); name != "" {
		return w.near(s, name, true)
	}
	return w.near(s, cmp.Or(claim.Text, claim.Slider), false)
}

func (w *writer) checksFor(p part) (checks []Step, _ error) {
	if p.Proved && len(p.acts()) == 0 && !p.Sets && !w.aided && slices.Contains([]goal.Kind{goal.Choose, goal.Type, goal.Search, goal.Tap}, p.Of) {
		return nil, fmt.Errorf("this phone needed nothing done to %s, so the way was not seen; learn it on a phone in another state", p.Requirement)
	}
	claims, err := w.claimsFor(p)
	offScreen := p.Of == goal.App || p.Of == goal.Scroll || slices.ContainsFunc(p.moves, func(m move) bool { return m.is(adapters.ChangeSetting) })
	if err == nil && p.Proved && len(claims) == 0 && !offScreen {
		err = unstated(p)
	}
	for i, claim := range claims {
		checks = append(checks, Step{
			Kind: verify, Claim: claim, Near: w.nearClaim(claim, p.screen), Requirement: w.masked(p.Requirement),
			Follows: i > 0, Effect: p.hasEffect(), Resume: p.Resume,
		})
	}
	return checks, err
}
