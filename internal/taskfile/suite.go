package taskfile

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Suite is what files describe. Its cases hold their flows whole, until ShareFlows.
type Suite struct {
	run.Spec
	// Single marks one task or flow by itself, and Plain one that also asks for nothing that needs a run.
	Single, Plain bool
}

// LoadSuite reads a suite, or task files and flows as the cases of one. It refuses the whole at the first fault, with file and line.
func LoadSuite(paths []string) (Suite, error) { return newLoader().suite(paths) }

func (l *loader) suite(paths []string) (Suite, error) {
	c := collector{loader: l, places: map[string]run.Case{}}
	c.inSuite, c.suite.Single = len(paths) > 1, len(paths) == 1
	for _, path := range paths {
		if err := c.addArgument(path); err != nil {
			return Suite{}, err
		}
	}
	c.suite.Name = cmp.Or(c.suite.Name, folderName(paths[0]))
	c.suite.Files = paths
	return c.suite, nil
}

// A collector gathers a suite's cases.
type collector struct {
	*loader
	suite    Suite
	places   map[string]run.Case // by name
	settings *run.Spec           // of the first suite file
}

func (c *collector) addArgument(path string) error {
	root, bare, err := c.open(path)
	if err != nil {
		return err
	}
	if root != nil && keyOf(root, "cases") != nil {
		c.inSuite, c.suite.Single = true, false
		return inFile(path, c.addSuite(path, root))
	}
	var defaults draft
	defaults.Strict = !c.suite.Single
	c.suite.Plain = c.suite.Single && (root == nil || keyOf(root, runKeys...) == nil)
	if err := c.addFile(defaults, path, root, bare); err != nil || !c.suite.Single {
		return err
	}
	c.suite.Name, c.suite.Priority = baseName(c.suite.Cases[0]), c.suite.Cases[0].Task.Priority
	return nil
}

func (c *collector) addSuite(path string, root *yaml.Node) error {
	var settings run.Spec
	var cases *yaml.Node
	var defaults draft
	defaults.Strict = true
	budget := func(into *int) func(*yaml.Node) error { return between(into, 0, math.MaxInt32) }
	if err := c.overlay(&defaults, root, filepath.Dir(path), fields{
		"name":          text(&settings.Name),
		"cases":         func(node *yaml.Node) error { cases = node; return nil },
		"matrix":        matrix(&settings.Matrix),
		"each":          words(&settings.Each),
		"group":         given(&settings.Group),
		"repeat":        between(&settings.Repeat, 1, run.MaxRepeat),
		"retry_budget":  optional(&settings.RetryBudget, budget),
		"blame_budget":  optional(&settings.BlameBudget, budget),
		"fail_on_flaky": boolean(&settings.FailOnFlaky),
		"run_timeout":   duration(&settings.Timeout),
		"priority":      number(&settings.Priority),
	}); err != nil {
		return err
	}
	name := cmp.Or(c.suite.Name, strings.TrimSpace(settings.Name), stem(path))
	if settings.Name = ""; c.settings != nil && !reflect.DeepEqual(*c.settings, settings) {
		return errorAt(root, "its matrix or run settings differ from those of the suite before it; submit each by itself")
	}
	earlier := c.suite.Cases
	c.settings, c.suite.Spec = &settings, settings
	c.suite.Name, c.suite.Cases = name, earlier
	err := eachOfMany(cases, run.MaxCases, func(item *yaml.Node) error { return c.addItem(defaults, path, item) })
	if err == nil && len(c.suite.Cases) == len(earlier) {
		return errorAt(keyOf(root, "cases"), "the suite has no case; list goals, flows or files under `cases:`")
	}
	return err
}

// matrix reads a list of selectors, or a mapping whose values are crossed.
func matrix(into *[]map[string]string) func(*yaml.Node) error {
	return unlessEmpty(func(node *yaml.Node) error {
		if node.Kind != yaml.MappingNode {
			return eachOfMany(node, run.MaxCells, func(item *yaml.Node) error {
				var cell map[string]string
				if err := selector(&cell)(item); err != nil {
					return err
				}
				if slices.ContainsFunc(*into, func(other map[string]string) bool { return maps.Equal(other, cell) }) {
					return errorAt(item, "the matrix has this cell twice; keep one")
				}
				*into = append(*into, cell)
				return nil
			})
		}
		*into = []map[string]string{{}}
		return eachPair(node, func(key, values *yaml.Node) (err error) {
			*into, err = cross(*into, key, values)
			return err
		})
	})
}

func cross(cells []map[string]string, key, node *yaml.Node) (crossed []map[string]string, err error) {
	var values []string
	err = eachOfMany(node, run.MaxCells, func(item *yaml.Node) error {
		var terms []string
		if err := words(&terms)(item); err != nil {
			return err
		}
		value := strings.Join(terms, ",")
		if slices.Contains(values, value) {
			return errorAt(item, "the matrix has %.60q twice; keep one", value)
		}
		values = append(values, value)
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(values) == 0 || slices.Contains(values, ""):
		return nil, errorAt(key, "the matrix lacks a value for %.60q; give one, or leave its key out", key.Value)
	case len(cells)*len(values) > run.MaxCells:
		return nil, errorAt(key, "the matrix has more than %d cells; remove some values", run.MaxCells)
	}
	for _, cell := range cells {
		for _, value := range values {
			cell = maps.Clone(cell)
			cell[strings.ToLower(strings.TrimSpace(key.Value))] = value
			crossed = append(crossed, cell)
		}
	}
	return crossed, nil
}

// SharedSelector is what every case asks of its phone, so that no cell is made in which none could run.
func SharedSelector(cases []run.Case) map[string]string {
	shared := map[string]string{}
	maps.Copy(shared, cases[0].Task.On)
	for _, c := range cases {
		maps.DeleteFunc(shared, func(key, value string) bool { return c.Task.On[key] != value })
	}
	return shared
}

// ShareFlows moves the cases' flows into Flows, so that each is sent once.
func ShareFlows(spec *run.Spec) {
	for i := range spec.Cases {
		used := &spec.Cases[i].Task
		for _, slot := range []**task.Flow{&used.Flow, &used.Setup, &used.Teardown} {
			if *slot == nil || (*slot).Source == "" {
				continue
			}
			if spec.Flows == nil {
				spec.Flows = map[string]task.Flow{}
			}
			// A path ends in .json or .yaml, so it hides no stored flow.
			spec.Flows[(*slot).Name] = **slot
			*slot = &task.Flow{Name: (*slot).Name}
		}
	}
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

func folderName(path string) string {
	whole, _ := filepath.Abs(path) // without a working folder, the name is merely poor
	return filepath.Base(filepath.Dir(whole))
}
