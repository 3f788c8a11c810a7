package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// TestMCPDelegation shares one fleetd among its parts, since starting one costs more than they do.
func TestMCPDelegation(t *testing.T) {
	t.Parallel()
	shared, phones := startDev(t, 3, "FLEET_ADVERTISE=fleet.example.com")
	tokens := map[access.Role]string{access.Admin: shared.token()}
	for _, role := range []access.Role{access.Viewer, access.Submitter, access.Approver} {
		tokens[role] = shared.createToken(string(role), role)
	}
	part := func(name string, test func(*testing.T, *fleet)) {
		t.Run(name, func(t *testing.T) {
			f, m := *shared, *shared.machine
			m.t, f.machine = t, &m
			test(t, &f)
		})
	}
	submitter := tokens[access.Submitter]
	part("TypeScript SDK over HTTP", func(t *testing.T, f *fleet) {
		driveFromTypeScript(t, f.holding(submitter), phones[0], "http", f.at.URL+"/mcp")
	})
	part("TypeScript SDK over stdio", func(t *testing.T, f *fleet) {
		driveFromTypeScript(t, f.holding(submitter), phones[1], "stdio", filepath.Join(binDir, "fleetctl"), "mcp")
	})
	part("results keep the delegation form", func(_ *testing.T, f *fleet) { checkDelegationForm(f.httpAgent(submitter), phones[2]) })
	part("bad arguments name their field", func(t *testing.T, f *fleet) { checkBadArguments(t, f, f.httpAgent(submitter)) })
	part("flows and suites", func(_ *testing.T, f *fleet) { checkFlowsAndSuites(f, f.httpAgent(submitter)) })
	part("only an approver approves", func(t *testing.T, f *fleet) { checkApprovals(t, f, tokens, phones[2]) })
	part("Host, Origin and token", func(t *testing.T, f *fleet) { checkMCPDoor(t, f, submitter) })
	part("stdio outlasts fleetd", func(_ *testing.T, f *fleet) {
		agent := f.stdioAgent()
		id := agent.call("start_task", `{"instruction": %q}`, batteryGoal).at("task_id")
		f.fleetd.kill()
		agent.refused("get_task", `{"task_id": %q}`, id).says("cannot reach fleetd")
		f.restart()
		agent.settled(id).want("result.verified", "true")
	})
}

