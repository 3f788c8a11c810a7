package agent

import (
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/task"
)

func position(on bool) string {
	if on {
		return goal.On
	}
	return goal.Off
}

// switchName gives a switch that says only "On" or "Off" the name of its page.
func (s *step) switchName(control page.Switch) string {
	if control.Name == "" && s.view.Switches[0].Element.Path == control.Element.Path && s.atlas.Here != nowhere && s.atlas.here().AtTop {
		return s.view.Title
	}
	return control.Name
}

func (s *step) namedSwitches() []page.Switch {
	found := best(s, s.view.Switches, terms.Loose, s.switchName)
	for i := range found {
		found[i].Name = s.switchName(found[i])
	}
	return found
}

func (s *step) setSwitch() verdict {
	switches, act := s.namedSwitches(), s.progress.Act
	if len(switches) == 0 {
		if act != nil {
			return firstVerdict(s.confirmChange, s.unchanged)
		}
		return s.openNamedRow()
	}
	if len(switches) > 1 {
		var controls []adapters.Element
		for _, control := range switches {
			controls = append(controls, control.Element)
		}
		at, open := s.whichControl(controls)
		if open.decided() {
			return open
		}
		switches = switches[at:]
	}
	control, wanted := switches[0], s.want.Value
	if wanted == goal.Flipped {
		// The position is fixed at first sight, so that it outlasts the tap.
		wanted = position(!control.Element.Checked)
		s.memory.Todo[0].Value = wanted
		s.note(Note{Kind: Obstacle, Name: "what toggling does depends on the phone; say whether to turn the switch on or off"})
	}
	switch {
	case position(control.Element.Checked) == wanted:
		s.proof.Sets = true
		return s.shows(Claim{Switch: control.Name, Checked: control.Element.Checked}).proved("the switch %.80q is %s on %s", control.Name, wanted, s.where())
	case act != nil:
		return s.unchanged()
	case control.Element.Disabled:
		return fail(task.CheckFailed, "CONTROL_DISABLED", "could not %s: the switch is disabled on %s. Turn on what it depends on first", s.want, s.where())
	}
	return verdict{options: []option{tap(toAct, control.Name, control.Element)}}
}

// confirmChange accepts the one dialog that asks whether the change is meant.
func (s *step) confirmChange() verdict {
	if accept, ok := s.acceptButton(); ok && s.Screen.Dialog != "" && s.progress.Acts == 1 {
		return firstVerdict(func() verdict { return s.commandRefused(nil) }, func() verdict { return must(tapRow(toAct, accept)) })
	}
	return verdict{}
}

// chooseOption sets a row such as "Screen timeout" to one of the options behind it.
func (s *step) chooseOption() verdict {
	label, value, shown := s.shownValue()
	if shown && sameValue(s.want.Value, value) {
		return s.showsValue(label).proved("%.80q is %.80q on %s", label, value, s.where())
	}
	if v := firstVerdict(s.editField, s.useDropdown); v.decided() {
		return v
	}
	opened := s.progress.Opened
	// Typed text is not saved text, so the proof is the row that shows it afterwards.
	if accept, ok := s.acceptButton(); ok && opened != nil && s.Screen.Dialog != "" && len(s.view.Fields) == 1 && s.progress.Acts == 0 {
		if v := s.fill(s.view.Fields[0], s.want.Value); v.decided() {
			return v
		}
		return must(tapRow(toAct, accept))
	}
	if s.grade(s.view.Title) < terms.Loose && (opened == nil || s.Screen.Dialog == "") {
		if s.progress.Acts > 0 {
			return s.unchanged()
		}
		return s.openNamedRow()
	}
	return s.pickOption()
}

// editField reads "change the title to X" on a form as typing, and then saving unless the goal's next step does.
func (s *step) editField() verdict {
	_, named := s.namedField()
	save, saves := s.buttonMatching(saveLabel)
	if !named || !saves || s.Screen.Dialog != "" || s.progress.Acts > 0 {
		return verdict{}
	}
	m := s.memory
	m.Todo[0].Kind = goal.Type
	if len(m.Todo) == 1 || !slices.Contains([]goal.Kind{goal.Do, goal.Tap, goal.Type, goal.Choose}, m.Todo[1].Kind) {
		m.Todo = slices.Insert(m.Todo, 1, goal.Requirement{Kind: goal.Do, Name: save.Name, Here: true})
	}
	s.takeUp()
	return s.pursue()
}

// useDropdown works a control that shows only its value, and has its name in its id.
func (s *step) useDropdown() verdict {
	if s.Screen.Dialog != "" || len(s.namedRows(terms.Part)) > 0 {
		return verdict{}
	}
	for _, row := range s.buttons() {
		switch o := tapRow(toOpen, row); {
		case row.BesideSwitch || s.grade(nameBreaks.Replace(page.IDTail(row.Element.ID))) < terms.Loose:
		case sameValue(s.want.Value, row.Name):
			return s.shows(Claim{Row: row.Name}).proved("the control %.80q shows %.80q on %s", page.IDTail(row.Element.ID), row.Name, s.where())
		case s.progress.Opened == nil && s.progress.Acts == 0 && s.isDoor(row) && !s.worn(o):
			return must(o)
		}
	}
	return verdict{}
}

func (s *step) pickOption() verdict {
	if at := slices.IndexFunc(s.view.Switches, func(c page.Switch) bool { return sameValue(s.want.Value, c.Name) }); at >= 0 {
		switch choice := s.view.Switches[at]; {
		case !choice.Element.Checked && s.progress.Acts == 0:
			return verdict{options: []option{tap(toAct, choice.Name, choice.Element)}}
		case !choice.Element.Checked:
			return s.unchanged()
		case s.Screen.Dialog != "" && s.progress.Acts > 0:
			return firstVerdict(s.confirmChange, s.dismissDialog) // it counts once the row shows it
		default:
			return s.shows(Claim{Switch: choice.Name, Checked: true}).proved("%.80q is chosen on %s", choice.Name, s.where())
		}
	}
	if s.progress.Acts > 0 {
		return s.unchanged()
	}
	for _, row := range s.view.Rows {
		if row.Element.Clickable && sameValue(s.want.Value, row.Name) {
			return verdict{options: []option{tapRow(toAct, row)}}
		}
	}
	s.progress.Miss = fmt.Sprintf("%s offers no option %.80q", s.where(), s.want.Value)
	return s.openNamedRow()
}
