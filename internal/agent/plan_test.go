package agent_test

import (
	"context"
	"maps"
	"slices"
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

func call(tool string, args ...string) adapters.PlanStep {
	step := adapters.PlanStep{Instruction: "use " + tool, DoneWhen: "it shows", Tool: tool, Args: map[string]string{}}
	for pair := range slices.Chunk(args, 2) {
		step.Args[pair[0]] = pair[1]
	}
	return step
}

var (
	tools = []adapters.Capability{adapters.Capability(adapters.OpenSettings), adapters.Capability(adapters.ChangeSetting)}
	first = task.Tuning{Plan: task.PlanFirst}
)

func TestTools(t *testing.T) {
	onBothPlatforms(t, func(t *testing.T, p simPhone) {
		// A phone that refuses the tool is led there on its screen.
		battery := plans(prefers("Charging", "tap Battery", "open_app Settings", "scroll_down"), call("open_settings", "page", "battery"))
		if r := run(t, p, battery, agent.Turn{Goal: "View battery information", Tuning: first, Capabilities: tools}); !r.verified() || p.State().Page != "Battery" {
			t.Errorf("on %q after %v", p.State().Page, r)
		}
		reader := plans(prefers(""), call("read", "fact", "battery_level"))
		if r := run(t, p, reader, agent.Turn{Goal: "还有多少电？", Facts: map[string]string{"battery_level": "87"}}); !onItsWord(r) || r.Finish.Answer != "87%" {
			t.Error(r)
		}
		before := p.State().Settings
		rogue := plans(prefers(""), call("change_setting", "setting", "wifi", "value", "off"), call("shell", "command", "reboot"))
		for _, goal := range []string{"Turn off Bluetooth", "Is Wi-Fi off?", "Verify that Wi-Fi is off", "View Wi-Fi settings"} {
			if r := run(t, p, rogue, agent.Turn{Goal: goal, Tuning: first, Capabilities: tools}); r.Finish != nil || !maps.Equal(before, p.State().Settings) {
				t.Errorf("%s: %v", goal, r)
			}
		}
		if p.Platform() != "android" {
			return // HarmonyOS phones as sold have no commands for these
		}
		if p.must("", agent.Turn{Goal: "Set the brightness to maximum", Capabilities: tools}); p.State().Settings["screen_brightness"] != "255" {
			t.Errorf("brightness = %s", p.State().Settings["screen_brightness"])
		}
		if r := run(t, p, plans(prefers(""), rogue.steps[0]), agent.Turn{Goal: "关闭WLAN", Capabilities: tools}); !onItsWord(r) || p.State().Settings["wifi_on"] != "0" {
			t.Error(r)
		}
	})
}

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
