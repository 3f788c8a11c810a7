package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// oneNode is a flow of one node. trigger may be null.
func oneNode(trigger, nodeType, params string) string {
	return fmt.Sprintf(`{"trigger": %s, "start_node_id": "only",
"nodes": {"only": {"type": %q, "params": %s}}}`, trigger, nodeType, params)
}

func setting(trigger, value string) string {
	return oneNode(trigger, "ACTION_SET_VARIABLE", fmt.Sprintf(`{"name": "out", "value": %q}`, value))
}

func wantOut(t testing.TB, ended task.Task, want string) {
	t.Helper()
	if got := string(ended.Variables["out"]); got != fmt.Sprintf("%q", want) {
		t.Errorf("out is %s, want %q", got, want)
	}
}

func TestOneShotRunsAFlowFileAndRefusesABrokenOne(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("fleetd", "run", "--sim", "1", m.write("bad.json", oneNode("null", "ACTION_CLIK", "{}"))).
		wantRefusal(2, "bad.json:2:", `node "only"`, "ACTION_CLICK")
	ran := m.run("fleetd", "run", "--sim", "1", "--task-app", "com.android.settings", "--input", "用户=小明", "--input", "blank=", m.write("good.yaml", `start_node_id: a
nodes:
  a:
    type: ACTION_SET_VARIABLE
    params: {name: out, value: "${用户}[${blank}]${app}", valeu: 1}
`)).wantExit(0)
	wantContains(t, ran.stdout.String(), "Run the flow good.yaml", `out = "小明[]com.android.settings"`)
	wantContains(t, ran.stderr.String(), "good.yaml:5:", `did you mean "value"`)
}

func TestStoredFlows(t *testing.T) {
	t.Parallel()
	f, _ := startDev(t, 1)
	f.write("flows/inner.json", setting("null", "${greeting} ${name}"))
	outer := f.write("flows/outer.json", oneNode("null", "ACTION_CALL_FLOW", `{"flow": "inner.json"}`))
	f.ctl("flow", "save", "问候", outer, "--input", "greeting=hello", "--input", "name=Ann", "--app", "com.android.settings").wantExit(0)
	if listed := decode[[]wire.StoredFlow](f.ctl("flow", "list", "--json").wantExit(0)); len(listed) != 1 || listed[0].Enabled {
		t.Fatalf("want one disabled flow: %+v", listed)
	}
	wantContains(t, f.ctl("flow", "show", "问候").wantExit(0).stdout.String(), "ACTION_CALL_FLOW", "hello")

	byName := f.finish(0, "--flow", "问候", "--input", "name=Bo")
	wantOut(t, byName, "hello Bo")
	if kept := byName.Spec.Flow; kept.SHA256 == "" || kept.Source != "" || kept.Called != nil {
		t.Errorf("the task keeps more or less than the flow's digest: %+v", kept)
	}
	wantOut(t, f.finish(0, f.write("by-name.yaml", "flow: 问候\ninputs: {name: ''}")), "hello ")
	if status := f.statusOf(http.MethodPost, "/v1/flows/问候/run", f.token()); status != http.StatusCreated {
		t.Errorf("running by name answered %d", status)
	}

	f.ctl("flow", "save", "caller", f.write("caller.json", oneNode("null", "ACTION_CALL_FLOW", `{"flow": "问候", "inputs": {"name": "Cy"}}`))).wantExit(0)
	wantOut(t, f.finish(0, "--flow", "caller"), "null Cy")
	f.ctl("flow", "save", "问候", f.write("newer.json", setting("null", "newer"))).wantExit(0)
	once := decode[wire.StoredFlow](f.ctl("flow", "enable", "--json", "caller").wantExit(0))
	if len(once.Running) != 1 {
		t.Fatalf("enabling a flow without a trigger started %v, want one task", once.Running)
	}
	wantOut(t, f.end(once.Running[0], 0), "newer")

	f.ctl("flow", "delete", "问候").wantExit(0)
	f.ctl("submit", "--flow", "问候").wantRefusal(2, "no stored flow")
	f.ctl("submit", "--flow", "caller").wantRefusal(2, "caller.json:2:", "no stored flow")
	_, err := f.api.Submit(t.Context(), task.Spec{Flow: &task.Flow{Name: "sent.json", Source: oneNode("null", "ACTION_CLIK", "{}")}}, "")
	wantContains(t, fmt.Sprint(err), "sent.json:2:", "unknown node type")
}

func TestDangerousNodesNeedAnAdmin(t *testing.T) {
	t.Parallel()
	f := newMachine(t).startFleet("serve")
	token := f.createToken("ann", access.Approver)
	approver := f.holding(token)
	shell := f.write("shell.json", oneNode("null", "ACTION_SHELL", `{"command": "true"}`))
	f.ctl("flow", "save", "shell", shell).wantExit(0)
	id := f.submit(shell)
	f.ctl("cancel", id).wantExit(0)
	byAdmin := f.end(id, 6)

	harmless := f.write("harmless.json", setting("null", "x"))
	approver.submit(harmless)
	for _, args := range [][]string{
		{"submit", shell}, {"submit", "--flow", "shell"}, {"retry", id},
		{"submit", f.write("calls.json", oneNode("null", "ACTION_CALL_FLOW", `{"flow": "shell"}`))},
		{"flow", "save", "mine", shell}, {"flow", "save", "shell", harmless}, {"flow", "enable", "shell"}, {"flow", "delete", "shell"},
	} {
		approver.ctl(args...).wantRefusal(2, "ACTION_SHELL", "admin")
	}
	_, err := client.New(config.Config{Server: f.at.URL, Token: token}).Submit(t.Context(), byAdmin.Spec, "")
	wantContains(t, fmt.Sprint(err), "ACTION_SHELL", "admin")
}
