package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	mostReplans   = 2
	mostPlanSteps = 12
)

// planning is the state of a task's plans.
type planning struct {
	Count int `json:"count,omitempty"`
	// Due says that the next thing to do is to plan, and Trouble why.
	Due     bool   `json:"due,omitempty"`
	Trouble string `json:"trouble,omitempty"`
	// For is the part of the user's goal that is planned.
	For string `json:"for,omitempty"`
	// Aid says that code judges that part once the plan has run.
	Aid      bool `json:"aid,omitempty"`
	ReadOnly bool `json:"read_only,omitempty"`
	// Answer is what such a plan has read.
	Answer string `json:"answer,omitempty"`
	// Cause is the failure that stands if no plan comes.
	Cause    *task.Failure `json:"cause,omitempty"`
	Finished []string      `json:"finished,omitempty"`
}

func (s *step) planner() (adapters.Planner, bool) {
	planner, ok := s.decider.(adapters.Planner)
	return planner, ok && s.Tuning.Plan != task.PlanOff
}

// describesState reports whether a requirement can be checked again without anything being done twice.
func describesState(r goal.Requirement) bool {
	return slices.Contains([]goal.Kind{goal.App, goal.Open, goal.View, goal.See, goal.Read, goal.Assert, goal.Switch, goal.Choose}, r.Kind) && r.Value != goal.Flipped
}

// planFirst has the whole goal planned before anything is done.
func (s *step) planFirst() {
	if _, ok := s.planner(); !ok || s.Tuning.Plan != task.PlanFirst {
		return
	}
	todo := s.memory.Todo
	all := func(is func(goal.Requirement) bool) bool {
		return !slices.ContainsFunc(todo, func(r goal.Requirement) bool { return !is(r) })
	}
	// A plan that may change things could make one of the goal's checks come true.
	if all(onlyLooks) || !slices.ContainsFunc(todo, isCheck) {
		s.memory.Plan = planning{Due: true, For: s.Goal, Aid: all(describesState), ReadOnly: all(onlyLooks)}
	}
}

func isCheck(r goal.Requirement) bool {
	return r.Kind == goal.See || r.Kind == goal.Assert || r.Kind == goal.Free && intentOf(r.Name).checks
}

func onlyLooks(r goal.Requirement) bool {
	return describesState(r) && r.Kind != goal.Switch && r.Kind != goal.Choose || r.Kind == goal.Free && intentOf(r.Name).readOnly
}

// mayEscalate reports whether a model can take over the current requirement if code gets nowhere.
func (s *step) mayEscalate() bool {
	_, plans := s.planner()
	return plans && s.memory.Plan.Count <= mostReplans && !s.want.Recheck ||
		hasModel(s.decider) && s.isErrand()
}

// isErrand reports whether the requirement may be no button's name, but something that takes several moves.
func (s *step) isErrand() bool {
	return s.progress.Acts == 0 && (s.want.Kind == goal.Create || s.want.Kind == goal.Do && !s.want.Here && len(s.name.Core()) > 1)
}

// escalate hands a step that got nowhere to the model, and reports whether it did.
func (s *step) escalate(failure *task.Failure) bool {
	lost := slices.Contains([]string{"NOT_FOUND", "APP_NOT_FOUND", "STUCK", "LOW_CONFIDENCE", "NO_PROGRESS", "REVIEW_FAILED"}, failure.Reason)
	open := s.want.Kind == goal.Free || s.want.Kind == goal.Review
	if !lost || !s.mayEscalate() || s.StepsLeft < 0 || !open && s.progress.Acts > 0 || failure == s.memory.Plan.Cause {
		return false
	}
	m := s.memory
	if s.isErrand() {
		m.Todo[0] = goal.Requirement{Kind: goal.Free, Name: m.Todo[0].String()}
		s.begin(progress{})
		return true
	}
	plan := &m.Plan
	plan.Due, plan.Trouble, plan.Cause = true, failure.Message, failure
	switch {
	case s.want.Kind == goal.Review:
		plan.For, plan.Aid, plan.ReadOnly = s.Goal, false, intentOf(s.Goal).readOnly
	case !s.want.Planned:
		plan.Answer = ""
		plan.For, plan.Aid, plan.ReadOnly = m.Todo[0].String(), describesState(s.want), onlyLooks(s.want)
	}
	return true
}

