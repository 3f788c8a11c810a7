package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

// The thresholds of an open step, unless the task sets its own.
const (
	defaultAction   = 0.4
	defaultArgument = 0.4
	defaultFinish   = 0.8
	defaultMargin   = 0.05
)

const (
	// mostTries is how often one move is made on one page before that counts as a loop.
	mostTries      = 2
	mostRecoveries = 2
	mostIdleWaits  = 3
)

// roaming is the state of an open step.
type roaming struct {
	// Tries counts the moves made, by page and summary.
	Tries map[string]int `json:"tries,omitempty"`
	// DeadEnds are the moves that changed nothing, or were undone by Back at once.
	DeadEnds []string `json:"dead_ends,omitempty"`
	// Chosen is the move being sent, and Before the last one that led somewhere.
	Chosen     string `json:"chosen,omitempty"`
	Before     string `json:"before,omitempty"`
	Unchanged  int    `json:"unchanged,omitempty"`
	Idle       int    `json:"idle,omitempty"`
	Recoveries int    `json:"recoveries,omitempty"`
	// Text is being typed into the field in use.
	Text string `json:"text,omitempty"`
}

// learnRoaming books the last move of an open step.
func (s *step) learnRoaming() {
	r, last := &s.progress.Roam, s.moved
	key := r.Chosen
	if r.Chosen = ""; key == "" || last == nil {
		return
	}
	if last.Purpose == toWait {
		r.Idle++
		return
	}
	if r.Tries == nil {
		r.Tries = map[string]int{}
	}
	r.Idle = 0
	changed := s.changedSince(last) || last.Purpose == toUseTool && last.Outcome == task.Performed || r.Text != ""
	if scrolled := last.Purpose == toScrollDown || last.Purpose == toScrollUp; !scrolled || !changed {
		r.Tries[key]++
	}
	switch {
	case !changed:
		r.Unchanged, r.DeadEnds = r.Unchanged+1, append(r.DeadEnds, key)
	case last.Purpose == toGoBack && r.Before != "":
		r.Unchanged, r.DeadEnds, r.Before = 0, append(r.DeadEnds, r.Before), ""
	default:
		r.Unchanged, r.Before = 0, key
	}
}

// moveKey names a move on this page, however the page is scrolled.
func (s *step) moveKey(o option) string {
	return fmt.Sprint(s.Screen.Package, " ", s.atlas.Here, s.Screen.Dialog, " ", o.Summary)
}

// roam works on a step that code does not understand. Code lists the moves, and a model picks.
func (s *step) roam(ctx context.Context) verdict {
	if s.intent().checks && !s.want.Aid && !s.HasExpect {
		return fail(task.Unverified, "NO_EVIDENCE", "could not %s: code cannot read that check, and a model's word is no proof. "+
			"Word it as `verify that X is Y` or `verify that \"X\" is shown`, or add `expect`, where `no_text` checks for absent text", s.want)
	}
	s.learnRoaming()
	if s.App != "" && s.memory.Away && s.progress.Launch.Starts == 0 && s.progress.Acts == 0 && s.Screen.Dialog == "" {
		return s.orNoApp(s.bringUp(s.appByID(s.App), ""), s.App)
	}
	s.memory.Away = false
	if v := firstVerdict(s.runTool, s.challenged, s.continueTyping, s.awaitEffect); v.decided() {
		return v
	}
	p, open := s.consult(ctx, s.candidates(), cmp.Or(s.want.Value, "this is done: "+s.want.Name))
	if open.decided() {
		return open
	}
	least := s.thresholds()
	// A question is done when it has an answer, and a planned step that leads to one when the model says so.
	if needsAnswer := !s.want.Planned && s.intent().asks; p.Done >= least.FinishConfidence && !needsAnswer {
		for i := range s.considered {
			s.considered[i].Chosen = false
		}
		return s.onItsWord(fmt.Sprintf("the model says that %s shows it", s.where()))
	}
	v := s.settle(p, least, func() verdict { return s.stuck("the model sees no move that leads there") })
	if v.move == nil || v.move.offer.ID == "" || v.move.purpose == toPage {
		return v
	}
	return s.attempt(*v.move)
}

func (s *step) thresholds() task.Tuning {
	return task.Tuning{
		ActionConfidence: cmp.Or(s.Tuning.ActionConfidence, defaultAction), ArgumentConfidence: cmp.Or(s.Tuning.ArgumentConfidence, defaultArgument),
		FinishConfidence: cmp.Or(s.Tuning.FinishConfidence, defaultFinish), Margin: cmp.Or(s.Tuning.Margin, defaultMargin),
	}
}

// answer keeps the value that a model picked. Where code will look for it too, code's reading comes first.
func (s *step) answer(value string) {
	if s.want.Aid {
		s.memory.Plan.Answer = value
	} else if s.takesAnswer() {
		s.memory.Answers = append(s.memory.Answers, value)
	}
}

