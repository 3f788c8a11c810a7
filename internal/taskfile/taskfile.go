// Package taskfile reads a task from a YAML or JSON file, as people really write and save one.
package taskfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

const maxFileBytes = 1 << 20

// IsPath reports whether an argument names a file, and not a goal.
func IsPath(argument string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(argument)))
}

// Load reads and validates a task file, or a flow. Its errors name the file and, where there is one, the line.
func Load(path string) (spec task.Spec, err error) {
	data, err := readFlowFile(path)
	if err != nil {
		return spec, err
	}
	if flow.IsFlow(data) {
		spec.Flow, err = runnable(gather(path, data))
		return spec, err
	}
	if len(data) > maxFileBytes {
		return spec, fmt.Errorf("%s is larger than 1 MiB; check that it is a task file", path)
	}
	if spec, err = parse(data, filepath.Dir(path)); err != nil {
		return task.Spec{}, fmt.Errorf("%s: %w", path, err)
	}
	return spec, nil
}

func read(path string) ([]byte, error) {
	data, err := readFlowFile(path)
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB; check that it is the right file", path)
	}
	return data, err
}

// notYet are the keys of files that this version cannot run.
var notYet = []string{"cases", "instrumentation"}

func parse(data []byte, dir string) (spec task.Spec, err error) {
	root, err := parseDocument(data)
	if err != nil {
		return spec, err
	}
	if err := eachPair(root, func(key, _ *yaml.Node) error {
		if slices.Contains(notYet, plain(key.Value)) {
			return errorAt(key, "this version does not support %q; write the task as a `goal`, `subtasks` or `flow`", key.Value)
		}
		if key.Value == "nodes" {
			return errorAt(key, "a flow needs start_node_id beside its nodes; give it the key of the first node")
		}
		if plain(key.Value) == "flow" { // known early, since a flow's inputs may be empty
			spec.Flow = &task.Flow{}
		}
		return nil
	}); err != nil {
		return spec, err
	}
	var platform, flowName string
	err = fields{
		"name":                text(&spec.Name),
		"goal":                text(&spec.Goal),
		"flow":                given(&flowName),
		"subtasks":            subtasks(&spec.Subtasks),
		"inputs":              inputs(&spec),
		"replay":              parsed(&spec.Replay, "", func(mode string) (string, error) { return mode, nil }),
		"plan":                parsed(&spec.Plan, "", func(plan string) (string, error) { return strings.ReplaceAll(plan, "_", "-"), nil }),
		"action_confidence":   probability(&spec.ActionConfidence),
		"argument_confidence": probability(&spec.ArgumentConfidence),
		"finish_confidence":   probability(&spec.FinishConfidence),
		"margin":              probability(&spec.Margin),
		"uncertain_retries": parsed(&spec.UncertainRetries, "a whole number", func(value string) (*int, error) {
			retries, err := strconv.Atoi(value)
			return &retries, err
		}),
		"reobserve_delay": duration(&spec.ReobserveDelay),
		"max_model_calls": number(&spec.MaxModelCalls),
		"app":             perPlatform(&spec.App),
		"on":              selector(&spec.On),
		"device":          given(&spec.Device),
		"platform":        given(&platform),
		"priority":        number(&spec.Priority),
		"expect":          checks(&spec.Expect),
		"within":          duration(&spec.Within),
		"allow":           words(&spec.Allow),
		"install":         packages(&spec.Install, dir),
		"tags":            words(&spec.Tags),
		"provider":        text(&spec.Provider),
		"strict":          parsed(&spec.Strict, "true or false", parseBool),
		"max_steps":       number(&spec.MaxSteps),
		"timeout":         duration(&spec.Timeout),
		"queue_timeout":   duration(&spec.QueueTimeout),
	}.read(root)
	if err == nil && platform != "" {
		err = spec.Narrow(map[string]string{"platform": platform})
	}
	if err == nil && flowName != "" {
		spec.Flow, err = FlowNamed(strings.TrimSpace(flowName), dir)
	}
	if err != nil {
		return spec, err
	}
	spec.Goal = strings.TrimSpace(spec.Goal)
	for i, risk := range spec.Allow {
		spec.Allow[i] = task.Risk(strings.ToLower(string(risk)))
	}
	return spec, spec.Validate()
}

func number(into *int) func(*yaml.Node) error { return parsed(into, "a whole number", strconv.Atoi) }

func duration(into *task.Duration) func(*yaml.Node) error {
	return parsed(into, "a duration; write it with a unit, like 90s or 5m", func(value string) (d task.Duration, err error) {
		err = d.UnmarshalText([]byte(value))
		return d, err
	})
}

func parseBool(value string) (bool, error) {
	if yes, known := map[string]bool{"yes": true, "on": true, "no": false, "off": false}[value]; known {
		return yes, nil
	}
	return strconv.ParseBool(value)
}

// byPlatform reads a mapping whose keys are platforms.
func byPlatform(node *yaml.Node, read func(platform string, value *yaml.Node) error) error {
	platforms := fields{}
	for _, platform := range task.Platforms {
		platforms[platform] = func(value *yaml.Node) error { return read(platform, value) }
	}
	return platforms.read(node)
}

// perPlatform reads one text for all platforms, or one for each.
func perPlatform(into *map[string]string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		set := func(platform string, node *yaml.Node) error {
			var value string
			if err := given(&value)(node); err != nil {
				return err
			}
			if *into == nil {
				*into = map[string]string{}
			}
			(*into)[platform] = strings.TrimSpace(value)
			return nil
		}
		if node.Kind == yaml.MappingNode {
			return byPlatform(node, set)
		}
		for _, platform := range task.Platforms {
			if err := set(platform, node); err != nil {
				return err
			}
		}
		return nil
	}
}

// selector reads a mapping, or key=value texts as typed after --on.
func selector(into *map[string]string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		var pairs []string
		err := eachItem(node, func(item *yaml.Node) error {
			if item.Kind != yaml.MappingNode {
				pairs = append(pairs, "")
				return text(&pairs[len(pairs)-1])(item)
			}
			return eachPair(item, func(key, value *yaml.Node) error {
				var terms []string
				err := words(&terms)(value)
				pairs = append(pairs, key.Value+"="+strings.Join(terms, ","))
				return err
			})
		})
		if err != nil {
			return err
		}
		if *into, err = task.ParseSelector(pairs); err != nil {
			return errorAt(node, "%v", err)
		}
		return nil
	}
}

// packages reads a list of apps, each one file or a list of its parts.
func packages(into *[]task.Package, dir string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		return eachItem(node, func(item *yaml.Node) error {
			var paths []string
			err := words(&paths)(item)
			for i, path := range paths {
				if !filepath.IsAbs(path) {
					paths[i] = filepath.Join(dir, path)
				}
			}
			*into = append(*into, task.PackageAt(paths...))
			return err
		})
	}
}
