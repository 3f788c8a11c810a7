package taskfile

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/task"
)

// checks reads `expect`. A check that differs by platform becomes one check for each.
func checks(into *[]task.Check) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		return eachItem(node, func(item *yaml.Node) error {
			add := func(platform string, node *yaml.Node) error {
				found, err := readCheck(node, platform)
				*into = append(*into, found...)
				return err
			}
			if !keyedByPlatform(item) {
				return add("", item)
			}
			return byPlatform(item, func(platform string, node *yaml.Node) error {
				return eachItem(node, func(item *yaml.Node) error { return add(platform, item) })
			})
		})
	}
}

// readCheck reads one check. Plain text stands for `text:`.
func readCheck(node *yaml.Node, platform string) ([]task.Check, error) {
	platforms := []string{platform}
	if platform == "" && slices.ContainsFunc(node.Content, func(value *yaml.Node) bool { return keyedByPlatform(resolve(value)) }) {
		platforms = task.Platforms
	}
	var found []task.Check
	for _, platform := range platforms {
		check, applies := task.Check{Platform: platform}, true
		own := func(into *string) func(*yaml.Node) error {
			return func(node *yaml.Node) error {
				if node.Kind != yaml.MappingNode {
					return given(into)(node)
				}
				var values map[string]string
				if len(node.Content) == 0 {
					return errorAt(node, "a value is empty; give one, or leave its key out")
				}
				err := perPlatform(&values)(node)
				*into = values[platform]
				applies = applies && *into != ""
				return err
			}
		}
		read := text(&check.Text)
		if node.Kind == yaml.MappingNode {
			read = fields{
				"text": own(&check.Text), "no_text": own(&check.NoText), "exact": own(&check.Exact),
				"regex": own(&check.Regex), "id": own(&check.ID), "within": duration(&check.Within),
				"checked": parsed(&check.Checked, "true or false", func(value string) (*bool, error) {
					checked, err := parseBool(value)
					return &checked, err
				}),
			}.read
		}
		if err := read(node); err != nil {
			return nil, err
		}
		if !applies {
			continue
		}
		if err := check.Validate(); err != nil {
			return nil, at(node, err)
		}
		found = append(found, check)
	}
	return found, nil
}
