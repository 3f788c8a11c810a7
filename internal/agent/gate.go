package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

var amount = regexp.MustCompile(`\d[\d.,]*`)

// send is the one gate that every move passes, whoever chose it.
func (s *step) send(o option) Decision {
	refusal := s.refusal(o)
	if !slices.ContainsFunc(s.considered, func(c task.Consideration) bool { return c.Chosen && c.Move == o.Summary }) && o.purpose != toWait {
		for i := range s.considered {
			s.considered[i].Chosen = false
		}
		s.considered = append(s.considered, s.consider(o, 0, true))
	}
	if refusal != nil {
		return Decision{Failure: refusal}
	}
	s.noteMove(o)
	sent := s.record(o)
	if o.Risk = s.needs(o); o.Risk != "" {
		sent.RiskKey = s.repeatKey(o)
		s.memory.Risky = append(s.memory.Risky, sent.RiskKey)
	}
	sent.Covered = o.Risk != s.risk(o)
	s.wear(sent, 1)
	s.memory.Last = sent
	return Decision{Move: &o.Move}
}

// refusal says why the move may not be made, and is nil if it may.
func (s *step) refusal(o option) *task.Failure {
	risk := s.needs(o)
	switch {
	case o.Secret != "" && s.App != "" && (s.Screen.Package != s.App || cmp.Or(o.Target.Package, s.App) != s.App):
		return task.Fail(task.SafetyBlocked, "SECRET_OUTSIDE_APP",
			"the secret %q was not typed, because the field is in %s and the task's app is %s. Make that the task's `app` if you mean it", o.Secret, cmp.Or(o.Target.Package, s.Screen.Package), s.App)
	case (o.purpose == toType || o.purpose == toClear) && !policy.IsSearch(*o.Target) && s.foreignEditor():
		return task.Fail(task.SafetyBlocked, "FOREIGN_CONTENT",
			"could not %s: %s holds content that this task did not create. Open it by name in the goal if it is to be changed", s.want, s.where())
	case o.Action != nil && o.Action.Kind == adapters.ChangeSetting && !s.mayChange(o.Action.Setting):
		return task.Fail(task.SafetyBlocked, "TOOL_NOT_ALLOWED", "%s was not done, because the goal does not ask for it. Name that setting in the goal if you mean it", o.Summary)
	case risk != "" && s.want.Kind == goal.Free && s.readOnly():
		return task.Fail(task.SafetyBlocked, "READ_ONLY", "%s (%s) was not done, because `%s` only looks. Give the step as an order if it must change something", o.Summary, risk, s.want)
	case risk != "" && !slices.Contains(s.Allow, risk) && !s.CanAsk:
		return policy.Blocked(o.Summary, risk)
	case risk != "" && slices.Contains(s.memory.Risky, s.repeatKey(o)):
		return task.Fail(task.SafetyBlocked, "RISKY_MOVE_REPEATED",
			"%s (%s) was already sent once, and a task never repeats a risky move. Check its effect, and use a second task to do it again", o.Summary, risk)
	case s.paysTwice(o):
		return task.Fail(task.SafetyBlocked, "RISKY_MOVE_REPEATED",
			"%s (%s) was not done, because an earlier move may have charged already. Check its effect, and name this button in the goal if you mean it", o.Summary, task.Money)
	case s.worn(o):
		return task.Fail(task.Unverified, "NO_PROGRESS",
			"could not %s: %s was tried again and again on %s and led nowhere. Check that the phone and the app respond to input", s.want, o.Summary, s.where())
	case s.StepsLeft < 0:
		return task.Fail(task.StepLimit, "MAX_STEPS", "the task's steps ran out before it could %s. Name the pages on the way in the goal, or raise --max-steps", s.want)
	}
	return nil
}

