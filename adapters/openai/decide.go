package openai

import (
	"context"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/model"
)

var decideForm = form{
	name: "decide",
	policy: model.ChoosingPolicy + "\nSet choice to the name of one of `options`. " +
		"Set done to false if there is no `done_when`, and otherwise to the answer to this: " + model.DonePolicy,
	sample: `{"choice": "m1", "done": false}`,
	schema: `{"type":"object","additionalProperties":false,"required":["choice","done"],
		"properties":{"choice":{"type":"string"},"done":{"type":"boolean"}}}`,
}

type decideData struct {
	model.State
	Options []model.Option `json:"options"`
}

type decideReply struct {
	Choice string `json:"choice"`
	Done   bool   `json:"done"`
}

// Decide gives no probabilities: a confidence that a chat model writes about itself is not one.
func (p *provider) Decide(ctx context.Context, question adapters.Question) (adapters.Choice, error) {
	options, err := model.Options(question.Candidates)
	if err != nil || len(options) == 0 && question.DoneWhen == "" {
		return adapters.Choice{}, err
	}
	options = append(options, model.NoneOption)
	data := func(screenBytes int) decideData {
		return decideData{State: model.NewState(question, screenBytes), Options: options}
	}
	var choice adapters.Choice
	usage, err := ask(ctx, p, decideForm, question.Rules, data, func(reply decideReply) error {
		i := slices.IndexFunc(options, func(option model.Option) bool { return option.Name == reply.Choice })
		if i < 0 {
			return model.Malformed("chooses no option that was offered")
		}
		choice.ID = options[i].ID
		if reply.Done && question.DoneWhen != "" {
			choice.Done = 1
		}
		return nil
	})
	choice.Usage = usage
	return choice, err
}
