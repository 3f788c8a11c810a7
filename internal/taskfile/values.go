package taskfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/task"
)

func text(into *string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		switch {
		case node.Kind != yaml.ScalarNode:
			return errorAt(node, "expected text; if it is text, put it in quotes")
		case !strings.HasPrefix(node.Tag, "!!"):
			return errorAt(node, "YAML reads %s as a tag; put the value in quotes", node.Tag)
		case node.Style == 0 && cutShort.MatchString(node.LineComment):
			return errorAt(node, "YAML reads %.40q as a comment; put the value in quotes, or a space after the #", node.LineComment)
		case !isNull(node):
			*into = node.Value
		}
		return nil
	}
}

// cutShort matches a comment that is more likely the rest of a value, as in `Order #12`.
var cutShort = regexp.MustCompile(`^#[^\s#]`)

// given is text that may not be empty, since an unset variable in a template would silently drop a condition.
func given(into *string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if err := text(into)(node); err != nil || strings.TrimSpace(*into) != "" {
			return err
		}
		return errorAt(node, "a value is empty; give one, or leave its key out")
	}
}

// parsed reads a scalar through parse. An empty value leaves the field as it is.
func parsed[T any](into *T, wanted string, parse func(string) (T, error)) func(*yaml.Node) error {
	return func(node *yaml.Node) (err error) {
		var value string
		if err := text(&value)(node); err != nil || value == "" {
			return err
		}
		if *into, err = parse(strings.ToLower(strings.TrimSpace(value))); err != nil {
			return errorAt(node, "%.60q is not %s", value, wanted)
		}
		return nil
	}
}

// words reads a list of words, which may also be written as one text with commas.
func words[T ~string](into *[]T) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		return eachItem(node, func(item *yaml.Node) error {
			var value string
			err := text(&value)(item)
			for word := range strings.SplitSeq(value, ",") {
				if word = strings.TrimSpace(word); word != "" {
					*into = append(*into, T(word))
				}
			}
			return err
		})
	}
}

func number(into *int) func(*yaml.Node) error { return parsed(into, "a whole number", strconv.Atoi) }

func between(into *int, least, most int) func(*yaml.Node) error {
	return parsed(into, "a whole number from "+strconv.Itoa(least)+" to "+strconv.Itoa(most), func(value string) (int, error) {
		n, err := strconv.Atoi(value)
		if n < least || n > most {
			err = strconv.ErrRange
		}
		return n, err
	})
}

func probability(into *float64) func(*yaml.Node) error {
	return parsed(into, "a probability, such as 0.8", func(value string) (float64, error) {
		return strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64)
	})
}

func duration(into *task.Duration) func(*yaml.Node) error {
	return parsed(into, "a duration; write it with a unit, like 90s or 5m", func(value string) (d task.Duration, err error) {
		err = d.UnmarshalText([]byte(value))
		return d, err
	})
}

func boolean(into *bool) func(*yaml.Node) error { return parsed(into, "true or false", parseBool) }

func parseBool(value string) (bool, error) {
	if yes, known := map[string]bool{"yes": true, "on": true, "no": false, "off": false}[value]; known {
		return yes, nil
	}
	return strconv.ParseBool(value)
}

// keyword reads one of a few choices, whose words are joined by separator however they were typed.
func keyword(into *string, separator string) func(*yaml.Node) error {
	return parsed(into, "", func(value string) (string, error) {
		return strings.Join(strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("_- ", r) }), separator), nil
	})
}

// optional reads a value whose zero differs from its absence.
func optional[T any](into **T, read func(*T) func(*yaml.Node) error) func(*yaml.Node) error {
	return unlessEmpty(func(node *yaml.Node) error {
		*into = new(T)
		return read(*into)(node)
	})
}

func unlessEmpty(read func(*yaml.Node) error) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		if isNull(node) {
			return nil
		}
		return read(node)
	}
}

func keyedByPlatform(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && len(node.Content) > 0 && slices.Contains(task.Platforms, plain(node.Content[0].Value))
}

// byPlatform reads a mapping whose keys are platforms.
func byPlatform(node *yaml.Node, read func(platform string, value *yaml.Node) error) error {
	platforms := fields{}
	for _, platform := range task.Platforms {
		platforms[platform] = func(value *yaml.Node) error { return read(platform, value) }
	}
	return platforms.read(node)
}

// eachPlatform reads a mapping whose keys are platforms, or else one value for each of them.
func eachPlatform(node *yaml.Node, read func(platform string, value *yaml.Node) error) error {
	if node.Kind == yaml.MappingNode {
		return byPlatform(node, read)
	}
	for _, platform := range task.Platforms {
		if err := read(platform, node); err != nil {
			return err
		}
	}
	return nil
}

// perPlatform reads one text for all platforms, or one for each.
func perPlatform(into *map[string]string) func(*yaml.Node) error {
	return func(node *yaml.Node) error {
		return eachPlatform(node, func(platform string, node *yaml.Node) error {
			var value string
			if err := given(&value)(node); err != nil {
				return err
			}
			if *into == nil {
				*into = map[string]string{}
			}
			(*into)[platform] = strings.TrimSpace(value)
			return nil
		})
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
		*into, err = task.ParseSelector(pairs)
		return at(node, err)
	}
}
