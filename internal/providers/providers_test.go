package providers

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/standin"
)

type vars map[string]string

func (v vars) get(name string) string { return v[name] }

func jevVars(server *standin.Server) vars {
	return vars{"TYPESAFE_BASE_URL": server.URL, "TYPESAFE_API_KEY": server.Key}
}

func chatVars(server *standin.Server) vars {
	return vars{"LLM_BASE_URL": server.URL, "LLM_API_KEY": server.Key, "LLM_MODEL": server.Model}
}

func merged(all ...vars) vars {
	env := vars{}
	for _, each := range all {
		maps.Copy(env, each)
	}
	return env
}

func build(t *testing.T, all ...vars) Set {
	t.Helper()
	set, err := FromEnv(merged(all...).get, 0)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func reason(err error) string {
	if failed, ok := errors.AsType[*adapters.ProviderError](err); ok {
		return failed.Reason
	}
	return ""
}

var battery = adapters.Question{Goal: "View the battery", Candidates: []adapters.Candidate{
	{ID: "network", Verb: "tap", Label: "Network"}, {ID: "battery", Verb: "tap", Label: "Battery"},
}}

func TestTheEnvironmentDecidesWhatIsThereAndTheDefault(t *testing.T) {
	jev, chat := standin.Jev(t), standin.OpenAI(t)
	for _, c := range []struct {
		env            vars
		names, initial string
	}{
		{vars{}, "local", "local"},
		{vars{"TYPESAFE_API_KEY": " ", "LLM_MODEL": "some", "OPENAI_API_KEY": "other"}, "local", "local"},
		{jevVars(jev), "jev local", "jev"},
		{chatVars(chat), "local openai", "openai"},
		{merged(jevVars(jev), chatVars(chat)), "jev local openai", "jev"},
		{vars{"TYPESAFE_BASE_URL": jev.URL, "LLM_BASE_URL": chat.URL, "LLM_MODEL": chat.Model}, "jev local openai", "local"},
	} {
		set := build(t, c.env)
		if names := strings.Join(slices.Sorted(maps.Keys(set.Deciders)), " "); names != c.names || set.Default != c.initial {
			t.Errorf("%v gives %s with default %s, want %s with %s", c.env, names, set.Default, c.names, c.initial)
		}
	}
	if len(jev.Requests())+len(chat.Requests()) > 0 {
		t.Error("building the providers contacted a server")
	}
}

func TestMissingSaysWhatToSet(t *testing.T) {
	set := build(t)
	if err := set.Missing("local"); err != nil {
		t.Error(err)
	}
	for name, want := range map[string]string{"jev": "TYPESAFE_API_KEY", "openai": "LLM_BASE_URL", "gpt\n": "local, jev or openai"} {
		if err := set.Missing(name); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("Missing(%q) = %v, want one line with %s", name, err, want)
		}
	}
}