// repeatKey starts with the move's class, and leaves its figures out: "Pay $20" repeats "Pay $10".
func (s *step) repeatKey(o option) string {
	class, summary := s.risk(o), o.Summary
	if slices.Contains(s.classes(o), task.Money) {
		class = task.Money
	}
	if isKey := class == task.Credentials && !strings.ContainsFunc(o.name, unicode.IsLetter); !isKey {
		summary = amount.ReplaceAllString(summary, "")
	}
	return fmt.Sprintf("%s %s dialog=%t stage=%d", class, summary, s.Screen.Dialog != "", o.stage)
}

// consider says how the gate stands to a move.
func (s *step) consider(o option, probability float64, chosen bool) task.Consideration {
	c := task.Consideration{Move: o.Summary, Risk: s.needs(o), Probability: probability, Chosen: chosen}
	if refusal := s.refusal(o); refusal != nil {
		c.Gate = refusal.Reason
	} else if c.Risk != "" && !slices.Contains(s.Allow, c.Risk) {
		c.Gate = "NEEDS_APPROVAL"
	}
	return c
}

// needs returns the class that must be allowed or approved for the move.
func (s *step) needs(o option) task.Risk {
	if slices.Equal(s.classes(o), []task.Risk{task.Credentials}) && s.coveredBySecret(o) {
		return ""
	}
	return s.risk(o)
}

// risk is the first of the move's classes that the task does not allow, so that one class never unlocks another.
func (s *step) risk(o option) task.Risk {
	classes := s.classes(o)
	if at := slices.IndexFunc(classes, func(class task.Risk) bool { return !slices.Contains(s.Allow, class) }); at >= 0 {
		return classes[at]
	}
	return cmp.Or(classes...)
}

type riskKey struct {
	kind       adapters.ActionKind
	path, name string
}

// classes judges the option by its element, by the name that the page gives it, and by what else the finger would land on.
func (s *step) classes(o option) []task.Risk {
	switch {
	case o.Action == nil:
		return nil
	case o.Action.Kind != adapters.Tap && o.Action.Kind != adapters.LongPress:
		return s.classify(*o.Action, o.Target)
	case o.reopens && o.Target.Text == "" && o.Target.Description == "":
		return s.classesBeneath(o)
	}
	key := riskKey{o.Action.Kind, o.Target.Path, o.name}
	classes, known := s.risks[key]
	if known {
		return classes
	}
	if classes = s.classify(*o.Action, o.Target); o.name != o.Target.Label && !strings.HasPrefix(o.Target.Label, o.name+" | ") {
		named := *o.Target
		named.Label = o.name + " | "
		classes = union(classes, s.classify(*o.Action, &named))
	}
	s.risks[key] = union(classes, s.classesBeneath(o))
	return s.risks[key]
}

// classesBeneath are those of the buttons inside the target, such as "Buy" in the middle of a card.
func (s *step) classesBeneath(o option) []task.Risk {
	var classes []task.Risk
	at := o.Action.At
	for i := range s.Screen.Elements {
		e := &s.Screen.Elements[i]
		if b := e.Bounds; e.Clickable && at.Y >= b.Top && at.Y < b.Bottom && at.X >= b.Left && at.X < b.Right &&
			strings.HasPrefix(e.Path, o.Target.Path+".") {
			classes = union(classes, s.classify(*o.Action, e))
		}
	}
	return classes
}

func union(classes, more []task.Risk) []task.Risk {
	for _, class := range more {
		if !slices.Contains(classes, class) {
			classes = append(classes, class)
		}
	}
	return classes
}

func (s *step) classify(action adapters.Action, target *adapters.Element) []task.Risk {
	return policy.Classes(s.RiskWords, action, target, s.Screen)
}

// classesSaid returns the classes of saying yes to one line of text.
func (s *step) classesSaid(text string) []task.Risk {
	prompt := adapters.Screen{Elements: []adapters.Element{{Role: adapters.RoleText, Label: text}}}
	return policy.Classes(s.RiskWords, adapters.Action{Kind: adapters.Tap}, &adapters.Element{Role: adapters.RoleButton, Label: "OK"}, prompt)
}
