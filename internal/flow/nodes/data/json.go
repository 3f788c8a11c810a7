package data

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

// maxJSONDepth bounds the work, and the indentation, which both grow with depth times size.
const maxJSONDepth = 255

var parseJSONType = flow.Type{
	Name: "ACTION_PARSE_JSON", Category: category, Summary: "Takes a value out of JSON, as a text. A path that is not there gives the text null, and still succeeds.",
	Params: []flow.Param{
		{Name: "json", Required: true, Doc: "The JSON, or the name of a variable."},
		{Name: "path", Literal: true, Doc: "Keys and indexes, such as data.items[0].name."},
	},
	Result:  flow.Output{Name: "parsed_json", Kind: flow.StringKind, Doc: "The value. An object or array is indented JSON."},
	Outputs: []flow.Output{{Name: "parsed_value", Kind: flow.StringKind, Doc: "The same value."}},
	Success: "parse_success", Error: "parse_error",
	Run: func(_ context.Context, v *flow.Visit) error {
		source := variableOrText(v, "json")
		if source.Kind != flow.StringKind {
			source = flow.String(tool.JSON(source))
		}
		var document json.RawMessage
		err := json.Unmarshal([]byte(strings.TrimPrefix(source.Str, "\uFEFF")), &document)
		if err == nil && measure(document).depth > maxJSONDepth {
			err = fmt.Errorf("it nests more than %d deep", maxJSONDepth)
		}
		if err != nil {
			v.Set(v.Text("output_var"), flow.String("null"))
			return v.Report(fmt.Errorf("cannot read %.40q as JSON: %w", source.Str, err))
		}
		if found := follow(document, strings.TrimSpace(v.Text("path"))); v.Fits(measure(found).indentation) {
			value := flow.String(showJSON(found))
			v.SetResult(value)
			v.Set("parsed_value", value)
		}
		return v.Report(nil)
	},
}

type shape struct{ depth, indentation int }

// measure reads valid JSON. The indentation is a lower bound, in bytes.
func measure(raw []byte) (s shape) {
	depth, quoted := 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[', c == '{':
			depth++
			s.depth, s.indentation = max(s.depth, depth), s.indentation+depth
		case c == ']', c == '}':
			depth--
		case c == ',':
			s.indentation += 2 * depth
		}
	}
	return s
}

var (
	pathStep   = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// follow keeps to the source's own text, so that numbers lose no digit and keys keep their order.
func follow(raw json.RawMessage, path string) json.RawMessage {
	for _, step := range pathStep.FindAllString(path, -1) {
		var next json.RawMessage
		if strings.HasPrefix(step, "[") {
			var items []json.RawMessage
			at, err := strconv.Atoi(strings.Trim(step, "[] "))
			if err == nil && json.Unmarshal(raw, &items) == nil && at >= 0 && at < len(items) {
				next = items[at]
			}
		} else if fields := map[string]json.RawMessage{}; json.Unmarshal(raw, &fields) == nil {
			next = fields[step]
		}
		if raw = next; raw == nil {
			return json.RawMessage("null")
		}
	}
	return raw
}

// showJSON writes valid JSON for people: a string bare, and \u escapes as their characters.
func showJSON(raw json.RawMessage) string {
	unquote := func(quoted []byte) (text string) {
		_ = json.Unmarshal(quoted, &text)
		return text
	}
	if raw[0] == '"' {
		return unquote(raw)
	}
	if bytes.ContainsRune(raw, '\\') {
		raw = jsonString.ReplaceAllFunc(raw, func(quoted []byte) []byte { return []byte(tool.JSON(flow.String(unquote(quoted)))) })
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, raw, "", "  ")
	return indented.String()
}
