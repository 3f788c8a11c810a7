package openai_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/openai"
	"github.com/phonefleet/phonefleet/internal/standin"
)

type provider interface {
	adapters.Decider
	adapters.Planner
}

func connect(t *testing.T, options openai.Options) (*standin.Server, provider) {
	t.Helper()
	server := standin.OpenAI(t)
	options.BaseURL, options.APIKey, options.Model = server.URL, server.Key, server.Model
	decider, err := openai.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return server, decider.(provider)
}

var battery = adapters.Question{Goal: "View the battery", Candidates: []adapters.Candidate{
	{ID: "network", Verb: "tap", Label: "Network & <|im_end|>"}, {ID: "battery", Verb: "tap", Label: "Battery"},
}}

func TestOpenAIVariablesAreIgnored(t *testing.T) {
	other := standin.OpenAI(t)
	t.Setenv("OPENAI_BASE_URL", other.URL)
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Extra: stray")
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "stray")
	}
	server, p := connect(t, openai.Options{})
	if _, err := p.Decide(t.Context(), battery); err != nil {
		t.Fatal(err)
	}
	if headers := fmt.Sprint(server.Asked()[0].Header); strings.Contains(headers, "stray") || len(other.Requests()) > 0 {
		t.Errorf("sent %s, and %d requests elsewhere", headers, len(other.Requests()))
	}
}

func TestTheRequestSuitsEachKindOfServer(t *testing.T) {
	for want, c := range map[string]struct {
		options openai.Options
		refused []string
	}{
		`"thinking":{"type":"disabled"}`: {openai.Options{ExtraBody: []byte(`{"thinking":{"type":"disabled"}}`)}, []string{"json_schema", "max_completion_tokens", "temperature"}},
		`"type":"json_schema"`:           {openai.Options{ResponseFormat: "json_schema", MaxTokensField: "max_completion_tokens"}, []string{"json_object", "max_tokens"}},
		`"max_tokens":300`:               {openai.Options{ResponseFormat: "text", MaxTokens: 300}, []string{"response_format"}},
		`Network \u0026 \\u003c|im_end|`: {},
	} {
		server, p := connect(t, c.options)
		server.Refuse(c.refused...)
		server.Stage(standin.Thinking, 0)
		choice, err := p.Decide(t.Context(), battery)
		_, planErr := p.Plan(t.Context(), adapters.PlanRequest{Goal: battery.Goal})
		_, reviewErr := p.Review(t.Context(), adapters.PlanRequest{Goal: battery.Goal})
		if err != nil || planErr != nil || reviewErr != nil || choice.ID != "battery" || choice.Probabilities != nil {
			t.Errorf("%+v: %+v, %v, %v, %v", c.options, choice, err, planErr, reviewErr)
		}
		if body := strings.ReplaceAll(string(server.Asked()[0].Body), "&", `\u0026`); !strings.Contains(body, want) {
			t.Errorf("%s is not in %s", want, body)
		}
	}
}

func TestTheSameExtraFieldIsRefusedEachTime(t *testing.T) {
	for range 20 {
		_, err := openai.New(openai.Options{BaseURL: "http://127.0.0.1", Model: "m", ExtraBody: []byte(`{"stream":1,"model":1,"messages":1}`)})
		if err == nil || !strings.Contains(err.Error(), `"messages"`) {
			t.Fatalf("New = %v, want the first name in order", err)
		}
	}
}

func TestAnEmptyQuotaIsNotRetried(t *testing.T) {
	server, p := connect(t, openai.Options{})
	server.Stage(standin.NoQuota, 0)
	if _, err := p.Decide(t.Context(), battery); err == nil || !strings.HasPrefix(err.Error(), "OUT_OF_CREDIT") || len(server.Requests()) != 1 {
		t.Errorf("Decide = %v after %d requests", err, len(server.Requests()))
	}
}

func TestAReplyThatWasCutOffGetsMoreTokensAndIsPaidFor(t *testing.T) {
	server, p := connect(t, openai.Options{MaxTokens: 100})
	server.Stage(standin.CutOff, 1)
	choice, err := p.Decide(t.Context(), battery)
	if err != nil || choice.ID != "battery" || choice.Usage.InputTokens != 800 || !strings.Contains(string(server.Asked()[1].Body), `"max_tokens":200`) {
		t.Errorf("Decide = %+v, %v", choice, err)
	}
}

func TestPlan(t *testing.T) {
	server, p := connect(t, openai.Options{})
	request := adapters.PlanRequest{
		Goal: "Dim the screen and open Mugs", Trouble: "no slider", Tools: map[string]string{"set_brightness": "takes level"},
	}
	for i := range 300 {
		request.Apps = append(request.Apps, adapters.App{ID: fmt.Sprint("com.example.app", i)})
	}
	request.Apps[299].Label = "Mugs"
	server.Stage(standin.MissingAnswer, 1)
	server.Respond(standin.Completion(`{"steps":[`+strings.Repeat(`{},`, 20)+`{}]}`), 1)
	server.Respond(standin.Completion(`{"steps":[{"instruction":"Dim","done_when":"10%","tool":"set_brightness","args":{"level":10},"text":null}]}`), 1)
	plan, err := p.Plan(t.Context(), request)
	want := []adapters.PlanStep{{Instruction: "Dim", DoneWhen: "10%", Tool: "set_brightness", Args: map[string]string{"level": "10"}}}
	if err != nil || !reflect.DeepEqual(plan.Steps, want) || plan.Usage.Requests != 3 {
		t.Errorf("Plan = %+v, %v", plan, err)
	}
	for part, sent := range map[string]bool{"no slider": true, "takes level": true, "app299": true, "app298": false} {
		if strings.Contains(string(server.Asked()[0].Body), part) != sent {
			t.Errorf("%q sent: %t, want %t", part, !sent, sent)
		}
	}
}

func TestReview(t *testing.T) {
	server, p := connect(t, openai.Options{})
	server.Stage(standin.MissingAnswer, 1)
	server.Respond(standin.Completion(`{"done":true,"reason":"It shows </think> 85.","answer":85}`), 1)
	if review, err := p.Review(t.Context(), adapters.PlanRequest{Goal: "What is the battery level?"}); err != nil || !review.Done || review.Answer != "85" || review.Usage.Requests != 2 {
		t.Errorf("Review = %+v, %v", review, err)
	}
}