// plan asks for the steps that are left, and puts them in the place of those that failed.
func (s *step) plan(ctx context.Context) verdict {
	m, state := s.memory, &s.memory.Plan
	planner, ok := s.planner()
	var plan adapters.Plan
	if ok {
		if v := s.soleRequest(func() (usage adapters.Usage, err error) {
			plan, err = planner.Plan(ctx, s.planRequest(state.For))
			return plan.Usage, err
		}); v.decided() {
			return v
		}
	}
	state.Due, state.Count = false, state.Count+1
	steps, rest := s.vetted(plan.Steps), m.Todo
	switch first := state.Cause == nil; {
	case len(steps) == 0:
		return verdict{failure: state.Cause} // with no first plan, the goal is pursued as it stands
	case first && !state.Aid:
		rest = nil
	case first, rest[0].Kind == goal.Review:
	case rest[0].Planned:
		rest = slices.DeleteFunc(rest, func(r goal.Requirement) bool { return r.Planned })
	case state.Aid:
		rest[0].Recheck = true
	default:
		rest = rest[1:]
	}
	m.Todo = slices.Concat(steps, rest)
	s.begin(progress{})
	return verdict{}
}

func (s *step) planRequest(part string) adapters.PlanRequest {
	inputs := map[string]string{}
	for name, input := range s.Inputs {
		inputs[name] = cmp.Or(input.Description, name)
	}
	return adapters.PlanRequest{
		Goal: part, Screen: s.Screen, Apps: s.Apps, Tools: s.toolDescriptions(), Inputs: inputs, Facts: s.Facts,
		Finished: s.memory.Plan.Finished, Trouble: s.memory.Plan.Trouble, Rules: s.Rules,
	}
}

// vetted keeps what a plan may ask for. A tool call that is not allowed becomes work on the screen, where the gate stands.
func (s *step) vetted(steps []adapters.PlanStep) []goal.Requirement {
	const longest = 300
	var kept []goal.Requirement
	for _, proposed := range steps {
		r := goal.Requirement{
			Kind: goal.Free, Name: fmt.Sprintf("%.*s", longest, strings.TrimSpace(proposed.Instruction)), Value: fmt.Sprintf("%.*s", longest, strings.TrimSpace(proposed.DoneWhen)),
			Planned: true, Aid: s.memory.Plan.Aid,
		}
		if r.Name == "" || r.Value == "" || len(kept) == mostPlanSteps {
			continue
		}
		if strings.Contains(s.Goal, proposed.Text) {
			r.Body = proposed.Text
		} else if at := strings.Index(strings.ToLower(s.Goal), strings.ToLower(proposed.Text)); at >= 0 && len(strings.ToLower(s.Goal)) == len(s.Goal) {
			r.Body = s.Goal[at : at+len(strings.ToLower(proposed.Text))]
		}
		r.Tool = s.allowedCall(proposed.Tool, proposed.Args)
		kept = append(kept, r)
	}
	return kept
}

// recheck judges a requirement after a plan has worked on it. What code still cannot find rests on the model's word.
func (s *step) recheck() verdict {
	switch kind := s.want.Kind; {
	case !s.want.Recheck, isCheck(s.want):
		return verdict{}
	case s.memory.Plan.Answer != "" && (kind == goal.Read || kind == goal.View):
		s.memory.Answers, s.memory.Plan.Answer = append(s.memory.Answers, s.memory.Plan.Answer), ""
	case kind == goal.Read:
		s.memory.Unanswered = true
	}
	return s.unproved("the model's plan for it ran to its end, and code could not check the result")
}

// needsReview reports whether a model has had a hand in the result.
func (s *step) needsReview() bool {
	_, plans := s.planner()
	return plans && s.want.Kind != goal.Review && (s.memory.Plan.Count > 0 || s.memory.Roamed)
}

// review can fail a task, and never adds to its proof.
func (s *step) review(ctx context.Context) verdict {
	m := s.memory
	review := adapters.Review{Done: true}
	if planner, ok := s.planner(); ok {
		request := s.planRequest(s.Goal)
		request.Trouble = ""
		if v := s.soleRequest(func() (usage adapters.Usage, err error) {
			review, err = planner.Review(ctx, request)
			return review.Usage, err
		}); v.decided() {
			return v
		}
	}
	if !review.Done {
		return fail(task.Unverified, "REVIEW_FAILED", "the model's review of %s finds the goal not met: %.300q. Check the phone, and spell the goal out", s.where(), review.Reason)
	}
	if m.Unanswered || len(m.Answers) == 0 && intentOf(s.Goal).asks {
		if review.Answer == "" {
			return fail(task.Unverified, "NO_ANSWER", "the steps were done, but %s gave no answer. Name the label whose value is wanted", s.where())
		}
		m.Answers = append(m.Answers, fmt.Sprintf("%.*s", task.MaxAnswerLength, review.Answer))
		return s.unproved("the answer is the model's own")
	}
	return verdict{met: true}
}