func TestTheKeyFileWins(t *testing.T) {
	server := standin.Jev(t)
	set := build(t, jevVars(server), vars{"TYPESAFE_API_KEY": "stale", "TYPESAFE_API_KEY_FILE": file(t, "\uFEFF "+server.Key+"\r\n")})
	if err := set.Deciders["jev"].(adapters.KeyChecker).CheckKey(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestBadSettingsAreRefusedWithoutQuotingThem(t *testing.T) {
	good := merged(jevVars(standin.Jev(t)), chatVars(standin.OpenAI(t)))
	for _, c := range [][3]string{
		{"TYPESAFE_API_KEY_FILE", filepath.Join(t.TempDir(), "hush"), "TYPESAFE_API_KEY_FILE"},
		{"TYPESAFE_API_KEY_FILE", t.TempDir(), "TYPESAFE_API_KEY_FILE"},
		{"TYPESAFE_API_KEY_FILE", file(t, "\uFEFF\n"), "empty"},
		{"TYPESAFE_API_KEY_FILE", file(t, strings.Repeat("hush", 3000)), "too large"},
		{"TYPESAFE_API_KEY_FILE", file(t, "hush\nhush"), "one word"},
		{"TYPESAFE_BASE_URL", "hush", "base URL"},
		{"TYPESAFE_BASE_URL", "http://me:hush@127.0.0.1", "no user"},
		{"TYPESAFE_MAX_OPTIONS", "hush", "TYPESAFE_MAX_OPTIONS"},
		{"TYPESAFE_MAX_OPTIONS", "1", "2 to 255"},
		{"TYPESAFE_MAX_OPTIONS", "256", "2 to 255"},
		{"TYPESAFE_PROXY", "ftp://me:hush@127.0.0.1", "proxy"},
		{"TYPESAFE_TIMEOUT", "10", "TYPESAFE_TIMEOUT"},
		{"LLM_BASE_URL", "", "LLM_BASE_URL"},
		{"LLM_BASE_URL", "http://127.0.0.1/v1?key=hush", "query"},
		{"LLM_MODEL", "", "LLM_MODEL"},
		{"LLM_API_KEY_FILE", file(t, ""), "LLM_API_KEY_FILE"},
		{"LLM_PROXY", "hush", "proxy"},
		{"LLM_TIMEOUT", "-1s", "LLM_TIMEOUT"},
		{"LLM_RESPONSE_FORMAT", "xml", "response format"},
		{"LLM_MAX_TOKENS", "0", "LLM_MAX_TOKENS"},
		{"LLM_MAX_TOKENS_FIELD", "cap", "max_completion_tokens"},
		{"LLM_EXTRA_BODY", `["hush"]`, "JSON object"},
		{"LLM_EXTRA_BODY", `{"messages":"hush"}`, "messages"},
		{"LLM_EXTRA_BODY", `{"messages.0.content":"hush"}`, "may not set"},
	} {
		_, err := FromEnv(merged(good, vars{c[0]: c[1]}).get, 0)
		if err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s=%s gives %v, want an error with %q", c[0], c[1], err, c[2])
		}
	}
	if _, err := FromEnv(good.get, -1); err == nil {
		t.Error("a negative rate limit was accepted")
	}
}

func TestJevChoosesAndPlansThroughOpenAI(t *testing.T) {
	jev, chat := standin.Jev(t), standin.OpenAI(t)
	if _, plans := build(t, jevVars(jev)).Deciders["jev"].(adapters.Planner); plans {
		t.Error("jev alone claims to plan")
	}
	decider := build(t, jevVars(jev), chatVars(chat)).Deciders["jev"]
	if choice, err := decider.Decide(t.Context(), battery); err != nil || choice.ID != "battery" {
		t.Errorf("Decide = %+v, %v", choice, err)
	}
	if plan, err := decider.(adapters.Planner).Plan(t.Context(), adapters.PlanRequest{Goal: battery.Goal}); err != nil || len(plan.Steps) != 1 {
		t.Errorf("Plan = %+v, %v", plan, err)
	}
	if len(jev.Asked()) != 1 || len(chat.Asked()) != 1 {
		t.Errorf("jev was asked %d times and openai %d, want once each", len(jev.Asked()), len(chat.Asked()))
	}
}

func TestProvidersShareOneRateLimit(t *testing.T) {
	jev, chat := standin.Jev(t), standin.OpenAI(t)
	set, err := FromEnv(merged(jevVars(jev), chatVars(chat)).get, 1)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := set.Deciders["jev"].Decide(t.Context(), battery); err != nil {
		t.Fatal(err)
	}
	// The next turn is a minute away, so the limiter refuses without waiting.
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	if _, err := set.Deciders["openai"].Decide(ctx, battery); reason(err) != "RATE_LIMITED" || len(chat.Requests()) > 0 {
		t.Errorf("Decide = %v after %d requests, want RATE_LIMITED after none", err, len(chat.Requests()))
	}
}

func TestKeyChecksAreRemembered(t *testing.T) {
	server := standin.Jev(t)
	cache := build(t, jevVars(server)).Deciders["jev"].(checked).KeyChecker.(*keyCache)
	now := time.Now()
	cache.now = func() time.Time { return now }
	check := func(after time.Duration, want string, requests int) {
		t.Helper()
		now = now.Add(after)
		var tasks sync.WaitGroup
		for range 8 {
			tasks.Go(func() {
				if err := cache.CheckKey(t.Context()); reason(err) != want || err != nil && !strings.Contains(err.Error(), "TYPESAFE_API_KEY") {
					t.Errorf("CheckKey = %v, want reason %q", err, want)
				}
			})
		}
		tasks.Wait()
		if got := len(server.Requests()); got != requests {
			t.Errorf("%d requests so far, want %d", got, requests)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := cache.CheckKey(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("CheckKey = %v, want it cancelled", err)
	}
	check(0, "", 1)
	server.Fail(http.StatusUnauthorized, 1)
	check(rememberSuccess-time.Second, "", 1)
	check(time.Second, "KEY_REFUSED", 2)
	check(rememberFailure-time.Second, "KEY_REFUSED", 2)
	check(time.Second, "", 3)
}
