package jev

import (
	"fmt"
	"math"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/model"
)

const (
	// maxGroups leaves room for the done question within the 64 that Ollama takes.
	maxGroups = 63
	// rounding is how far off a probability with two decimals can be.
	rounding = 0.005
	doneKey  = "done"
)

// A ballot is the questions of one decision. Each group of options is one question, and ends in None.
type ballot struct {
	questions map[string]query
	groups    []criteria
}

func groupKey(i int) string { return fmt.Sprintf("move_%d", i+1) }

func newBallot(question adapters.Question, maxOptions int) (ballot, error) {
	policy, err := model.WithRules(model.ChoosingPolicy, question.Rules)
	if err != nil {
		return ballot{}, err
	}
	options, err := model.Options(question.Candidates)
	if err != nil {
		return ballot{}, err
	}
	b := ballot{questions: map[string]query{}}
	for group := range slices.Chunk(options, maxOptions-1) {
		group = append(group, model.NoneOption)
		b.questions[groupKey(len(b.groups))] = query{Type: "choice", Instructions: policy, Criteria: group}
		b.groups = append(b.groups, group)
	}
	if len(b.groups) > maxGroups {
		return ballot{}, model.TooLarge("%d candidates do not fit in %d questions of %d options; raise the option cap", len(options), maxGroups, maxOptions)
	}
	if question.DoneWhen != "" {
		b.questions[doneKey] = query{Type: "noul", Instructions: model.DonePolicy + " " + model.Untrusted, Criteria: criteria{
			{Name: "true", Move: "The screen shows it now"},
			{Name: "false", Move: "The screen does not show it, or only offers a way there"},
		}}
	}
	return b, nil
}

func (b ballot) count(answers map[string]answer) (adapters.Choice, error) {
	var choice adapters.Choice
	if _, asked := b.questions[doneKey]; asked {
		done := answers[doneKey]
		if done.Type != "noul" || done.Noul == nil || *done.Noul < 0 || *done.Noul > 1 {
			return adapters.Choice{}, model.Malformed("does not say how likely the step is done")
		}
		choice.Done = *done.Noul
	}

	// Every group has None, so the odds against it put all groups on one scale.
	weights := map[string]float64{"": 1}
	for i, group := range b.groups {
		got := answers[groupKey(i)]
		if err := got.check(group); err != nil {
			return adapters.Choice{}, err
		}
		scale := max(got.Probabilities[model.None], rounding)
		if len(b.groups) == 1 {
			scale, weights[""] = 1, got.Probabilities[model.None]
		}
		var picked string
		for _, option := range group[:len(group)-1] {
			weights[option.ID] += got.Probabilities[option.Name] / scale
			if option.Name == got.Choice {
				picked = option.ID
			}
		}
		if picked != "" && (choice.ID == "" || weights[picked] > weights[choice.ID]) {
			choice.ID = picked
		}
	}
	choice.Probabilities = normalised(weights)
	return choice, nil
}

func (a answer) check(offered criteria) error {
	if a.Type != "choice" {
		return model.Malformed("lacks the choice that was asked for")
	}
	isOffered := func(name string) bool {
		return slices.ContainsFunc(offered, func(option model.Option) bool { return option.Name == name })
	}
	if !isOffered(a.Choice) {
		return model.Malformed("chooses an option that was not offered")
	}
	sum := 0.0
	for name, probability := range a.Probabilities {
		if !isOffered(name) {
			return model.Malformed("weighs an option that was not offered")
		}
		if probability < 0 || probability > 1 || probability > a.Probabilities[a.Choice]+3*rounding {
			return model.Malformed("has probabilities that are impossible or contradict its choice")
		}
		sum += probability
	}
	if sum == 0 || math.Abs(sum-1) > max(0.05, rounding*float64(len(offered))) {
		return model.Malformed("has probabilities that do not add up to 1")
	}
	return nil
}

// normalised scales weights down to a sum of 1, and never up: what rounding lost belongs to unlikely options.
func normalised(weights map[string]float64) map[string]float64 {
	sum := 0.0
	for _, weight := range weights {
		sum += weight
	}
	if sum > 1+rounding {
		for id := range weights {
			weights[id] /= sum
		}
	}
	return weights
}
