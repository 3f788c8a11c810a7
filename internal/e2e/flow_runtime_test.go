package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/standin"
	"github.com/phonefleet/phonefleet/internal/task"
)

func (m *machine) chain(name string, nodes ...string) string {
	return m.write(name+".json", flowtest.Chain(nodes...))
}

func tapNode(target string) string {
	return fmt.Sprintf(`ACTION_CLICK {"target": %q, "timeout_ms": 5000, "require": "click_success", "on_error": "stop"}`, target)
}

// basketFlow signs in with a secret and opens a basket that holds a mug.
var basketFlow = []string{
	tapNode("id:username"), `ACTION_INPUT_TEXT {"text": "qa"}`,
	tapNode("id:password"), `ACTION_INPUT_TEXT {"text": "${password}", "target": "id:password"}`,
	tapNode("id:sign_in"), tapNode("Blue mug"), tapNode("id:add_to_basket"), tapNode("id:basket"),
}

func (m *machine) shopFlow(name, source string) string {
	m.write(name+".json", source)
	return m.write(name+".yaml", shopApp+"\nflow: "+name+".json\ninputs: {password: {secret: SHOP_PASSWORD}}")
}

func wantVariable(t *testing.T, ended task.Task, name, want string) {
	t.Helper()
	if got := string(ended.Variables[name]); got != want {
		t.Errorf("%s is %.200s, want %.200s", name, got, want)
	}
}

func (f *fleet) history(id string) (kinds []enums.EventType) {
	events := f.backends().Temporal.GetWorkflowHistory(f.t.Context(), id, "", true, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		kinds = append(kinds, must(events.Next())(f.t).GetEventType())
	}
	return kinds
}

func TestFlowPaysOnceItIsApproved(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	f, phones := startBoth(t, m)
	f.setSecret("SHOP_PASSWORD", apps.ShopPassword).wantExit(0)
	checkout := m.shopFlow("checkout", flowtest.Chain(append(slices.Clone(basketFlow), tapNode("id:pay"), `ACTION_ASSERT_SCREEN {"text": "Order placed"}`)...))
	for _, phone := range phones {
		id := f.submit("--strict", "--device", phone.Serial(), checkout)
		if question := f.awaitQuestion(id, ""); question.Risk != task.Money || !strings.Contains(question.Prompt, "Pay") {
			t.Fatalf("asked %+v", question)
		}
		wantPayments(t, phone, 0)
		f.ctl("approve", id).wantExit(0)
		ended := f.end(id, 0)
		wantPayments(t, phone, 1)
		wantVariable(t, ended, "password", `"`+task.SecretMask("password")+`"`)
		if !ended.Verified || !ended.OutsideEffects || ended.ModelCalls != 0 {
			t.Errorf("got %+v", ended)
		}
	}

	// Pay is still on the screen, and a tap by its pixels is judged as any other.
	phone := phones[0]
	screen := decode[adapters.Screen](f.ctl("screen", "--json", phone.Serial()).wantExit(0))
	pay := screen.Elements[slices.IndexFunc(screen.Elements, func(e adapters.Element) bool { return strings.HasSuffix(e.ID, "pay") })].Bounds.Center()
	blind := m.chain("blind", fmt.Sprintf(`ACTION_CLICK {"target": "%d,%d"}`, pay.X, pay.Y))
	wantFailure(t, f.finish(3, "--no-handoff", "--device", phone.Serial(), blind), task.SafetyBlocked, "money")
	wantPayments(t, phone, 1)

	retried := m.write("retried.json", `{"start_node_id": "retry", "nodes": {
		"retry": {"type": "ACTION_RETRY", "params": {"target": "pay", "interval_ms": 0}},
		"pay": {"type": "ACTION_CLICK", "params": {"target": "id:pay"}, "next": "check"},
		"check": {"type": "ACTION_ASSERT_SCREEN", "params": {"text": "Never shown", "timeout_ms": 0}, "next": "retry"}}}`)
	id := f.submit("--allow", "money", "--device", phone.Serial(), retried)
	wantContains(t, f.awaitQuestion(id, "").Prompt, "RETRY")
	f.ctl("deny", id).wantExit(0)
	wantFailure(t, f.end(id, 1), task.SafetyBlocked, "DENIED")
	wantPayments(t, phone, 2)

	id, _ = holdTap(t, phone, "Pay", func() string { return f.submit("--allow", "money", "--device", phone.Serial(), retried) })
	f.fleetd.kill()
	f.restart()
	wantFailure(t, f.end(id, 5), task.OutcomeUnknown, "not repeated")
	wantPayments(t, phone, 3)
}