func driveFromTypeScript(t *testing.T, f *fleet, phone *sim.Phone, transport ...string) {
	const packageMissing = 77
	node, err := exec.LookPath("node")
	if err != nil {
		t.Skip("node is not installed")
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	title := "Over <" + transport[0] + ">"
	var problems bytes.Buffer
	command := exec.CommandContext(ctx, node, append([]string{"testdata/mcp-client.js", title}, transport...)...)
	command.Env, command.Stderr = slices.Concat(f.env, []string{"NODE_PATH=" + os.Getenv("NODE_PATH"), "SERIAL=" + phone.Serial()}), &problems
	output, err := command.Output()
	if command.ProcessState.ExitCode() == packageMissing {
		t.Skip("@modelcontextprotocol/sdk is not in NODE_PATH; .ci/run installs it")
	} else if err != nil {
		t.Fatalf("%v\n%s", err, &problems)
	}
	toolText{t, string(output)}.want("status", "succeeded", "result.verified", "true", "waiting_for_user", "null")
	if got := phone.State().Fields["note_title"]; got != title {
		t.Errorf("the phone's field holds %q, want %q", got, title)
	}
	wantTaps(t, phone, "New note", 1)
}

func checkDelegationForm(agent mcpAgent, phone *sim.Phone) {
	status := agent.call("get_device_status", `{"serial": %q, "backend": "portal-adb"}`, phone.Serial())
	status.want("connected", "true", "device_serial", phone.Serial(), "readiness_category", "READY", "worker_active", "true", "package", phone.State().Package)
	status.has("", "backend status_timestamp updated_at worker_id worker_ready device_available activity elements")
	agent.call("get_device_status", `{"serial": "none"}`).want("connected", "false").says("reason", "list_devices")
	agent.call("list_devices", `{"selector": {"serial": %q}}`, phone.Serial()).want("total", "1", "devices.0.serial", phone.Serial(), "next_offset", "null")

	const version = "Open Settings > About phone and read Android version"
	id := agent.call("start_task", `{"instruction": %q, "subtasks": null, "idempotency_key": null}`, version).at("task_id")
	ended := agent.settled(id).want("instruction", version, "subtasks", "null", "current_subgoal", "null", "result.status", "succeeded",
		"contract.policy.mode", "read_only", "contract.target.app", "Settings", "contract.requested_outputs.0.key", "android_version",
		"result.answers.0.key", "android_version", "result.observations.android_version.status", "observed", "result.requirements.0.status", "satisfied")
	phones := agent.call("list_devices", `{"selector": {"id": %q}}`, ended.at("device"))
	ended.want("result.answers.0.value", phones.at("devices.0.os"), "progress.requirements_satisfied", ended.at("progress.requirements_total"))
	ended.has("contract.", "version status intent target.package information_requests.0.question completion.0.type completion.0.field_role completion.0.output_key errors")
	ended.has("result.", "summary verified steps requirements.0.key requirements.0.kind requirements.0.evidence.source.observed_value")
	agent.call("get_task_events", `{"task_id": %q, "after_seq": 1}`, id).want("events.0.seq", "2", "events.0.worker_id", ended.at("device")).has("events.0.", "timestamp type payload")

	subtasks := func(second string) string {
		return agent.call("start_task", `{"instruction": "Look around", "subtasks": [{"id": "version", "instruction": %q}, {"instruction": %q}, {"id": null, "instruction": %q}]}`,
			version, second, batteryGoal).at("task_id")
	}
	id = subtasks("Open Settings and read ${what}")
	waiting := agent.settled(id).want("instruction", "Look around", "subtasks.completed", "1", "subtasks.total", "3", "subtasks.current.position", "2", "waiting_for_user.subtask_id", "subtask-2",
		"subtasks.items.0.status", "succeeded", "subtasks.items.1.status", "waiting_for_user", "subtasks.items.2.status", "queued")
	waiting.has("waiting_for_user.", "id type reason prompt_key text options answer_schema.max_length answer_effect.kind operation package")
	agent.call("cancel_task", `{"task_id": %q}`, id).want("cancellation_requested", "true")
	eventually(agent.t, "the cancellation", func() bool { return agent.settled(id).at("status") == "cancelled" })
	agent.settled(id).want("result", "null", "subtasks.items.0.status", "succeeded", "subtasks.items.1.status", "cancelled")

	agent.settled(subtasks("Verify that Android version is 1")).want("result.status", "failed", "result.failure.category", "CHECK_FAILED",
		"subtasks.completed", "1", "subtasks.items.0.failure_reason", "null", "subtasks.items.1.status", "failed", "subtasks.items.2.status", "cancelled")
	agent.settled(subtasks("Press Home")).want("subtasks.completed", "3", "subtasks.current", "null", "result.subtasks.0.id", "version", "result.subtasks.0.verified", "true",
		"result.subtasks.0.observations.android_version.value", phones.at("devices.0.os"), "result.subtasks.1.observations", "{}", "result.subtasks.1.steps", "1")
}

const homeFlow = `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_GLOBAL_KEY", "params": {"key": "home"}}}}`

func checkBadArguments(t *testing.T, f *fleet, agent mcpAgent) {
	agent.settled(agent.call("start_task", `{"instruction": "Press Home", "idempotency_key": "used"}`).at("task_id"))
	onDisk, before := f.write("on-disk.json", homeFlow), f.ctl("list", "--json").wantExit(0).stdout.String()
	for _, bad := range [][3]string{
		{"start_task", `{}`, "instruction"},
		{"start_task", `{"instruction": " "}`, "instruction"},
		{"start_task", `{"instruction": "` + strings.Repeat("x", 4001) + `"}`, "instruction"},
		{"start_task", `{"instruction": "Press Home", "Selector": {}}`, "Selector"},
		{"start_task", `{"instruction": "Press Home", "selector": {"platform": null}}`, "selector.platform"},
		{"start_task", `{"instruction": "Press Home", "selector": {"model": ""}}`, "selector"},
		{"start_task", `{"instruction": "Press Home", "selector": {"model": "None"}, "app": "a.b"}`, "selector"},
		{"start_task", `{"instruction": "Press Home", "selector": {"platform": "android"}, "app": "a b"}`, "app"},
		{"start_task", `{"instruction": "Press Home", "inputs": {"9": "x"}}`, "inputs"},
		{"start_task", `{"instruction": "Press Home", "secrets": {"pin": "UNSET"}}`, "secrets"},
		{"start_task", `{"instruction": "Press Home", "expect": [{}]}`, "expect"},
		{"start_task", `{"instruction": "Press Home", "expect": [{"text": "a", "within": "soon"}]}`, "expect"},
		{"start_task", `{"instruction": "Press Home", "allow": ["all"]}`, "allow.0"},
		{"start_task", `{"instruction": "Press Home", "timeout": "-1s"}`, "timeout"},
		{"start_task", `{"instruction": "Press Home", "idempotency_key": " "}`, "idempotency_key"},
		{"start_task", `{"instruction": "Press Back", "idempotency_key": " used "}`, "idempotency_key"},
		{"start_task", `{"instruction": "x", "subtasks": []}`, "subtasks"},
		{"start_task", `{"instruction": "x", "subtasks": [{"goal": "y", "instruction": "y"}]}`, "subtasks.0.goal"},
		{"start_task", `{"instruction": "x", "subtasks": [{"id": "a", "instruction": "y"}, {"id": "a", "instruction": "z"}]}`, "subtasks.1.id"},
		{"get_task", `{"task_id": "task-*"}`, "task_id"},
		{"get_task", `{"task_id": "none", "wait_seconds": 50}`, "task_id"},
		{"get_task", `{"task_id": "none", "wait_seconds": 51}`, "wait_seconds"},
		{"get_task_events", `{"task_id": "none"}`, "task_id"},
		{"get_task_events", `{"task_id": "none", "after_seq": -1}`, "after_seq"},
		{"get_task_events", `{"task_id": "none", "after_seq": 1e3}`, "task_id"},
		{"cancel_task", `{"task_id": "none"}`, "task_id"},
		{"answer_task", `{"task_id": "none", "question_id": "", "answer": "allow"}`, "question_id"},
		{"list_devices", `{"selector": {"api": "9..x"}}`, "selector"},
		{"run_flow", `{"flow": "none"}`, "flow"},
		{"run_flow", `{"flow": {"start_node_id": "a", "nodes": {"a": {"type": "NOPE"}}}}`, "flow"},
		{"run_flow", `{"flow": {"flow": "a.json", "expect": "lost"}, "files": {"a.json": ` + homeFlow + `}}`, "flow"},
		{"run_flow", fmt.Sprintf(`{"flow": %q}`, onDisk), "flow"},
		{"run_suite", fmt.Sprintf(`{"suite": {"cases": [%q]}}`, onDisk), "suite"},
		{"run_suite", `{"suite": "cases: []"}`, "suite"},
		{"run_suite", `{"suite": "cases: [{goal: Press Home}]", "selector": {"model": "None"}}`, "selector"},
		{"run_suite", `{"suite": "cases: [a.json]", "files": {"a.json": "", "./a.json": ""}}`, "files"},
		{"get_run", `{"run_id": "none"}`, "run_id"},
	} {
		if got := agent.refused(bad[0], "%s", bad[1]).text; !strings.HasPrefix(got, bad[2]+": ") {
			t.Errorf("%s %.200s: got %q, want it to name %s", bad[0], bad[1], got, bad[2])
		}
	}
	if after := f.ctl("list", "--json").wantExit(0).stdout.String(); after != before {
		t.Errorf("a refused call changed the tasks: %s", after)
	}
}

func checkFlowsAndSuites(f *fleet, agent mcpAgent) {
	const greet = `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_SET_VARIABLE", "params": {"key": "greeting", "value": "Hello ${who}"}}}}`
	f.ctl("flow", "save", "greet", f.write("greet.json", greet)).wantExit(0)
	for _, flow := range []string{greet, `"greet"`} {
		agent.settled(agent.call("run_flow", `{"flow": %s, "inputs": {"who": "Ada"}}`, flow).at("task_id")).want("result.variables.greeting", "Hello Ada", "result.verified", "false")
	}
	id := agent.call("run_suite", `{"suite": %q, "files": {"flows/home.json": %s, "rows.csv": "\ufeffword\r\nSettings\r\nNuclear\r\n"}}`,
		"name: smoke\nwithin: 100ms\nblame_budget: 0\ncases:\n- {name: home, flow: flows/home.json, rows: rows.csv, expect: '${word}'}", homeFlow).at("run_id")
	eventually(f.t, "the run's end", func() bool {
		return agent.call("get_run", `{"run_id": %q, "wait_seconds": 20}`, id).at("status") == "failed"
	})
	agent.call("get_run", `{"run_id": %q, "verdict": "failed"}`, id).want("counts.passed", "1", "counts.failed", "1", "cases.0.name", "home[Nuclear]", "failure_groups.0.count", "1")

	id = agent.call("run_suite", `{"suite": {"name": "asks", "cases": [{"goal": "Open Settings and read ${what}"}]}}`).at("run_id")
	var now toolText
	eventually(f.t, "the run's question", func() bool {
		now = agent.call("get_run", `{"run_id": %q, "wait_seconds": 20}`, id)
		return now.at("waiting_for_user") != "[]"
	})
	now.want("waiting_for_user.0.question.type", "text")
	agent.call("cancel_run", `{"run_id": %q}`, id)
	f.end(now.at("waiting_for_user.0.task_id"), 6)
}

// onStagedScreen is the target that a phone records for a tap on a screen that the test has set.
const onStagedScreen = ""

const tillScreen = `<?xml version="1.0"?><hierarchy><node package="com.example.till" bounds="[0,0][1080,2400]">
	<node class="android.widget.Button" package="com.example.till" text="Pay" clickable="true" enabled="true" bounds="[0,2000][1080,2200]"/>
	</node></hierarchy>`

func checkApprovals(t *testing.T, f *fleet, tokens map[access.Role]string, phone *sim.Phone) {
	f.awaitPhone(decode[[]devicepool.Phone](f.ctl("devices", "--json", "--on", "serial="+phone.Serial()).wantExit(0))[0].ID, devicepool.Ready)
	if err := phone.SetScreen([]byte(tillScreen)); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = phone.SetScreen(nil) }()
	agent, admin := f.httpAgent(tokens[access.Submitter]), f.httpAgent(tokens[access.Admin])
	f.httpAgent(tokens[access.Viewer]).refused("start_task", `{"instruction": "Press Home"}`).says("role submitter")
	agent.refused("start_task", `{"instruction": "Tap Pay", "allow": ["money"]}`).says("role approver")
	agent.refused("run_suite", `{"suite": {"cases": [{"goal": "Tap Pay", "allow": ["money"]}]}}`).says("role approver")

	id := agent.call("start_task", `{"instruction": "Tap Pay", "selector": {"serial": %q}}`, phone.Serial()).at("task_id")
	waiting := agent.settled(id).want("waiting_for_user.type", "approval", "waiting_for_user.options.0.id", "allow", "waiting_for_user.operation", "money",
		"current_subgoal", `tap "Pay"`, "progress.requirements_satisfied", "0", "progress.requirements_total", "1")
	allow := fmt.Sprintf(`{"task_id": %q, "question_id": %q, "answer": "ALLOW"}`, id, waiting.at("waiting_for_user.id"))
	agent.refused("answer_task", "%s", allow).says("role approver")
	f.stdioAgent().refused("answer_task", "%s", allow).says("role approver", "given no token")
	wantTaps(t, phone, onStagedScreen, 0)
	f.holding(tokens[access.Approver]).stdioAgent().call("answer_task", "%s", allow)
	agent.settled(id)
	wantTaps(t, phone, onStagedScreen, 1)

	if tools := admin.tools(); slices.Contains(tools, "lease_device") || slices.Contains(tools, "ACTION_CLICK") {
		t.Errorf("direct control is off, and the tools are %v", tools)
	}
	admin.refused("lease_device", `{}`).says("--mcp-control")
	const shell = `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_SHELL", "params": {"command": "true"}}}}`
	admin.refused("run_flow", `{"flow": %s}`, shell).says("ACTION_SHELL", "--mcp-dangerous")
	admin.refused("run_suite", `{"suite": "cases: [a.json]", "files": {"a.json": %s}}`, shell).says("ACTION_SHELL", "--mcp-dangerous")

	trail := f.auditTrail()
	for token, outcome := range map[string]wire.AuditOutcome{"submitter": wire.AuditRefused, "approver": wire.AuditDone} {
		if !slices.ContainsFunc(trail, func(e wire.AuditEntry) bool {
			return e.Action == "mcp:answer_task" && e.Token == token && e.Outcome == outcome
		}) {
			t.Errorf("no answer of %s is audited as %s: %+v", token, outcome, trail)
		}
	}
	if slices.ContainsFunc(trail, func(e wire.AuditEntry) bool { return e.Action == "mcp:get_task" }) {
		t.Error("reading is audited")
	}
}

func checkMCPDoor(t *testing.T, f *fleet, token string) {
	for _, c := range []struct {
		host, origin, token string
		want                int
	}{
		{"", "", token, http.StatusOK},
		{"", f.at.URL, token, http.StatusOK},
		{"fleet.example.com", "", token, http.StatusOK},
		{"other.example.com", "", token, http.StatusForbidden},
		{"", "http://other.example.com", token, http.StatusForbidden},
		{"", "null", "", http.StatusForbidden},
		{"", "", "", http.StatusUnauthorized},
	} {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, f.at.URL+"/mcp", strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`)))(t)
		request.Host, request.Header = c.host, http.Header{
			"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}
		if c.origin != "" {
			request.Header.Set("Origin", c.origin)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != c.want {
			t.Errorf("Host %q, Origin %q: got %d, want %d", c.host, c.origin, response.StatusCode, c.want)
		}
	}
}
