package flow_test

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/workflows/flow"
)

func TestARefusedFlowDoesNotTouchThePhone(t *testing.T) {
	b := flowtest.On(t, adapters.Android, "")
	const android = adapters.Android
	for want, c := range map[string]struct {
		node    string
		options flow.Options
	}{
		`did you mean "ACTION_JOIN"`: {"ACTION_JION", flow.Options{Platform: android}},
		"Options.AllowDangerous":     {`ACTION_SHELL {"command": "true"}`, flow.Options{Platform: android}},
		"Options.Files":              {`ACTION_CALL_FLOW {"flow": "stored"}`, flow.Options{Platform: android}},
		"Options.Platform":           {"ACTION_JOIN", flow.Options{}},
		"unknown risk class":         {"ACTION_JOIN", flow.Options{Platform: android, Allow: []string{"pay"}}},
		`the input "f"`:              {"ACTION_JOIN", flow.Options{Platform: android, Inputs: map[string]any{"f": t.Fail}}},
		"no other node has":          {"ACTION_JOIN", flow.Options{Platform: android, Nodes: []flow.Node{{Type: "ACTION_JOIN", Run: func(context.Context, *flow.Step) error { return nil }}}}},
	} {
		_, err := flow.Run(t.Context(), b.Device, []byte(flowtest.Chain(`ACTION_CLICK {"target": "5,5"}`, c.node)), c.options)
		if err == nil || !strings.Contains(err.Error(), want) || len(b.Phone.Record()) > 0 {
			t.Errorf("got %v and the inputs %v, want %q", err, b.Phone.Record(), want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	b := flowtest.On(t, adapters.Android, "")
	wipe := flow.Node{Type: "WIPE", Run: func(ctx context.Context, step *flow.Step) error {
		_ = step.Perform(ctx, adapters.Action{Kind: adapters.ClearData, App: adapters.App{ID: "com.example.notes"}}) // ignoring the gate does not help
		return nil
	}}
	careless := flow.Node{Type: "CARELESS", Run: func(_ context.Context, step *flow.Step) error { return step.Set("x", step.Param("undeclared")) }}
	for _, c := range []struct {
		node, category string
		options        flow.Options
		inputs         int
	}{
		{"ACTION_JOIN", "", flow.Options{}, 0},
		{"ACTION_JOIN", "UNVERIFIED", flow.Options{Strict: true}, 0},
		{`ACTION_ASSERT {"condition": "platform == harmonyos"}`, "CHECK_FAILED", flow.Options{}, 0},
		{`ACTION_RUN_GOAL {"goal": "Open Notes"}`, "UNSUPPORTED_TASK", flow.Options{}, 0},
		{"CARELESS", "UNSUPPORTED_TASK", flow.Options{}, 0},
		{"WIPE", "SAFETY_BLOCKED", flow.Options{}, 0},
		{"WIPE", "", flow.Options{Allow: []string{"destruction"}}, 1},
	} {
		c.options.Platform, c.options.Nodes = adapters.Android, []flow.Node{wipe, careless}
		result, err := flow.Run(t.Context(), b.Device, []byte(flowtest.Chain(c.node)), c.options)
		if err != nil || result.Category != c.category || result.Passed != (c.category == "") || result.Verified || len(b.Phone.Record()) != c.inputs {
			t.Errorf("%s: %+v, %v, with the inputs %v; want %q", c.node, result, err, b.Phone.Record(), c.category)
		}
	}
}

func TestValuesKeepTheirTypesThroughACalledFlow(t *testing.T) {
	inputs := map[string]any{"whole": int64(1 << 60), "double": 5.0, "list": []any{"a", true}, "map": map[string]any{"k": 1.5}}
	files := fstest.MapFS{"lib/say.json": {Data: []byte(flowtest.Chain(`ACTION_SET_VARIABLE {"name": "text", "value": "${double} ${list} ${map}"}`))}}
	result, err := flow.Run(t.Context(), flowtest.On(t, adapters.HarmonyOS, "").Device, []byte(flowtest.Chain(`ACTION_CALL_FLOW {"flow": "lib/say.json"}`)),
		flow.Options{Platform: adapters.HarmonyOS, Inputs: inputs, Files: files})
	if err != nil {
		t.Fatal(err)
	}
	inputs["text"] = "5.0 [a, true] {k=1.5}"
	for name, want := range inputs {
		if got := result.Variables[name]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s is %#v, want %#v", name, got, want)
		}
	}
}
