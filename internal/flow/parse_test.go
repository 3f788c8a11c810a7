package flow_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
)

const clean = `{"start_node_id": "开始", "nodes": {
"note": "a comment", "2": [],
"开始": {"type": "ACTION_LOG", "label": "say", "params": {"message": "// [{ \" /*", "n": [7, 1e3, 5.0]}, "next": 2},
"end": {"id": "other", "type": "CONDITION_SWITCH", "next": null, "branches": {"true": "开始"}}
}}`

// summary is all that a run takes from a flow.
func summary(f *flow.Flow) (text string) {
	for _, key := range f.Order {
		n := f.Nodes[key]
		text += fmt.Sprintln(n.Line, n.Key, n.ID, n.Type, n.Label, n.Params.Text(), n.Next, n.Branches)
	}
	return f.Start + "\n" + text
}

func TestFilesLoadAsPeopleSaveThem(t *testing.T) {
	const want = "开始\n3 开始 开始 ACTION_LOG say {message=// [{ \" /*, n=[7, 1000, 5.0]} 2 map[]\n4 end other CONDITION_SWITCH  null  map[true:开始]\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, source := range map[string]string{
		"clean": clean, "BOM": "\uFEFF" + clean, "UTF-16LE": little, "UTF-16BE": big,
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "CR": strings.ReplaceAll(clean, "\n", " // it's {\r"),
		"comments": "/* \" [ */" + strings.Replace(clean, "[7,", "[7, /* 七 */", 1) + "// the end",
		"commas":   strings.NewReplacer("5.0]}", "5.0,],}", "\n}}", ",\n},}").Replace(clean),
	} {
		f, err := flow.Parse([]byte(source))
		if err != nil || summary(f) != want || !flow.IsFlow([]byte(source)) {
			t.Fatalf("%s: %v %+v", name, err, f)
		}
	}
}

func TestRefusalsNameThePlaceAndTheRemedy(t *testing.T) {
	many := make([]string, flow.MaxNodes+1)
	for i := range many {
		many[i] = "ACTION_JOIN"
	}
	const head = `{"start_node_id": "a", "nodes": {` + "\n"
	for source, want := range map[string]string{
		"":                                       "the file is empty",
		"```json\n{}":                            "remove the Markdown fence",
		head + "/*":                              "it ends early",
		"[]":                                     "one JSON object",
		`{"nodes": {}}`:                          "start_node_id is missing",
		head + `"a": "text"}}`:                   "there are no nodes",
		head + `"b": {"type": "X"}}}`:            `line 1, column 2: start_node_id names no node: "a"; did you mean "b"?`,
		head + `"a": {}}}`:                       `line 2, column 1: node "a": it has no type`,
		head + `"a": {"params": []}}}`:           `line 2, column 7: node "a": params must be an object`,
		head + `"a": {"next": ["b"]}}}`:          "next must be a text",
		head + `"中文": {"type": "X" "id": 1}`:     "line 2, column 20: broken JSON",
		head + `'a': {}}}`:                       "line 2, column 1: broken JSON: put names and texts in plain double quotes",
		head + `a: {}}}`:                         "line 2, column 1: broken JSON: put names",
		head + `"a"：{}}}`:                        "line 2, column 4: broken JSON: ： is a full-width",
		head + `"a": "C:\dir"}}`:                 `line 2, column 6: broken JSON: this text lacks its closing quote`,
		head + `"a": {"params": {"n": 1e999}}}}`: "too large",
		head + "\"\xd6\xd0\": {}}}":              "save it as UTF-8",
		head + strings.Repeat("[", 3<<20):        "line 2, column 99: lists and objects may nest 100 deep",
		strings.Repeat(" ", flow.MaxFileBytes+1): "may have 4 MiB",
		flowtest.Chain(many...):                  "may have 10000 nodes",
	} {
		if _, err := flow.Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: %v, want %q", source, err, want)
		}
	}
}

func TestIsFlow(t *testing.T) {
	for source, want := range map[string]bool{
		`{"nodes": {"a": {"type": "X}}, "start_node_id": "a"}`: true,
		`{'start_node_id': 'a'}`:                               true,
		`{start_node_id: "a"}`:                                 true,
		"start_node_id: a\n":                                   true,
		`{"goal": "start_node_id"}`:                            false,
		`{"inputs": {"start_node_id": 1}}`:                     false,
		`{"goal": "x"} // "start_node_id": 1`:                  false,
		"goal: set \"start_node_id\": 1\n":                     false,
		"":                                                     false,
	} {
		if got := flow.IsFlow([]byte(source)); got != want {
			t.Errorf("IsFlow(%q) = %v", source, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte(flowtest.Graph(`f ACTION_FORK {"targets": "[f, 'l']"} -> l`, `l ACTION_LOOP {"count": {"android": 1e3,}} /* c */ -> loop:f`)))
	f.Fuzz(func(t *testing.T, source []byte) {
		isFlow := flow.IsFlow(source)
		loaded, err := flow.Parse(source)
		if err != nil {
			if _, ok := errors.AsType[flow.Finding](err); !ok {
				t.Fatalf("the error is no Finding: %v", err)
			}
			return
		}
		if !isFlow && !strings.Contains(string(source), `\u`) {
			t.Error("it loads, but is no flow")
		}
		flow.Lint(flow.Bundle{Source: string(source)}, types)
		for _, node := range loaded.Nodes {
			var again flow.Value
			encoded, _ := json.Marshal(node.Params)
			if err := json.Unmarshal(encoded, &again); err != nil || !reflect.DeepEqual(again, node.Params) {
				t.Errorf("%s does not survive JSON: %v", encoded, err)
			}
		}
	})
}