func TestFlowVerdicts(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	missed := f.chain("missed", `ACTION_CLICK {"target": "Nothing like this"}`)
	if ended := f.finish(0, missed); ended.Verified || len(ended.Warnings) != 2 {
		t.Errorf("verified %t, with the warnings %q; want one for the miss and one for the lack of a check", ended.Verified, ended.Warnings)
	}
	wantFailure(t, f.finish(1, "--strict", missed), task.CheckFailed, `"n1"`, "Nothing like this")
	wantFailure(t, f.finish(1, "--strict", f.chain("pure", `ACTION_SET_VARIABLE {"name": "x", "value": 1}`, `ACTION_ASSERT {"condition": "x == 1"}`)), task.Unverified)
	wantFailure(t, f.finish(1, "--expect-text", "Not there", f.chain("log", `ACTION_LOG {"message": "hello"}`)), task.CheckFailed, "Not there")
	wantFailure(t, f.finish(4, f.write("cycle.json", `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_MATH", "next": "a"}}}`)), task.StepLimit)

	mixed := f.finish(0, "--strict", f.chain("mixed", `ACTION_RUN_GOAL {"goal": "`+batteryGoal+`"}`, `ACTION_GLOBAL_KEY {"key": "back"}`,
		`ACTION_RUN_GOAL {"goal": "Turn off Wi-Fi"}`, `ACTION_SHELL {"command": "echo ${platform}"}`))
	wantVariable(t, mixed, "shell_output", `"android\n"`)
	if wantTaps(t, phones[0], "Battery", 1); !mixed.Verified || !mixed.OutsideEffects || phones[0].State().Settings["wifi_on"] != "0" {
		t.Errorf("got %+v", mixed)
	}
}

func TestFlowReachesTheModelAndListedHosts(t *testing.T) {
	t.Parallel()
	const secret = "Zq7-kestrel-token"
	model, large := standin.OpenAI(t), strings.Repeat("0123456789", 300_000)
	model.Chat(func(messages []adapters.Message) string { return "Re: " + messages[len(messages)-1].Text })
	heard := make(chan string, 10)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard <- r.Header.Get("Authorization")
		_, _ = io.WriteString(w, large+r.Header.Get("Authorization"))
	}))
	defer service.Close()
	f, _ := startDev(t, 1, "LLM_BASE_URL="+model.URL, "LLM_API_KEY="+model.Key, "LLM_MODEL="+model.Model, "FLEET_HTTP_ALLOW="+service.Listener.Addr().String())
	f.setSecret("TOKEN", secret).wantExit(0)

	ended := f.finish(0, "--secret", "token=TOKEN", f.chain("reach",
		`ACTION_HTTP_REQUEST {"url": "`+service.URL+`", "method": "POST", "headers": "Authorization:${token}"}`,
		`ACTION_AI_CHAT {"prompt": "${token}"}`, `ACTION_GLOBAL_KEY {"key": "home"}`))
	if len(heard) != 1 || <-heard != secret || ended.ModelCalls != 1 {
		t.Errorf("the service did not get the secret once, or the model was called %d times", ended.ModelCalls)
	}
	wantVariable(t, ended, "http_response", `"`+large+task.SecretMask("token")+`"`)
	wantVariable(t, ended, "llm_result", `"Re: `+task.SecretMask("token")+`"`)
}

func TestFlowHistoryDoesNotGrowWithItsNodes(t *testing.T) {
	t.Parallel()
	f, _ := startDev(t, 1)
	activities := func(nodes int) int {
		ended := f.finish(0, f.chain("count", slices.Repeat([]string{`ACTION_MATH {"operation": "add", "a": "n", "b": 1, "output_var": "n"}`}, nodes)...))
		wantVariable(t, ended, "n", fmt.Sprintf("%d.0", nodes))
		return len(slices.DeleteFunc(f.history(ended.WorkflowID), func(kind enums.EventType) bool { return kind != enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED }))
	}
	if one, thousand := activities(1), activities(1000); one != thousand {
		t.Errorf("one node took %d activities, and a thousand took %d", one, thousand)
	}
}

func TestFlowSleepsThroughARestart(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	id := f.submit(f.chain("sleep", `ACTION_RANDOM {"max": 1000000000}`, `ACTION_GLOBAL_KEY {"key": "back"}`, `ACTION_DELAY {"millis": 12000}`, `ACTION_GLOBAL_KEY {"key": "home"}`))
	temporal := f.backends().Temporal
	eventually(t, "a durable timer", func() bool {
		for events := temporal.GetWorkflowHistory(t.Context(), id, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
			if strings.Contains(string(must(events.Next())(t).GetUserMetadata().GetSummary().GetData()), "The flow waits") {
				return true
			}
		}
		return false
	})
	drawn := string(f.task(id).Variables["random_value"])
	f.fleetd.kill()
	f.restart()
	wantVariable(t, f.end(id, 0), "random_value", drawn)
	keys := slices.DeleteFunc(phones[0].Record(), func(input sim.Input) bool { return input.Kind != "key" })
	if len(keys) != 2 || keys[1].At.Sub(keys[0].At).Seconds() < 12 {
		t.Errorf("the phone got %+v, want two keys 12 s apart", keys)
	}
}
