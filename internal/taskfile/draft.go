package taskfile

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	// workKeys say what a task does. It has exactly one.
	workKeys = []string{"goal", "subtasks", "flow", "instrumentation"}
	// runKeys mean something only in a run.
	runKeys = []string{"cases", "rows", "retries", "known_failure"}
)

// A draft is a task or a case while its layers are read: a suite's defaults, and then its own keys.
type draft struct {
	task.Spec
	retries      int
	knownFailure string
	rows         *table
}

// clone copies all that a further layer, a row or a flag may change in place.
func (d draft) clone() draft {
	d.On, d.Inputs, d.Resources = maps.Clone(d.On), maps.Clone(d.Inputs), maps.Clone(d.Resources)
	d.PlatformInputs = maps.Clone(d.PlatformInputs)
	for platform, inputs := range d.PlatformInputs {
		d.PlatformInputs[platform] = maps.Clone(inputs)
	}
	d.Expect, d.Allow, d.Tags, d.Install = slices.Clone(d.Expect), slices.Clone(d.Allow), slices.Clone(d.Tags), slices.Clone(d.Install)
	return d
}

// overlay reads a mapping on top of what the draft holds. Further keys may replace a task's own.
func (l *loader) overlay(d *draft, node *yaml.Node, dir string, further fields) error {
	if key := keyOf(node, "nodes"); key != nil {
		return errorAt(key, "a flow needs start_node_id beside its nodes; give it the key of the first node")
	}
	if keyOf(node, workKeys...) != nil {
		d.Goal, d.Subtasks, d.Flow, d.Instrumentation = "", nil, nil, nil
	}
	var own task.Spec
	var platform string
	forFlow := d.Flow != nil || keyOf(node, "flow", "cases") != nil // whose inputs may be empty
	known := fields{
		"name":          text(&d.Name),
		"goal":          text(&d.Goal),
		"flow":          l.flow(&d.Flow, dir),
		"subtasks":      subtasks(&d.Subtasks),
		"inputs":        inputs(&d.Spec, forFlow),
		"app":           func(node *yaml.Node) error { d.App = nil; return perPlatform(&d.App)(node) },
		"on":            selector(&own.On),
		"platform":      given(&platform),
		"priority":      number(&d.Priority),
		"expect":        orDrop(&d.Expect, checks(&d.Expect)),
		"within":        duration(&d.Within),
		"allow":         orDrop(&d.Allow, words(&d.Allow)),
		"tags":          orDrop(&d.Tags, words(&d.Tags)),
		"strict":        boolean(&d.Strict),
		"max_steps":     number(&d.MaxSteps),
		"timeout":       duration(&d.Timeout),
		"queue_timeout": duration(&d.QueueTimeout),
		"retries":       between(&d.retries, 0, run.MaxRetries),
		"known_failure": given(&d.knownFailure),
		"rows":          l.rows(&d.rows, dir),
	}
	for _, more := range []fields{agentFields(&d.Spec), l.fixtureFields(&d.Spec, dir), further} {
		maps.Copy(known, more)
	}
	if err := known.read(node); err != nil {
		return err
	}
	if platform != "" {
		if err := own.Narrow(map[string]string{"platform": platform}); err != nil {
			return at(keyOf(node, "platform"), err)
		}
	}
	if d.On == nil {
		d.On = own.On
	}
	maps.Copy(d.On, own.On)
	d.Goal = strings.TrimSpace(d.Goal)
	for i, risk := range d.Allow {
		d.Allow[i] = task.Risk(strings.ToLower(string(risk)))
	}
	return nil
}

func agentFields(spec *task.Spec) fields {
	return fields{
		"provider":            text(&spec.Provider),
		"replay":              keyword(&spec.Replay, "-"),
		"plan":                keyword(&spec.Plan, "-"),
		"action_confidence":   probability(&spec.ActionConfidence),
		"argument_confidence": probability(&spec.ArgumentConfidence),
		"finish_confidence":   probability(&spec.FinishConfidence),
		"margin":              probability(&spec.Margin),
		"uncertain_retries":   optional(&spec.UncertainRetries, number),
		"reobserve_delay":     duration(&spec.ReobserveDelay),
		"max_model_calls":     number(&spec.MaxModelCalls),
	}
}

// orDrop lets an empty list drop what a suite's defaults have put there.
func orDrop[T any](list *[]T, add func(*yaml.Node) error) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if node.Kind == yaml.SequenceNode && len(node.Content) == 0 {
			*list = nil
		}
		return add(node)
	}
}
