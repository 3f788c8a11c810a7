package taskfile

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/eval"
	"github.com/phonefleet/phonefleet/internal/task"
)

// LoadEvalSet reads and validates the cases of an evaluation. Its errors name the file and the line.
func LoadEvalSet(path string) ([]eval.Case, error) {
	data, err := readFlowFile(disk{}, path)
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB; check that it is the right file", path)
	}
	cases, err := ParseEvalSet(data)
	return cases, inFile(path, err)
}

var errNoCase = errors.New("the set has no case; list them under `cases:`")

// ParseEvalSet reads a list of cases, bare or under `cases`.
func ParseEvalSet(data []byte) (cases []eval.Case, err error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errNoCase
	}
	root, err := parseDocument(data)
	if err != nil {
		return nil, err
	}
	readCases := func(node *yaml.Node) error {
		return eachItem(node, func(item *yaml.Node) error {
			c, err := readEvalCase(item)
			if err == nil && slices.ContainsFunc(cases, func(other eval.Case) bool { return strings.EqualFold(other.Task.Name, c.Task.Name) }) {
				err = errorAt(item, "two cases are named %.60q; rename one", c.Task.Name)
			}
			cases = append(cases, c)
			return err
		})
	}
	readSet := fields{"cases": readCases}.read
	if root.Kind == yaml.SequenceNode {
		readSet = readCases
	}
	if err := readSet(root); err != nil {
		return nil, err
	}
	if len(cases) == 0 {
		return nil, errNoCase
	}
	return cases, nil
}

func readEvalCase(node *yaml.Node) (c eval.Case, err error) {
	spec, state := &c.Task, &c.Setup.State
	err = fields{
		"name": text(&spec.Name), "goal": text(&spec.Goal), "app": perPlatform(&spec.App), "allow": words(&spec.Allow),
		"inputs": inputs(spec, false), "max_steps": number(&spec.MaxSteps), "timeout": duration(&spec.Timeout),
		"platform":       text(&c.Platform),
		"impossible":     boolean(&c.Impossible),
		"check":          evalChecks(&c.Checks),
		"fallback_check": evalChecks(&c.Fallback),
		"may_change":     words(&c.MayChange),
		"teardown":       perPlatform(&c.Teardown),
		"setup": unlessEmpty(fields{
			"settings": settingValues(&c.Setup.Settings), "shell": perPlatform(&c.Setup.Shell), "stop": wordsPerPlatform(&c.Setup.Stop),
			"state": unlessEmpty(fields{
				"settings": settingValues(&state.Settings), "account": text(&state.Account), "basket": words(&state.Basket), "notes": simNotes(&state.Notes),
			}.read),
		}.read),
	}.read(node)
	if err != nil {
		return c, err
	}
	spec.Name, spec.Goal, c.Platform = strings.TrimSpace(spec.Name), strings.TrimSpace(spec.Goal), plain(c.Platform)
	for i, risk := range spec.Allow {
		spec.Allow[i] = task.Risk(strings.ToLower(string(risk)))
	}
	err = c.Validate()
	return c, at(node, err)
}

func evalChecks(into *[]eval.Check) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		return eachItem(node, func(item *yaml.Node) error {
			var check eval.Check
			err := fields{
				"setting": text(&check.Setting), "state": text(&check.State), "shell": perPlatform(&check.Shell),
				"screen": evalPattern(&check.Screen), "no_screen": evalPattern(&check.NoScreen), "answer": evalPattern(&check.Answer),
				"extract": evalPattern(&check.Extract), "matches": evalPattern(&check.Matches), "not_matches": evalPattern(&check.NotMatches),
				"in_answer": boolean(&check.InAnswer),
				"at_least": parsed(&check.AtLeast, "a number", func(value string) (*float64, error) {
					least, err := strconv.ParseFloat(value, 64)
					if math.IsNaN(least) {
						err = strconv.ErrSyntax
					}
					return &least, err
				}),
				"is": func(node *yaml.Node) error {
					check.Is = new(node.Value) // also a bare null, which is how Android reads an unset setting
					return text(check.Is)(node)
				},
			}.read(item)
			if err != nil {
				return err
			}
			check.Setting, check.State = strings.TrimSpace(check.Setting), strings.TrimSpace(check.State)
			if err := check.Validate(); err != nil {
				return at(item, err)
			}
			*into = append(*into, check)
			return nil
		})
	}
}

func evalPattern(into **regexp.Regexp) func(*yaml.Node) error {
	return func(node *yaml.Node) (err error) {
		var expression string
		if err := text(&expression)(node); err != nil || expression == "" {
			return err
		}
		if *into, err = eval.Pattern(expression); err != nil {
			return errorAt(node, "%.200v; write it in RE2 syntax", err)
		}
		return nil
	}
}

func settingValues(into *map[string]string) func(*yaml.Node) error {
	return unlessEmpty(func(node *yaml.Node) error {
		*into = map[string]string{}
		return eachPair(node, func(key, node *yaml.Node) error {
			value := node.Value
			err := text(&value)(node)
			(*into)[key.Value] = value
			return err
		})
	})
}

func wordsPerPlatform(into *map[string][]string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		*into = map[string][]string{}
		return eachPlatform(node, func(platform string, node *yaml.Node) error {
			var list []string
			err := words(&list)(node)
			(*into)[platform] = list
			return err
		})
	}
}

func simNotes(into *[]eval.Note) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		return eachItem(node, func(item *yaml.Node) error {
			var note eval.Note
			err := fields{"title": text(&note.Title), "body": text(&note.Body)}.read(item)
			*into = append(*into, note)
			return err
		})
	}
}
