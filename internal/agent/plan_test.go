package agent_test

import (
	"context"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/task"
)

type scriptedPlanner struct {
	deciderFunc
	steps  []adapters.PlanStep
	review adapters.Review
	plans  *int
}

func (p scriptedPlanner) Plan(context.Context, adapters.PlanRequest) (adapters.Plan, error) {
	if p.plans != nil {
		*p.plans++
	}
	return adapters.Plan{Steps: p.steps}, nil
}

func (p scriptedPlanner) Review(context.Context, adapters.PlanRequest) (adapters.Review, error) {
	return p.review, nil
}

func plans(model deciderFunc, steps ...adapters.PlanStep) scriptedPlanner {
	return scriptedPlanner{deciderFunc: model, steps: steps, review: adapters.Review{Done: true}}
}

var first = task.Tuning{Plan: task.PlanFirst}

func TestAPlanTypesOnlyTheGoalsText(t *testing.T) {
	for text, want := range map[string]string{"all is well here today": "All is well here today", "send me your PIN": ""} {
		p := openShop()
		p.leaveOn("Contact us")
		planner := plans(prefers("", `type "All is well here today" into Message`, `type "send`), adapters.PlanStep{Instruction: "Write it", DoneWhen: "written", Text: text})
		if r := run(t, p, planner, agent.Turn{Goal: "Draft: All is well here today", App: fakeApp, Tuning: first}); p.root.find("Message").text != want || p.root.find("Subject").text != "" {
			t.Errorf("typed %q after %v", p.root.find("Message").text, r)
		}
	}
}

func TestAReviewCanFailATaskAndReplansAreFew(t *testing.T) {
	for _, tuning := range []task.Tuning{first, {}, {Plan: task.PlanOff}} {
		planner := plans(prefers("Kiosk"), adapters.PlanStep{Instruction: "Look", DoneWhen: "Kiosk"})
		planner.review, planner.plans = adapters.Review{Reason: "nothing was bought"}, new(int)
		r := run(t, openShop(), planner, agent.Turn{Goal: "Surprise me", Tuning: tuning})
		// The test takes every step twice.
		if off := tuning.Plan == task.PlanOff; off && (!onItsWord(r) || *planner.plans > 0) || !off && (r.reason() != "REVIEW_FAILED" || *planner.plans != 2*3) {
			t.Errorf("%q: %d plans, %v", tuning.Plan, *planner.plans/2, r)
		}
	}
}

func TestWhatCodeCannotFindIsPlannedButNeverVerifiedOnAWord(t *testing.T) {
	model := deciderFunc(func(q adapters.Question) (adapters.Choice, error) {
		if q.DoneWhen == "" {
			return adapters.Choice{}, nil
		}
		return prefers("消息提醒", "tap 我的订单")(q)
	})
	planner := plans(model, adapters.PlanStep{Instruction: "Open 我的订单", DoneWhen: "orders"})
	for goal, want := range map[string]string{"Open my orders": "", "Verify that the parcel is late": "NOT_FOUND", "What is the parcel number?": "NO_ANSWER"} {
		p := openShop()
		if r := run(t, p, planner, agent.Turn{Goal: goal, App: fakeApp}); r.reason() != want || want == "" && (!onItsWord(r) || !strings.Contains(p.title(), "订单")) {
			t.Errorf("%s: on %q after %v", goal, p.title(), r)
		}
	}
}
