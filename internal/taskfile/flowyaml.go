package taskfile

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/phonefleet/phonefleet/internal/flow"
)

var (
	yamlFlow   = regexp.MustCompile(`(?m)^["']?(start_node_id|nodes)["']?\s*:`)
	jsonBegins = regexp.MustCompile(`^\s*[{/]`)
)

// flowAsJSON rewrites a flow that was saved as YAML, keeping each value on its line, and leaves any other as it is.
func flowAsJSON(source []byte) ([]byte, error) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), source) // the flow's parser refuses what is no text
	if len(source) > flow.MaxFileBytes || jsonBegins.Match(text) || !yamlFlow.Match(text) {
		return source, nil
	}
	root, err := parseDocument(source)
	if err != nil {
		return nil, err
	}
	w := jsonWriter{line: 1}
	err = w.write(root, 0)
	return w.Bytes(), err
}

type jsonWriter struct {
	bytes.Buffer
	line int
}

func (w *jsonWriter) write(node *yaml.Node, depth int) error {
	for ; w.line < node.Line; w.line++ {
		w.WriteByte('\n')
	}
	if depth > flow.MaxNesting || w.Len() > flow.MaxFileBytes {
		return errorAt(node, "with its aliases written out, the flow is too deep or larger than %d MiB; split it", flow.MaxFileBytes>>20)
	}
	switch node = resolve(node); node.Kind {
	case yaml.MappingNode:
		return w.collection(node, "{}", ",:", depth)
	case yaml.SequenceNode:
		return w.collection(node, "[]", ",", depth)
	default:
		return w.scalar(node)
	}
}

// collection writes the children with the separators in turn.
func (w *jsonWriter) collection(node *yaml.Node, brackets, separators string, depth int) error {
	w.WriteByte(brackets[0])
	for i, child := range node.Content {
		if i > 0 {
			w.WriteByte(separators[i%len(separators)])
		}
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if child.Tag == "!!merge" || child.Kind != yaml.ScalarNode {
				return errorAt(child, "a flow's keys are plain texts, and << is not supported; write the fields out")
			}
			child.Tag = "!!str" // as in a switch's `true:`
		}
		if err := w.write(child, depth+1); err != nil {
			return err
		}
	}
	return w.WriteByte(brackets[1])
}

func (w *jsonWriter) scalar(node *yaml.Node) error {
	var value string
	if err := text(&value)(node); err != nil {
		return err
	}
	switch {
	case isNull(node):
		w.WriteString("null")
	case node.Tag == "!!bool":
		w.WriteString(strings.ToLower(value))
	case (node.Tag == "!!int" || node.Tag == "!!float") && json.Valid([]byte(value)): // 0123 and +86 stay texts
		w.WriteString(value)
	default:
		quoted, err := json.Marshal(value)
		w.Write(quoted)
		return err
	}
	return nil
}
