package agent

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

var firstResult = regexp.MustCompile(`(?i)^(first |top )?(search )?result$`)

func (s *step) tapNamed() verdict {
	act := s.progress.Act
	if s.want.Value == goal.On && (act == nil && len(s.namedSwitches()) > 0 || act != nil && act.Switch != "" && !act.OnDialog && act.Title == s.view.Title) {
		return s.setSwitch() // selecting a box that is ticked must not untick it
	}
	if act == nil {
		return s.namedControl()
	}
	if switches := s.namedSwitches(); act.Switch != "" && len(switches) == 1 && position(switches[0].Element.Checked) != act.Switch {
		return s.shows(Claim{Switch: act.Label, Checked: switches[0].Element.Checked}).proved("%.80q was tapped and is %s", act.Label, position(switches[0].Element.Checked))
	}
	return s.proveEffect()
}

// proveEffect holds a tap or key press as proved once the screen has answered it.
func (s *step) proveEffect() verdict {
	act := s.progress.Act
	ticked := s.changedSince(act) && s.want.Kind != goal.Scroll && s.onlyTicked(act)
	if s.changedSince(act) && !ticked {
		if s.onLauncher() {
			s.memory.App, s.memory.AppName = "", ""
			if s.want.Kind != goal.Press && act.Package != s.Screen.Package {
				return s.leaveToExpect("the app closed after " + act.Summary + ", as it would in a crash")
			}
		}
		return s.proved("after %s the screen changed, and shows %s", act.Summary, s.where())
	}
	if v := s.wait(1); v.decided() {
		return v
	}
	if act.Outcome == task.Unknown {
		return s.unanswered(act)
	}
	if ticked {
		return s.unproved("after " + act.Summary + " only figures changed, as those of a countdown would anyway")
	}
	return s.leaveToExpect("nothing on the screen changed after " + act.Summary)
}

// namedControl offers what the requirement says to tap.
func (s *step) namedControl() verdict {
	if s.onOwnResults() {
		return verdict{} // a result leads to the control, and is not the control
	}
	if firstResult.MatchString(s.want.Name) && s.memory.Query != "" {
		if results := s.results(s.memory.Query); len(results) > 0 {
			return must(tapRow(toAct, results[0]))
		}
	}
	options := s.namedTaps()
	enabled := slices.DeleteFunc(slices.Clone(options), func(o option) bool { return o.Target.Disabled })
	switch {
	case len(options) == 0 && s.want.Kind == goal.Tap && s.grade(s.view.Tab) >= terms.Loose:
		return s.shows(Claim{Tab: s.view.Tab}).proved("the tab %.80q is selected", s.view.Tab)
	case len(options) == 0:
		return firstVerdict(s.blockedCommand, s.towardPayment, s.openObject)
	case len(enabled) == 0:
		return fail(task.CheckFailed, "CONTROL_DISABLED", "could not %s: it is disabled on %s. Add the steps that enable it to the goal", s.want, s.where())
	case len(enabled) > 1 && (goal.IsCommand(s.want.Name) || s.risk(enabled[0]) != "" || enabled[0].Target.Checkable):
		var controls []adapters.Element
		for _, o := range enabled {
			controls = append(controls, *o.Target)
		}
		at, open := s.whichControl(controls)
		if open.decided() {
			return open
		}
		return must(enabled[at])
	}
	return verdict{options: enabled}
}

func (s *step) namedTaps() []option {
	var options []option
	add := func(name string, element adapters.Element) { options = append(options, tap(toAct, name, element)) }
	for _, row := range s.view.Rows {
		if row.Element.Clickable && !row.Clipped && (!row.BesideSwitch || row.Split && !s.name.IsSwitch()) {
			add(row.Name, row.Element)
		}
	}
	for _, row := range s.inertRows() {
		add(row.Name, row.Element)
	}
	for _, control := range s.view.Switches {
		if !slices.ContainsFunc(options, func(o option) bool { return o.name == control.Name && !o.Target.Checkable }) {
			add(control.Name, control.Element)
		}
	}
	for _, field := range s.view.Fields {
		if field.Value == "" && len(field.Names) > 0 {
			add(field.Names[0], field.Element)
		}
	}
	least := terms.Part
	if s.want.Kind == goal.Do || goal.IsCommand(s.want.Name) {
		least = terms.Loose // "Save" is not "Save and send"
	}
	return slices.DeleteFunc(best(s, options, least, func(o option) string { return o.name }), func(o option) bool {
		return s.grade(o.name) == terms.Part && (o.Target.Checkable || s.risk(o) != "")
	})
}

