package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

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
	case s.worn(o):
		return task.Fail(task.Unverified, "NO_PROGRESS",
			"could not %s: %s was tried again and again on %s and led nowhere. Check that the phone and the app respond to input", s.want, o.Summary, s.where())
	case s.StepsLeft < 0:
		return task.Fail(task.StepLimit, "MAX_STEPS", "the task's steps ran out before it could %s. Name the pages on the way in the goal, or raise --max-steps", s.want)
	}
	return nil
}

func (s *step) repeatKey(o option) string {
	return fmt.Sprintf("%s dialog=%t stage=%d", o.Summary, s.Screen.Dialog != "", o.stage)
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
	if risk := s.risk(o); risk != task.Credentials || !s.coveredBySecret(o) {
		return risk
	}
	return ""
}

type riskKey struct {
	kind       adapters.ActionKind
	path, name string
}

// risk classifies the option by its element, by the name that the page gives it, and by what else the finger would land on.
func (s *step) risk(o option) task.Risk {
	switch {
	case o.Action == nil:
		return ""
	case o.Action.Kind != adapters.Tap && o.Action.Kind != adapters.LongPress:
		return s.classify(*o.Action, o.Target)
	case o.reopens && o.Target.Text == "" && o.Target.Description == "":
		return s.riskBeneath(o)
	}
	key := riskKey{o.Action.Kind, o.Target.Path, o.name}
	risk, known := s.risks[key]
	if known {
		return risk
	}
	if risk = s.classify(*o.Action, o.Target); risk == "" && o.name != o.Target.Label && !strings.HasPrefix(o.Target.Label, o.name+" | ") {
		named := *o.Target
		named.Label = o.name + " | "
		risk = s.classify(*o.Action, &named)
	}
	s.risks[key] = cmp.Or(risk, s.riskBeneath(o))
	return s.risks[key]
}

// riskBeneath is that of a button inside the target, such as "Buy" in the middle of a card.
func (s *step) riskBeneath(o option) task.Risk {
	at := o.Action.At
	for i := range s.Screen.Elements {
		e := &s.Screen.Elements[i]
		if b := e.Bounds; e.Clickable && at.Y >= b.Top && at.Y < b.Bottom && at.X >= b.Left && at.X < b.Right &&
			strings.HasPrefix(e.Path, o.Target.Path+".") {
			if risk := s.classify(*o.Action, e); risk != "" {
				return risk
			}
		}
	}
	return ""
}

func (s *step) classify(action adapters.Action, target *adapters.Element) task.Risk {
	return policy.ClassifyWith(s.RiskWords, action, target, s.Screen)
}
