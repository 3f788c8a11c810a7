// Package deciding puts a task's turn to the agent, with the fleet's providers and rules.
package deciding

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/agent"
	"github.com/phonefleet/phonefleet/internal/providers"
	"github.com/phonefleet/phonefleet/internal/task"
)

// An Agent is the agent as one fleet has configured it.
type Agent struct {
	Providers providers.Set
	rules     []string
	riskWords map[task.Risk][]string
}

// New checks the settings, and contacts nothing.
func New(settings config.Config, getenv func(string) string) (_ *Agent, err error) {
	a := &Agent{riskWords: map[task.Risk][]string{}, rules: items(settings.Rules, "\n")}
	for _, class := range slices.Sorted(maps.Keys(settings.RiskWords)) {
		if !slices.Contains(task.Risks, task.Risk(class)) {
			return nil, fmt.Errorf("risk_words: unknown risk class %.60q; choose from %v", class, task.Risks)
		}
		a.riskWords[task.Risk(class)] = items(settings.RiskWords[class], ",，;\n")
	}
	if a.Providers, err = providers.FromEnv(getenv, settings.ModelRate); err != nil || settings.Provider == "" {
		return a, err
	}
	a.Providers.Default = settings.Provider
	return a, a.Providers.Missing(settings.Provider)
}

func items(text, separators string) (found []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item = strings.TrimSpace(item); item != "" {
			found = append(found, item)
		}
	}
	return found
}

// A Profile is what is known of a phone as a task begins.
type Profile struct {
	Phone devicepool.Phone `json:"phone"`
	Apps  []adapters.App   `json:"apps"`
}

func (p Profile) facts() map[string]string {
	facts := map[string]string{"model": p.Phone.Model, "os_version": p.Phone.OS, "locale": p.Phone.Locale}
	if p.Phone.API > 0 {
		facts["api_level"] = strconv.Itoa(p.Phone.API)
	}
	if p.Phone.Battery != nil {
		facts["battery_level"] = strconv.Itoa(*p.Phone.Battery)
	}
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	return facts
}

// RiskWords are the operator's additions to the risk classifier.
func (a *Agent) RiskWords() map[task.Risk][]string { return a.riskWords }

// CheckProvider returns a *task.Failure if the provider would not serve the task.
func (a *Agent) CheckProvider(ctx context.Context, name string) error {
	if err := a.Providers.Missing(name); err != nil {
		return task.Fail(task.ProviderUnavailable, "PROVIDER_MISSING", "%v", err)
	}
	if checker, ok := a.Providers.Deciders[name].(adapters.KeyChecker); ok {
		if err := checker.CheckKey(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return providerFailure(name, err)
		}
	}
	return nil
}

// Chat returns the chat model's answer to one prompt. Its error is a *task.Failure, or that of ctx.
func (a *Agent) Chat(ctx context.Context, prompt string) (string, adapters.Usage, error) {
	text, used, err := a.Providers.Chat(ctx, []adapters.Message{{Role: "user", Text: prompt}})
	if err != nil && ctx.Err() == nil {
		return "", used, providerFailure("openai", err)
	}
	return text, used, ctx.Err()
}

func providerFailure(name string, err error) *task.Failure {
	if known, ok := errors.AsType[*adapters.ProviderError](err); ok {
		return task.Fail(task.ProviderUnavailable, known.Reason, "%s", known.Message)
	}
	return task.Fail(task.ProviderUnavailable, "PROVIDER_FAILED", "provider %s gave no choice: %v; check it, or choose another --provider", name, err)
}

// A Turn is where a task stands.
type Turn struct {
	task.DecideInput
	Spec    task.Spec
	Profile Profile
	Seen    adapters.Screen
	Recall  []byte
}

// Decide returns the agent's decision, held to the task's limits. A move that
// needs approval comes with its question. The only error is that of ctx.
func (a *Agent) Decide(ctx context.Context, turn Turn) (agent.Decision, error) {
	spec, platform := turn.Spec, string(turn.Profile.Phone.Platform)
	if err := a.Providers.Missing(spec.Provider); err != nil {
		return agent.Decision{Failure: task.Fail(task.ProviderUnavailable, "PROVIDER_MISSING", "%v", err)}, nil
	}
	goal := task.Subtask{Goal: turn.Goal}
	if turn.Goal == "" {
		goal = spec.Goals()[turn.Subtask]
	}
	if turn.Again {
		spec.Allow = slices.DeleteFunc(slices.Clone(spec.Allow), task.Risk.HarmsTwice)
	}
	turn.Step -= turn.StepsBefore
	chosen, err := agent.Decide(ctx, a.Providers.Deciders[spec.Provider], agent.Turn{
		Goal: goal.Goal, App: spec.App[platform], HasExpect: len(spec.ChecksOn(platform, goal.Expect)) > 0, Allow: spec.Allow,
		Apps: turn.Profile.Apps, Capabilities: turn.Profile.Phone.Capabilities, Facts: turn.Profile.facts(),
		Screen: turn.Seen, Last: turn.Last, Memory: turn.Recall, Answer: turn.Answer,
		Inputs: spec.InputsOn(platform), Tuning: spec.Tuning, Rules: a.rules, RiskWords: a.riskWords,
		Learns: turn.Learns, FromFirstPage: turn.Learns && turn.Subtask == 0,
		CanAsk:    true, // a task that may ask nobody fails below, with the question that it would have asked
		StepsLeft: left(spec.MaxSteps - turn.Step + 1), CallsLeft: left(spec.MaxModelCalls - turn.ModelCalls),
	})
	if ctx.Err() != nil {
		return chosen, ctx.Err()
	}
	if move := chosen.Move; move != nil && move.Risk != "" && !slices.Contains(spec.Allow, move.Risk) {
		chosen.Ask = &task.Question{Type: task.Approval, Risk: move.Risk,
			Prompt: fmt.Sprintf("%s in %s? It is classed as %s.", move.Summary, turn.Seen.Package, move.Risk)}
	}
	if failure := overrule(chosen, err, turn); failure != nil {
		chosen.Move, chosen.Ask, chosen.Finish, chosen.Failure = nil, nil, nil, failure
	}
	return chosen, nil
}

// left writes what remains of a budget as the agent reads it, where zero would mean no limit.
func left(remaining int) int {
	if remaining <= 0 {
		return -1
	}
	return remaining
}

func overrule(chosen agent.Decision, err error, turn Turn) *task.Failure {
	spec := turn.Spec
	switch {
	case err != nil:
		return providerFailure(spec.Provider, err)
	case (chosen.Move != nil || chosen.Ask != nil) && turn.Step > spec.MaxSteps:
		return task.Fail(task.StepLimit, "MAX_STEPS", "the goal was not reached in %d steps; name the pages on the way in the goal, or raise --max-steps", spec.MaxSteps)
	case chosen.Ask == nil || !spec.NoQuestions:
		return nil
	case chosen.Move != nil:
		return task.NobodyToApprove(chosen.Move.Summary, chosen.Move.Risk)
	default:
		return task.Fail(task.UnsupportedTask, task.PersonNeeded, "nobody can be asked: %s Say it in the goal or an --input, or submit where a person can answer", chosen.Ask.Prompt)
	}
}
