package taskfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/phonefleet/phonefleet/internal/task"
)

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// jsonToYAML rewrites the little of JSON that YAML reads differently: tabs, and some escapes and characters in strings.
func jsonToYAML(data []byte) []byte {
	return jsonString.ReplaceAllFunc(bytes.ReplaceAll(data, []byte("\t"), []byte(" ")), func(literal []byte) []byte {
		var text string
		if !utf8.Valid(literal) || json.Unmarshal(literal, &text) != nil {
			return literal // for the parser to refuse
		}
		return strconv.AppendQuoteToASCII(nil, text)
	})
}

// parseDocument reads YAML or JSON into nodes, which keep each value as it was typed, with its line.
func parseDocument(data []byte) (*yaml.Node, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if json.Valid(data) {
		data = jsonToYAML(data)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty; give it at least `goal: ...`")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%s; write YAML or JSON, save it as UTF-8, use plain spaces (no tabs or no-break spaces), and quote text that holds \": \"", strings.TrimPrefix(err.Error(), "yaml: "))
		case isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(&document, "a second document begins; keep one task in a file")
		default:
			root = document.Content[0]
		}
	}
}

func errorAt(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", node.Line, fmt.Sprintf(format, args...))
}

// at puts a node's line before an error. It keeps nil.
func at(node *yaml.Node, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", node.Line, err)
}

// inFile likewise puts a path before it.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

// keyOf returns a mapping's first key that has one of these names, or nil.
func keyOf(node *yaml.Node, names ...string) *yaml.Node {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(node.Content, 2) {
		if key := resolve(pair[0]); slices.ContainsFunc(names, func(name string) bool { return plain(name) == plain(key.Value) }) {
			return key
		}
	}
	return nil
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

var withoutSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// plain drops the letter case and separators in which people's spellings of a name differ.
func plain(name string) string { return withoutSeparators.Replace(strings.ToLower(name)) }

// eachPair visits a mapping, and refuses a key that comes twice.
func eachPair(node *yaml.Node, visit func(key, value *yaml.Node) error) error {
	if node.Kind != yaml.MappingNode {
		return errorAt(node, "expected `key: value` pairs")
	}
	if len(node.Content) > 2*task.MaxListLength {
		return errorAt(node, "more than %d keys; remove some", task.MaxListLength)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := resolve(pair[0])
		if seen[plain(key.Value)] {
			return errorAt(key, "%.60q is given twice; keep one", key.Value)
		}
		seen[plain(key.Value)] = true
		if err := visit(key, resolve(pair[1])); err != nil {
			return err
		}
	}
	return nil
}

// fields read a mapping's values, by name.
type fields map[string]func(*yaml.Node) error

func (f fields) read(node *yaml.Node) error {
	return eachPair(node, func(key, value *yaml.Node) error {
		if read, known := f[key.Value]; known {
			return read(value)
		}
		names := slices.Sorted(maps.Keys(f))
		distance := func(name string) int {
			return levenshtein.ComputeDistance(plain(fmt.Sprintf("%.60s", key.Value)), plain(name))
		}
		switch nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) }); {
		case distance(nearest) == 0:
			return f[nearest](value)
		case distance(nearest) <= 2:
			return errorAt(key, "unknown field %.60q; did you mean %q?", key.Value, nearest)
		default:
			return errorAt(key, "unknown field %.60q; use one of %s", key.Value, strings.Join(names, ", "))
		}
	})
}

// eachItem visits a list, or a value that stands for a list of one. It skips empty items.
func eachItem(node *yaml.Node, visit func(*yaml.Node) error) error {
	return eachOfMany(node, task.MaxListLength, visit)
}

func eachOfMany(node *yaml.Node, most int, visit func(*yaml.Node) error) error {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	if len(items) > most {
		return errorAt(node, "more than %d entries; remove some", most)
	}
	for _, item := range items {
		if item = resolve(item); !isNull(item) {
			if err := visit(item); err != nil {
				return err
			}
		}
	}
	return nil
}