// onItsWord ends an open step with no proof.
func (s *step) onItsWord(claim string) verdict {
	if !s.onLauncher() {
		s.memory.App = s.Screen.Package
	}
	if s.want.Aid {
		return verdict{met: true}
	}
	return s.unproved(claim + ", and code could not check that")
}

// awaitEffect keeps a model from going on, or calling it done, while the screen loads or a risky move's fate is unknown.
func (s *step) awaitEffect() verdict {
	if act := s.progress.Act; act != nil && act.RiskKey != "" && act.Outcome == task.Unknown && !s.changedSince(act) {
		return s.unchanged()
	}
	if s.blank() {
		return s.wait(longestWait)
	}
	return verdict{}
}

// attempt makes the model's move, unless the model is going round in circles.
func (s *step) attempt(o option) verdict {
	r := &s.progress.Roam
	switch {
	case o.purpose == toAnswer:
		s.answer(o.text)
		s.memory.Evidence = append(s.memory.Evidence, task.Evidence{
			Requirement: s.want.String(), Observed: fmt.Sprintf("%.160q on %s", o.offer.Label, s.where()), Package: s.Screen.Package,
		})
		return s.onItsWord("the model chose which value answers it")
	case o.purpose == toWait && r.Idle >= mostIdleWaits:
		return s.stuck("the model only waits")
	case r.Unchanged >= mostTries || r.Tries[s.moveKey(o)] >= mostTries && o.purpose != toGoBack && !s.freshScreen(o):
		return s.recoverFrom(o)
	}
	r.Chosen = s.moveKey(o)
	if o.purpose == toType {
		s.progress.Typing, r.Text = typing{ID: o.Target.ID, Path: o.Target.Path}, o.text
		if v := s.continueTyping(); v.decided() {
			return v
		}
		return s.recoverFrom(o)
	}
	return must(o)
}

// freshScreen tells a key that is pressed again on a changing screen, as on a keypad, from a loop.
func (s *step) freshScreen(o option) bool { return s.wearOf(o) == 0 }

// continueTyping focuses, empties and fills a field without asking the model again.
func (s *step) continueTyping() verdict {
	r := &s.progress.Roam
	if field, ok := s.fieldInUse(); ok && r.Text != "" {
		if v := s.fill(field, r.Text); v.decided() {
			return v
		}
	}
	r.Text, s.progress.Typing = "", typing{}
	return verdict{}
}

// recoverFrom puts a harmless move that has not been tried here in the place of one that leads nowhere.
func (s *step) recoverFrom(rut option) verdict {
	r := &s.progress.Roam
	ways := []option{press(toGoBack, adapters.KeyBack)}
	if list := s.view.List; list != nil {
		ways = []option{scroll(toScrollDown, list.Bounds, true), ways[0], scroll(toScrollUp, list.Bounds, false)}
	}
	for _, way := range ways {
		if r.Recoveries < mostRecoveries && way.Summary != rut.Summary && r.Tries[s.moveKey(way)] == 0 && !s.worn(way) {
			r.Recoveries, r.Unchanged, r.Chosen = r.Recoveries+1, 0, s.moveKey(way)
			return must(way)
		}
	}
	return s.stuck(rut.Summary + " and the moves before it led nowhere")
}

func (s *step) stuck(why string) verdict {
	return fail(task.Unverified, "STUCK", "could not %s: on %s, %s. Spell the step out in the words that the app shows", s.want, s.where(), why)
}

// readOnly reports whether the step only serves a question or a check.
func (s *step) readOnly() bool {
	if s.want.Planned {
		return s.memory.Plan.ReadOnly
	}
	return s.intent().readOnly
}

func (s *step) takesAnswer() bool { return s.intent().asks || s.want.Planned && s.readOnly() }

// withheld says why a move is not offered in an open step, and is empty if it is.
func (s *step) withheld(o option) string {
	if o.Action == nil {
		return ""
	}
	pressed := o.Action.Kind == adapters.Tap || o.Action.Kind == adapters.LongPress
	command := pressed && o.Target.Role != adapters.RoleField && goal.IsCommand(o.name) && o.purpose != toDismiss
	switch {
	case s.worn(o):
		return "NO_PROGRESS"
	case s.readOnly() && (o.edits || command || pressed && policy.OfLabel(o.name) != ""):
		return "READ_ONLY"
	case s.foreign && (o.edits || command && s.risk(o) == ""):
		return "FOREIGN_CONTENT"
	case pressed && s.memory.Saved && s.memory.OwnEditor && saveLabel.MatchString(o.name),
		pressed && s.memory.Made && opensEditor(o.name) && len(s.formFields()) == 0:
		return "ALREADY_CREATED"
	case len(s.memory.Risky) > 0 && (slices.Contains(s.memory.Risky, s.repeatKey(o)) || s.paysTwice(o)):
		return "RISKY_MOVE_REPEATED"
	case len(s.Allow) > 0 && s.unasked(o):
		return "RISK_NOT_ASKED"
	}
	return ""
}
