package describe

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tailscale/hujson"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// validator also checks the schema against the specification's own.
func validator(t *testing.T, schema *Schema) func(document string) error {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:flow", must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(schema))(t))))(t)); err != nil {
		t.Fatal(err)
	}
	compiled := must(compiler.Compile("urn:flow"))(t)
	return func(document string) error {
		return compiled.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(document)))(t))
	}
}

func TestExamplesFitTheSchema(t *testing.T) {
	validate := validator(t, File(nodes.Catalogue()))
	paths := must(filepath.Glob("../../../examples/flows/*.json"))(t)
	if len(paths) == 0 {
		t.Fatal("no example was found")
	}
	for _, path := range paths {
		if err := validate(string(must(hujson.Standardize(must(os.ReadFile(path))(t)))(t))); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	if err := validate(example); err != nil {
		t.Errorf("the prompt's example: %v", err)
	}
	if findings := flow.Lint(flow.Bundle{Source: example}, nodes.Catalogue()); findings != nil {
		t.Errorf("the prompt's example: %v", findings)
	}
}

func TestSchemaAgreesWithLint(t *testing.T) {
	validate := validator(t, File(nodes.Catalogue()))
	for node, good := range map[string]bool{
		`"type": "ACTION_JOIN", "next": null`:                                                      true,
		`"type": "ACTION_DELAY", "params": {"millis": 5, "on_error": " STOP"}`:                     true,
		`"type": "ACTION_DELAY", "params": {"ms": "10.0"}`:                                         true,
		`"type": "ACTION_DELAY", "params": {"millis": {"android": "${n}", "harmonyos": 7}}`:        true,
		`"type": "ACTION_SET_VARIABLE", "params": {"key": "x", "value": {"a": [1]}}`:               true,
		`"type": "ACTION_GLOBAL_KEY", "params": {"key": {"android": "Back", "harmonyos": "${k}"}}`: true,
		`"type": "ACTION_LOOP", "params": {"count": 2}, "branches": {"loop": "a"}`:                 true,
		`"type": "ACTION_FORK", "params": {"targets": ["a"]}`:                                      true,
		`"params": {}`:           false,
		`"type": "ACTION_CLIK"`:  false,
		`"type": "ACTION_CLICK"`: false,
		`"type": "ACTION_CLICK", "params": {"target": "a", "regoin": "top"}`:                false,
		`"type": "ACTION_DELAY", "params": {"ms": "soon"}`:                                  false,
		`"type": "ACTION_DELAY", "params": {"millis": {"ios": 5}}`:                          false,
		`"type": "ACTION_DELAY", "params": {"on_error": "halt"}`:                            false,
		`"type": "ACTION_GLOBAL_KEY", "params": {"key": "backk"}`:                           false,
		`"type": "CONDITION_SWITCH", "params": {"expression": "a"}, "branches": {"y": "a"}`: false,
	} {
		source := `{"start_node_id": "a", "nodes": {"note": "a comment", "a": {` + node + `}}}`
		if err, findings := validate(source), flow.Lint(flow.Bundle{Source: source}, nodes.Catalogue()); (err == nil) != good || (findings == nil) != good {
			t.Errorf("%s: the schema says %v, and lint %v", node, err, findings)
		}
	}
}

func TestEachTypesSchemaStandsAloneAndTakesItsDefaults(t *testing.T) {
	for name, described := range nodes.Catalogue() {
		schema := Parameters(described)
		if validator(t, schema)(`{"no_such": 1}`) == nil {
			t.Errorf("%s takes an unknown parameter", name)
		}
		for param, value := range schema.Properties {
			if !value.Default.IsNull() {
				if err := validator(t, value)(string(must(json.Marshal(value.Default))(t))); err != nil {
					t.Errorf("%s refuses the default of %s: %v", name, param, err)
				}
			}
		}
	}
}

func TestPromptOffersOnlyWhatThePlatformCanDo(t *testing.T) {
	lacking := flow.Standing{Level: flow.Unavailable}
	entries := Entries([][]flow.Type{{{Name: "X_BOTH"}, {Name: "X_DROID", HarmonyOS: lacking}, {Name: "X_NONE", Android: lacking, HarmonyOS: lacking}}})
	for platform, want := range map[adapters.Platform]bool{"": true, adapters.Android: true, adapters.HarmonyOS: false} {
		if prompt := Prompt(entries, platform); !strings.Contains(prompt, "X_BOTH") || strings.Contains(prompt, "X_NONE") || strings.Contains(prompt, "X_DROID") != want {
			t.Errorf("for %q:\n%s", platform, prompt)
		}
	}
}
