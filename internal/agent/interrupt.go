package agent

import (
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

// longestWait is how often a screen that is loading is looked at again.
const longestWait = 6

// blank reports whether the screen has no content yet. A spinner among rows,
// as on a page that scans for networks, may never stop.
func (s *step) blank() bool {
	return len(s.Screen.Elements) == 0 || s.Screen.Loading && len(lineNames(s.view))+len(s.view.Fields) < 2
}

// blockedScreen deals with screens that can prove nothing.
func (s *step) blockedScreen() verdict {
	if dialog := s.Screen.Dialog; dialog == adapters.CrashDialog || dialog == adapters.NotRespondingDialog {
		if s.App == "" && s.memory.App == "" && s.progress.Launch.Starts == 0 {
			return s.dismissDialog() // an earlier task left it
		}
		reason := "CRASH_DIALOG"
		if dialog == adapters.NotRespondingDialog {
			reason = "NOT_RESPONDING"
		}
		return fail(task.AppCrashed, reason, "could not %s: the phone shows %s. Look in the app's log for the cause", s.want, s.where())
	}
	if !s.blank() || s.memory.App == "" && s.progress.Launch.Starts == 0 {
		return verdict{}
	}
	if v := s.wait(longestWait); v.decided() {
		return v
	}
	if back := press(toDismiss, adapters.KeyBack); s.progress.Detour && !s.worn(back) {
		return must(back) // a page that was only a guess need not load
	}
	return fail(task.Unverified, "NOTHING_TO_READ",
		"could not %s: %s is still loading, or draws nothing that can be read. Check the app's connection and its accessibility labels", s.want, s.where())
}

// dismissDialog turns down a dialog that the goal has no use for.
func (s *step) dismissDialog() verdict {
	if s.Screen.Dialog == "" {
		return verdict{}
	}
	var ways []option
	for _, row := range s.view.Rows {
		if row.Element.Clickable && policy.Refuses(row.Name) && s.Screen.Dialog != adapters.PermissionDialog {
			ways = append(ways, tapRow(toDismiss, row))
		}
	}
	ways = append(ways, press(toDismiss, adapters.KeyBack))
	// A notice has one button, and pressing it decides nothing.
	if buttons := s.buttons(); len(buttons) == 1 && policy.Accepts(buttons[0].Element) {
		ways = slices.Insert(ways, 0, tapRow(toDismiss, buttons[0]))
	}
	for _, row := range s.buttons() {
		if policy.Refuses(row.Name) || row.Element.ID == "android:id/aerr_close" {
			ways = append(ways, tapRow(toDismiss, row))
		}
	}
	for _, way := range ways {
		if !s.worn(way) && s.risk(way) == "" {
			return must(way)
		}
	}
	if accept, ok := s.acceptButton(); ok {
		if o := tapRow(toDismiss, accept); s.risk(o) != "" {
			return fail(task.SafetyBlocked, "DIALOG_IN_THE_WAY",
				"could not %s: %s can only be accepted, which is in the risk class %q. Add `tap %q` to the goal and submit it with --allow %s",
				s.want, s.where(), s.risk(o), accept.Name, s.risk(o))
		}
	}
	return fail(task.Unverified, "DIALOG_IN_THE_WAY", "could not %s: %s does not close. Say in the goal which of its buttons to tap", s.want, s.where())
}

// undoFlip puts back a switch whose row was tapped in the hope of a page.
func (s *step) undoFlip() verdict {
	opened := s.progress.Opened
	if opened == nil || opened.Title != s.view.Title || opened.Switch == "" {
		return verdict{}
	}
	for _, control := range s.view.Switches {
		if control.Name != opened.Label {
			continue
		}
		if position(control.Element.Checked) != opened.Switch {
			return must(tap(toUndo, control.Name, control.Element))
		}
		s.progress.Miss = "the row " + opened.Label + " is a switch and opens no page"
	}
	return verdict{}
}
