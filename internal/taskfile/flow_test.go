package taskfile

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

// loadAmong writes pairs of name and content, and loads the first file.
func loadAmong(t *testing.T, files ...string) (task.Spec, error) {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, files[0]))
}

func TestATaskFileBringsItsFlowAndTheFilesThatItCalls(t *testing.T) {
	spec, err := loadAmong(t, "task.yaml", "inputs: {用户: ''}\nflow: flows/main.json",
		"flows/main.json", `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_CALL_FLOW", "params": {"flow": "sub.json"}}}}`,
		"flows/sub.json", `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_CALL_FLOW", "params": {"flow": "stored"}}}}`)
	if _, given := spec.Inputs["用户"]; err != nil || !given || len(spec.Flow.Called) != 1 || !strings.Contains(spec.Flow.Called["sub.json"], "stored") {
		t.Errorf("got %+v, %v", spec, err)
	}
}

func TestAFlowInYAMLKeepsItsValuesAndLines(t *testing.T) {
	text := `# a comment
start_node_id: 1
nodes:
  1:
    type: CONDITION_SWITCH
    params: {expression: "a > 1"}
    branches: {true: 2}
  2:
    type: ACTION_SET_VARIABLE
    params: {name: v, value: [5.0, 7, 0123, "7", TRUE, ~]}
`
	spec, err := loadAmong(t, "flow.yaml", "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	parsed, _ := flow.Parse([]byte(spec.Flow.Source))
	value, _ := json.Marshal(parsed.Nodes["2"].Params.Field("value"))
	if string(value) != `[5.0,7,"0123","7",true,null]` || parsed.Nodes["2"].Line != 8 || parsed.Nodes["1"].Branches["true"] != "2" {
		t.Errorf("the value is %s in: %s", value, spec.Flow.Source)
	}
}

func TestBadFlowTasksAreRefused(t *testing.T) {
	swollen := "start_node_id: a\nx0: &x0 [text]\n"
	for i := 1; i < 40; i++ {
		swollen += fmt.Sprintf("x%d: &x%[1]d [*x%[2]d, *x%[2]d]\n", i, i-1)
	}
	for text, want := range map[string]string{
		"start_node_id: a\nnodes:\n  a: {type: ACTION_LOG,\n    next: b}": `f.yaml:4:`,
		`{"nodes": {}}`:                  "needs start_node_id",
		"flow: stored\ngoal: Open it":    "both a flow and a goal",
		"flow: missing.json":             "check the path",
		"flow: flows/sign-in":            "cannot name a stored flow",
		"flow: stored\ninputs: {a-b: 1}": "${name}",
		swollen:                          "aliases",
	} {
		if _, err := loadAmong(t, "f.yaml", text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60q gave %v, want %s", text, err, want)
		}
	}
}