// blockedCommand spares the search for a control that the task could not tap.
func (s *step) blockedCommand() verdict {
	if risk := policy.OfLabel(s.want.Name); risk != "" && !slices.Contains(s.Allow, risk) && !s.CanAsk && (risk != task.Credentials || s.memory.SecretOn == "") {
		return verdict{failure: policy.Blocked(fmt.Sprintf("%.80q", s.want.Name), risk)}
	}
	return verdict{}
}

// runCommand taps a command and sees its confirmations through. What the
// command does beyond the screen, only the task's own checks can prove.
func (s *step) runCommand() verdict {
	const mostStages = 3
	act := s.progress.Act
	switch {
	case act == nil:
		return s.namedControl()
	case !s.changedSince(act):
		return s.proveEffect()
	}
	if v := firstVerdict(func() verdict { return s.commandRefused(act.Trace.Complaints) }, s.commandEffect); v.decided() {
		return v
	}
	leadsOn := s.Screen.Dialog != "" || s.view.Title != act.Title && s.grade(s.view.Title) != terms.None
	if next := s.memory.Todo[1:]; leadsOn && len(next) > 0 && slices.Contains([]goal.Kind{goal.Confirm, goal.Tap, goal.Type}, next[0].Kind) {
		return s.unproved("the goal's next steps complete it")
	}
	if confirmation, ok := s.confirmation(); ok && leadsOn && len(s.view.Fields) == 0 && s.progress.Acts < mostStages {
		o := tapRow(toAct, confirmation)
		o.stage = s.progress.Acts
		return must(o)
	}
	doubt := fmt.Sprintf("%s was done and led to %s, which does not prove its effect", act.Summary, s.where())
	if act.OnDialog && !leadsOn {
		return s.unproved(doubt) // the app asked, and took the answer without complaint
	}
	return s.leaveToExpect(doubt)
}

func (s *step) confirm() verdict {
	if act := s.progress.Act; act != nil {
		return firstVerdict(func() verdict { return s.commandRefused(act.Trace.Complaints) }, s.proveEffect)
	}
	// An error is not the question that the step before was expected to raise.
	if before := s.memory.Previous.Kind; s.Screen.Dialog != "" && (before == goal.Tap || before == goal.Do) {
		if v := s.commandRefused(nil); v.decided() {
			return v
		}
	}
	if accept, ok := s.acceptButton(); ok {
		return must(tapRow(toAct, accept))
	}
	if v := s.wait(1); v.decided() {
		return v
	}
	return fail(task.Unverified, "NOT_FOUND", "could not confirm: %s asks nothing. Name the button to tap, or take this step out of the goal", s.where())
}

func (s *step) pressKey() verdict {
	key := adapters.Key(s.want.Name)
	switch {
	case key == adapters.KeyHome && s.onLauncher() && s.Screen.Dialog == "" && (s.progress.Act != nil || s.memory.App == ""):
		s.memory.App, s.memory.AppName = "", ""
		return s.shows(Claim{Home: true}).proved("%s, the home screen, is in front", s.Screen.Package)
	case s.progress.Act != nil:
		return s.proveEffect()
	}
	o := press(toAct, key)
	if at := slices.IndexFunc(s.view.Fields, isFocused); at >= 0 && key == adapters.KeyEnter {
		o.Target = &s.view.Fields[at].Element
	}
	return must(o)
}

func (s *step) scrollOnce() verdict {
	switch act := s.progress.Act; {
	case s.Screen.Dialog != "" && s.view.List == nil:
		return verdict{}
	case s.view.List == nil:
		return s.proved("%s fits on the screen", s.where())
	case act == nil:
		return must(scroll(toAct, s.view.List.Bounds, s.want.Name == "down"))
	}
	if s.atlas.Here != nowhere {
		s.atlas.here().AtTop = false
	}
	if !s.changedSince(s.progress.Act) {
		return s.proved("the list on %s goes no further", s.where())
	}
	return s.proveEffect()
}
