package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/standin"
)

func TestFlowToolsNeedNoServer(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	doubtful := m.write("doubtful.json", "\uFEFF{\"start_node_id\": \"点\", \"nodes\": {\r\n\"点\": {\"type\": \"ACTION_CLICK\", \"params\": {\"target\": \"OK\", \"regoin\": \"top\"}},}}")
	broken := m.write("broken.json", `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_CLIK", "next": "b"}}}`)
	wantContains(t, m.run("fleetctl", "flow", "lint", doubtful).wantExit(0).stdout.String(), "doubtful.json:2:", `node "点"`, `did you mean "region"`)

	report := decode[struct{ Findings []flow.Finding }](m.run("fleetctl", "lint", "--json", m.write("good.yaml", "goal: Press Home"),
		m.write("typo.yaml", "goal: Press Home\ntimeuot: 1m"), m.write("a.yaml", "flow: broken.json"), broken, m.write("b.yaml", "flow: doubtful.json")).wantExit(2))
	var places []string
	for _, finding := range report.Findings {
		places = append(places, fmt.Sprint(filepath.Base(finding.File), ":", finding.Line, ":", finding.Severity))
	}
	if got, want := strings.Join(places, " "), "typo.yaml:2:error broken.json:1:error broken.json:1:error doubtful.json:2:warning"; got != want {
		t.Errorf("lint found %s, want %s", got, want)
	}

	wantContains(t, m.run("fleetctl", "flow", "graph", doubtful).wantExit(0).stdout.String(), `data-node="点"`)
	chart := filepath.Join(m.home, "chart.mmd")
	m.run("fleetctl", "flow", "graph", broken, "-o", chart).wantExit(0)
	wantContains(t, string(must(os.ReadFile(chart))(t)), "flowchart TD", "b ?")
	m.run("fleetctl", "flow", "graph", broken, "-o", broken).wantRefusal(2, ".svg")
	m.run("fleetctl", "flow", "graph", m.write("cut.json", "{\n\"nodes\": ")).wantRefusal(2, "cut.json:")

	wantContains(t, m.run("fleetctl", "flow", "nodes", "long-press").wantExit(0).stdout.String(), "ACTION_LONG_PRESS", "long_press_success")
	m.run("fleetctl", "flow", "nodes", "clik").wantRefusal(2, "ACTION_CLICK")
	wantContains(t, m.run("fleetctl", "flow", "schema").wantExit(0).stdout.String(), "start_node_id", "ACTION_CLICK")
}

func TestGeneratedFlowIsCheckedAndNeverRun(t *testing.T) {
	t.Parallel()
	model := standin.OpenAI(t)
	f, phones := startDev(t, 1, "LLM_BASE_URL="+model.URL, "LLM_API_KEY="+model.Key, "LLM_MODEL="+model.Model)
	const draft = `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_CLICK", "params": {"target": "Settings"}, "next": "b"},
		"b": {"type": "ACTION_SHELL", "params": {"command": "ls"}}}}`
	wrong, file := strings.Replace(draft, `"next": "b"`, `"next": "c"`, 1), filepath.Join(f.home, "draft.json")

	model.Say(wrong)
	refused := f.ctl("flow", "generate", "Look around", "-o", file)
	refused.wantRefusal(5, "no valid flow", `names no node: "c"`)
	if _, err := os.Stat(file); err == nil || refused.stdout.String() != "" {
		t.Errorf("a flow with errors was handed over: %s", refused)
	}

	model.Say(wrong, "Here you are:\n```json\n"+draft+"\n```")
	written := f.ctl("flow", "generate", "Look around", "--device", phones[0].Serial(), "-o", file).wantExit(0)
	wantContains(t, written.stderr.String(), `node "b" is an ACTION_SHELL`)
	wantContains(t, string(model.Asked()[4].Body), `\"label\":\"Settings\"`, `\"platform\":\"android\"`)
	f.ctl("flow", "lint", file).wantExit(0)
	wantTaps(t, phones[0], "Settings", 0)

	f.ctl("flow", "generate", "Look around", "-o", file).wantRefusal(2, "exists")
	f.ctl("flow", "generate", "Look around", "--platform", "ios").wantRefusal(2, "harmonyos")
	f.ctl("flow", "generate", "Look around", "--platform", "harmonyos", "--device", phones[0].Serial()).wantRefusal(2, "runs android")
	if asked := len(model.Asked()); asked != 6 {
		t.Errorf("the model was asked %d times, want 6", asked)
	}
}
