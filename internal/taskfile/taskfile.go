// Package taskfile reads a task or a suite from a YAML or JSON file, as people really write and save one.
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
func Load(path string) (task.Spec, error) {
	files := newLoader()
	root, bare, err := files.open(path)
	if err != nil || bare != nil {
		return task.Spec{Flow: bare}, err
	}
	spec, err := files.single(root, filepath.Dir(path))
	if err != nil {
		return task.Spec{}, fmt.Errorf("%s: %w", path, err)
	}
	return spec, nil
}

// A loader reads each flow once, however many cases name it.
type loader struct {
	from  source
	flows map[string]*task.Flow
	// inSuite has files to install looked for at once, while their line is known.
	inSuite bool
}

func newLoader() *loader { return &loader{from: disk{}, flows: map[string]*task.Flow{}} }

// open returns a file's document, or else the flow that it is.
func (l *loader) open(path string) (*yaml.Node, *task.Flow, error) {
	data, err := readFlowFile(l.from, path)
	if err != nil {
		return nil, nil, err
	}
	if flow.IsFlow(data) {
		bare, err := runnable(gather(l.from, path, data))
		return nil, bare, err
	}
	if len(data) > flow.MaxFileBytes {
		return nil, nil, fmt.Errorf("%s is larger than %d MiB; check that it is the right file", path, flow.MaxFileBytes>>20)
	}
	root, err := parseDocument(data)
	if len(data) > maxFileBytes && (err != nil || keyOf(root, "cases") == nil) {
		return nil, nil, fmt.Errorf("%s is larger than 1 MiB; check that it is a task file", path)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	return root, nil, nil
}

func (l *loader) single(root *yaml.Node, dir string) (task.Spec, error) {
	if key := keyOf(root, runKeys...); key != nil {
		return task.Spec{}, errorAt(key, "%q makes a run of the file, and one task is needed here; remove it, or use `fleetctl submit`", key.Value)
	}
	var d draft
	if err := l.overlay(&d, root, dir, nil); err != nil {
		return d.Spec, err
	}
	return d.Spec, d.Validate()
}

func read(path string) ([]byte, error) {
	data, err := readFlowFile(disk{}, path)
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB; check that it is the right file", path)
	}
	return data, err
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
