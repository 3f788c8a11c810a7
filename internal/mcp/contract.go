package mcp

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	appOpen             = "app_open"
	informationObserved = "information_observed"
)

// A contract is what code makes of a goal before it touches the phone.
type contract struct {
	Version    int                  `json:"version"`
	Status     string               `json:"status"`
	Intent     string               `json:"intent"`
	Target     target               `json:"target"`
	Policy     policy               `json:"policy"`
	Outputs    []requestedOutput    `json:"requested_outputs"`
	Requests   []informationRequest `json:"information_requests"`
	Completion []criterion          `json:"completion"`
	Errors     []string             `json:"errors"`
}

type target struct {
	App     *string `json:"app"`
	Package *string `json:"package"`
}

type policy struct {
	Mode      string `json:"mode"`
	External  bool   `json:"external_interactions"`
	Sensitive bool   `json:"sensitive_data"`
}

type requestedOutput struct {
	Key         string `json:"key"`
	Description string `json:"description"`
	Required    bool   `json:"required"`
}

type informationRequest struct {
	Key         string `json:"key"`
	Question    string `json:"question"`
	Sensitivity string `json:"sensitivity"`
}

type criterion struct {
	Type      string  `json:"type"`
	FieldRole *string `json:"field_role"`
	OutputKey *string `json:"output_key"`
}

// requirementsOf is empty for a goal that only a model can follow.
func requirementsOf(subtask task.Subtask) []goal.Requirement {
	requirements, err := goal.Parse(subtask.Goal)
	if err != nil {
		return nil
	}
	return requirements
}

func contractOf(t task.Task, current task.Subtask) contract {
	requirements := requirementsOf(current)
	c := contract{Version: 1, Status: "ready", Intent: "operate_app",
		Outputs: []requestedOutput{}, Requests: []informationRequest{}, Completion: []criterion{}, Errors: []string{}}
	c.Policy = policy{Mode: "mutating", External: len(t.Spec.Allow) > 0}
	c.Target.Package = orNull(cmp.Or(t.Spec.App["android"], t.Spec.App["harmonyos"]))
	for _, input := range t.Spec.Inputs {
		c.Policy.Sensitive = c.Policy.Sensitive || input.Secret != ""
	}
	switch {
	case t.Failure != nil && t.Failure.Category == task.UnsupportedTask:
		c.Status, c.Errors = "unsupported", []string{t.Failure.Message}
	case t.Spec.Flow != nil:
		c.Intent = "run_flow"
	case requirements == nil && !t.Status.Final():
		c.Status = "pending"
	}
	if requirements != nil && !slices.ContainsFunc(requirements, changes) {
		c.Intent, c.Policy.Mode = "read_information", "read_only"
	}
	for i, r := range requirements {
		c.add(r, i == 0)
	}
	for range current.Expect {
		c.Completion = append(c.Completion, criterion{Type: "screen_check"})
	}
	return c
}

func changes(r goal.Requirement) bool {
	return !slices.Contains([]goal.Kind{goal.App, goal.Open, goal.View, goal.See, goal.Read, goal.Assert, goal.Scroll}, r.Kind)
}

func (c *contract) add(r goal.Requirement, first bool) {
	done := criterion{Type: string(r.Kind)}
	switch {
	case r.Kind == goal.App || r.Kind == goal.Open && first:
		done.Type, c.Target.App = appOpen, cmp.Or(c.Target.App, &r.Name)
	case r.Kind == goal.Read:
		key := outputKey(r.String())
		done.Type, done.OutputKey = informationObserved, &key
		c.Outputs = append(c.Outputs, requestedOutput{key, r.Name, true})
		c.Requests = append(c.Requests, informationRequest{key, r.String(), "normal"})
	case r.Kind == goal.Type:
		done.Type, done.FieldRole = "field_contains", orNull(r.Name)
	case r.Kind == goal.Create:
		c.Intent = "create_" + keyOf(r.Name)
	}
	c.Completion = append(c.Completion, done)
}

// keyOf turns `open "Dark theme"` into open_dark_theme.
func keyOf(words string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(words), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) }), "_")
}

// outputKey drops the verb of a requirement such as `read "Android version"`.
func outputKey(requirement string) string {
	_, what, _ := strings.Cut(requirement, " ")
	return cmp.Or(keyOf(what), "value")
}
