package taskfile

import (
	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/task"
)

// subtasks reads a list of goals, each a text or a mapping.
func subtasks(into *[]task.Subtask) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		return eachItem(node, func(item *yaml.Node) error {
			var subtask task.Subtask
			read := text(&subtask.Goal)
			if item.Kind == yaml.MappingNode {
				read = fields{"name": text(&subtask.Name), "id": text(&subtask.Name), "goal": read, "instruction": read, "expect": checks(&subtask.Expect)}.read
			}
			err := read(item)
			*into = append(*into, subtask)
			return err
		})
	}
}

// inputs reads values by name, each a text, a mapping with `secret`, or one of those for each platform.
func inputs(spec *task.Spec, mayBeEmpty bool) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if isNull(node) {
			return nil
		}
		return eachPair(node, func(name, value *yaml.Node) error {
			set := func(platform string, node *yaml.Node) error {
				var input task.InputValue
				read := given(&input.Value)
				if mayBeEmpty {
					read = text(&input.Value)
				}
				if node.Kind == yaml.MappingNode {
					read = fields{"value": read, "secret": given(&input.Secret), "description": text(&input.Description)}.read
				}
				err := read(node)
				spec.SetInput(platform, name.Value, input)
				return err
			}
			if keyedByPlatform(value) {
				return byPlatform(value, set)
			}
			return set("", value)
		})
	}
}
