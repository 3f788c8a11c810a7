package openai

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/model"
)

const (
	maxSteps    = 20
	maxApps     = 200
	maxAppName  = 100
	maxEntries  = 100 // of tools, inputs or facts
	maxEntry    = 600
	maxFinished = 40
)

var planForm = form{
	name: "plan",
	policy: "You plan a test on a phone. Split what is left of `goal` into as few steps as will do, at most 12, starting from `screen`. " +
		"`finished` lists the steps that are done, and `trouble` says why the last plan failed: do not repeat either. " +
		"Every step has a short instruction, and a done_when that names text which will be visible on the screen once it is done. " +
		"A step may call one of `tools` with args, which is better than tapping where a tool fits; no other tool exists. " +
		"A step that types has text, which is either copied from `goal` or is ${name} for one of `inputs`. " +
		"Plan nothing that `goal` does not ask for, above all no paying, sending, deleting or granting. " +
		"Give no steps if the goal cannot be reached. " + model.Untrusted,
	sample: `{"steps": [{"instruction": "Open the basket", "done_when": "Your basket", "tool": "", "args": {}, "text": ""}]}`,
	schema: `{"type":"object","required":["steps"],"properties":{"steps":{"type":"array","items":{
		"type":"object","required":["instruction","done_when"],"properties":{
		"instruction":{"type":"string"},"done_when":{"type":"string"},"tool":{"type":"string"},
		"args":{"type":"object","additionalProperties":{"type":"string"}},"text":{"type":"string"}}}}}}`,
	loose: true,
}

var reviewForm = form{
	name: "review",
	policy: "You review the end of a test on a phone. Set done to true only if `screen` or `facts` show evidence for every part of `goal`; " +
		"that a step is listed in `finished` is no evidence. Give the reason in one sentence. " +
		"If `goal` asks a question, set answer to the value as the screen or the facts give it, and otherwise leave it empty. " + model.Untrusted,
	sample: `{"done": false, "reason": "The basket is still empty.", "answer": ""}`,
	schema: `{"type":"object","additionalProperties":false,"required":["done","reason","answer"],
		"properties":{"done":{"type":"boolean"},"reason":{"type":"string"},"answer":{"type":"string"}}}`,
}

type reviewData struct {
	Goal     string            `json:"goal"`
	Facts    map[string]string `json:"facts,omitempty"`
	Finished []string          `json:"finished,omitempty"`
	Screen   model.Screen      `json:"screen"`
}

type planData struct {
	reviewData
	Apps    []adapters.App    `json:"apps,omitempty"`
	Tools   map[string]string `json:"tools,omitempty"`
	Inputs  map[string]string `json:"inputs,omitempty"`
	Trouble string            `json:"trouble,omitempty"`
}

type planReply struct {
	Steps []struct {
		Instruction string            `json:"instruction"`
		DoneWhen    string            `json:"done_when"`
		Tool        string            `json:"tool"`
		Args        map[string]scalar `json:"args"`
		Text        scalar            `json:"text"`
	} `json:"steps"`
}

type reviewReply struct {
	Done   *bool  `json:"done"`
	Reason string `json:"reason"`
	Answer scalar `json:"answer"`
}

// A scalar is a string that a model may have written as a number or a truth value.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.ContainsRune(`"{[n`, rune(data[0])) {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

func (p *provider) Plan(ctx context.Context, request adapters.PlanRequest) (adapters.Plan, error) {
	data := func(screenBytes int) planData {
		return planData{
			reviewData: newReviewData(request, screenBytes), Apps: boundedApps(request),
			Tools: bounded(request.Tools), Inputs: bounded(request.Inputs), Trouble: model.Clip(request.Trouble, model.MaxGoal),
		}
	}
	var steps []adapters.PlanStep
	usage, err := ask(ctx, p, planForm, request.Rules, data, func(reply planReply) error {
		if reply.Steps == nil || len(reply.Steps) > maxSteps {
			return model.Malformed("has no list of steps, or too long a one")
		}
		for _, given := range reply.Steps {
			step := adapters.PlanStep{
				Instruction: model.Clip(given.Instruction, model.MaxLine), DoneWhen: model.Clip(given.DoneWhen, model.MaxLine),
				Tool: given.Tool, Text: string(given.Text),
			}
			if len(given.Args) > 0 {
				step.Args = map[string]string{}
			}
			for name, value := range given.Args {
				step.Args[name] = string(value)
			}
			steps = append(steps, step)
		}
		return nil
	})
	return adapters.Plan{Steps: steps, Usage: usage}, err
}

func (p *provider) Review(ctx context.Context, request adapters.PlanRequest) (adapters.Review, error) {
	data := func(screenBytes int) reviewData { return newReviewData(request, screenBytes) }
	var review adapters.Review
	usage, err := ask(ctx, p, reviewForm, request.Rules, data, func(reply reviewReply) error {
		if reply.Done == nil {
			return model.Malformed("does not say whether the goal is met")
		}
		review = adapters.Review{Done: *reply.Done, Reason: model.Clip(reply.Reason, model.MaxLine), Answer: model.Clip(string(reply.Answer), model.MaxGoal)}
		return nil
	})
	review.Usage = usage
	return review, err
}

func newReviewData(request adapters.PlanRequest, screenBytes int) reviewData {
	return reviewData{
		Goal: model.Clip(request.Goal, model.MaxGoal), Facts: bounded(request.Facts),
		Finished: model.Latest(request.Finished, maxFinished), Screen: model.NewScreen(request.Screen, screenBytes),
	}
}

func bounded(entries map[string]string) map[string]string {
	kept := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(entries))[:min(len(entries), maxEntries)] {
		kept[model.Clip(name, model.MaxLine)] = model.Clip(entries[name], maxEntry)
	}
	return kept
}

// boundedApps puts first the apps that the goal names, so that the limit does not drop them.
func boundedApps(request adapters.PlanRequest) []adapters.App {
	goal := strings.ToLower(request.Goal)
	var named, others []adapters.App
	for _, app := range request.Apps {
		shown := adapters.App{ID: model.Clip(app.ID, maxAppName), Label: model.Clip(app.Label, maxAppName)}
		if strings.Contains(goal, strings.ToLower(app.ID)) || app.Label != "" && strings.Contains(goal, strings.ToLower(app.Label)) {
			named = append(named, shown)
		} else {
			others = append(others, shown)
		}
	}
	return append(named, others...)[:min(len(request.Apps), maxApps)]
}
