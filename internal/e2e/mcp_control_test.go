package e2e

import (
	"bytes"
	"image/jpeg"
	"slices"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/sim"
)

func TestMCPDirectControl(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1, "FLEET_MCP_CONTROL=true")
	phone := phones[0]
	agent, admin := f.holding(f.createToken("agent", access.Submitter)).stdioAgent(), f.httpAgent(f.token())
	if tools := admin.tools(); !slices.Contains(tools, "ACTION_CLICK") || !slices.Contains(tools, "ACTION_WORKSPACE") || slices.Contains(tools, "ACTION_SHELL") {
		t.Errorf("the tools are %v", tools)
	}
	agent.refused("lease_device", `{"duration": "25h"}`).says("duration: ")
	lease := agent.activeLease()

	agent.call("ACTION_LAUNCH_APP", `{"lease_id": %q, "package_name": "com.android.settings"}`, lease).want("outcome", "done")
	agent.call("read_screen", `{"lease_id": %q}`, lease).want("package", "com.android.settings").says("Battery")
	for range 2 {
		agent.call("ACTION_CLICK", `{"lease_id": %q, "target": "Battery", "exact": true, "region": null, "idempotency_key": "once"}`, lease).want("variables.click_success", "true")
	}
	wantTaps(t, phone, "Battery", 1)
	result, sizes := agent.try("take_screenshot", `{"lease_id": %q}`, lease)
	picture := must(jpeg.DecodeConfig(bytes.NewReader(result.Content[1].(*sdk.ImageContent).Data)))(t)
	sizes.want("width", strconv.Itoa(picture.Width), "height", strconv.Itoa(picture.Height), "screen_height", agent.call("read_screen", `{"lease_id": %q}`, lease).at("bounds.bottom"))

	agent.refused("ACTION_CLICK", `{"lease_id": %q}`, lease).says("target: is required")
	agent.refused("ACTION_GLOBAL_KEY", `{"lease_id": %q, "key": "any"}`, lease).says("key: ", "back")
	agent.refused("ACTION_CLICK", `{"lease_id": "none", "target": "a"}`).says("lease_id: ")
	agent.refused("ACTION_CLICK", `{"lease_id": %q, "target": "Nuclear"}`, lease).want("outcome", "failed")
	admin.refused("ACTION_SHELL", `{"lease_id": %q, "command": "true"}`, lease).says("--mcp-dangerous")
	admin.refused("ACTION_CLICK", `{"lease_id": %q, "target": "Battery"}`, lease).says("agent has leased")
	checkRiskGateByHand(t, f, agent, phone, lease)

	agent.call("release_lease", `{"lease_id": %q}`, lease).want("state", "ended")
	own, inputs := admin.activeLease(), len(phone.Record())
	agent.refused("ACTION_GLOBAL_KEY", `{"lease_id": %q, "key": "home"}`, lease).says("lease_id: ")
	admin.refused("ACTION_WORKSPACE", `{"lease_id": %q, "action": "delete", "name": "a"}`, own).says("--mcp-dangerous")
	admin.refused("ACTION_WORKSPACE", `{"lease_id": %q, "action": "write", "name": "a", "id": []}`, own).says("id: ")
	if got := phone.Record()[inputs:]; len(got) > 0 {
		t.Errorf("refused calls reached the phone: %+v", got)
	}

	f.fleetd.kill()
	f.args = append(f.args, "--mcp-dangerous")
	f.restart()
	admin = f.httpAgent(f.token())
	agent.refused("run_flow", `{"flow": {"start_node_id": "a", "nodes": {"a": {"type": "ACTION_SHELL", "params": {"command": "true"}}}}}`).says("role admin")
	if !slices.Contains(admin.tools(), "ACTION_SHELL") {
		t.Error("ACTION_SHELL is still hidden")
	}
	eventually(t, "the lease to work after the restart", func() bool {
		_, answer := admin.try("ACTION_SHELL", `{"lease_id": %q, "command": "echo ${word}", "variables": {"word": "a; b"}}`, own)
		return strings.Contains(answer.text, `"shell_output":"a; b\n"`)
	})
}

func (a mcpAgent) activeLease() string {
	a.t.Helper()
	id := a.call("lease_device", `{"selector": {"platform": "android"}}`).at("lease_id")
	eventually(a.t, "the lease", func() bool {
		return a.call("get_lease", `{"lease_id": %q, "wait_seconds": 20}`, id).at("state") == "active"
	})
	return id
}

func checkRiskGateByHand(t *testing.T, f *fleet, agent mcpAgent, phone *sim.Phone, lease string) {
	if err := phone.SetScreen([]byte(tillScreen)); err != nil {
		t.Fatal(err)
	}
	agent.refused("ACTION_CLICK", `{"lease_id": %q, "target": "540,2100"}`, lease).want("outcome", "needs_approval")
	agent.refused("ACTION_CLICK", `{"lease_id": %q, "target": "Pay", "approve": true}`, lease).says("role approver")
	withheld := agent.refused("ACTION_CLICK", `{"lease_id": %q, "target": "Pay"}`, lease).want("outcome", "needs_approval", "question.operation", "money")
	agent.refused("answer_task", `{"task_id": %q, "question_id": %q, "answer": "allow"}`, lease, withheld.at("question.id")).says("role approver")
	wantTaps(t, phone, onStagedScreen, 0)
	f.ctl("approve", withheld.at("question.id")).wantExit(0)
	for range 2 {
		agent.call("ACTION_CLICK", `{"lease_id": %q, "target": "Pay", "idempotency_key": %q}`, lease, withheld.at("idempotency_key"))
	}
	wantTaps(t, phone, onStagedScreen, 1)
}
