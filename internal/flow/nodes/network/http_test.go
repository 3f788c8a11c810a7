package network

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/task"
)

type received struct {
	*http.Request
	body string
}

// A server records what it gets.
type server struct {
	*httptest.Server
	got chan received
}

func serve(t *testing.T, handle http.HandlerFunc) server {
	s := server{got: make(chan received, 100)}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.got <- received{r, string(body)}
		handle(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func saying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status); _, _ = io.WriteString(w, body) }
}

func (s server) host() string { return s.Listener.Addr().String() }

func (s server) only(t *testing.T) received {
	t.Helper()
	if len(s.got) != 1 {
		t.Fatalf("the server got %d requests, want 1", len(s.got))
	}
	return <-s.got
}

const secret = `p@ss "w&rd`

// benchFor allows the servers, knows the first as ${s}, and has the secret ${key}.
func benchFor(t *testing.T, allowed ...server) *flowtest.Bench {
	bench, handle := flowtest.Pure(t, Types), task.SecretMask("key")
	for _, s := range allowed {
		bench.HTTPHosts = append(bench.HTTPHosts, s.host())
	}
	bench.Inputs["s"], bench.Inputs["key"] = flow.String(allowed[0].URL), flow.String(handle)
	bench.Reveal, bench.Mask = strings.NewReplacer(handle, secret).Replace, strings.NewReplacer(secret, handle).Replace
	return bench
}

func send(params string) string { return "ACTION_HTTP_REQUEST {" + params + "}" }

func refused(t *testing.T, run *flowtest.Run, reason string) {
	t.Helper()
	run.Want(`{"http_status_code": 0, "http_success": false, "http_response": ""}`)
	if got := run.Variables["http_error"].Str; !strings.Contains(got, reason) {
		t.Errorf("http_error is %q, want %q in it", got, reason)
	}
}

func TestRequestsAndResponses(t *testing.T) {
	s := serve(t, saying(http.StatusConflict, "冲突 body"))
	bench := benchFor(t, s)
	bench.Inputs["x"] = flow.String(`a";Admin:1", "Root": "1`)

	bench.Nodes(send(`"url": "${s}/a?q=中 b", "body": "unsent", "headers": "A: ${x};Accept:text/plain; q=1", "output_var": "o", "max_response_bytes": 6`)).
		Want(`{"o": "冲突", "http_response": "冲突", "http_status_code": 409, "http_success": false, "http_truncated": true, "http_error": null, "run_errors": null}`)
	if got := s.only(t); got.Method != http.MethodGet || got.body != "" || got.URL.Query().Get("q") != "中 b" ||
		got.Header.Get("A") != bench.Inputs["x"].Str || got.Header.Get("Admin") != "" || got.Header.Get("Accept") != "text/plain; q=1" {
		t.Errorf("got %s %s %v %q", got.Method, got.URL, got.Header, got.body)
	}

	bench.Inputs["n"] = flow.Int(7)
	bench.Nodes(send(`"url": "${s}", "method": "patch", "headers": "{\"A\": \"${x}\", \"B\": ${x}}", "body": "{\"n\": ${n}, \"x\": \"${x}\"}"`)).Want(`{"http_truncated": false}`)
	if got := s.only(t); got.Method != http.MethodPost || got.Header.Get("X-HTTP-Method-Override") != http.MethodPatch || got.Header.Get("Root") != "" ||
		got.Header.Get("B") != bench.Inputs["x"].Str || !strings.HasPrefix(got.Header.Get("Content-Type"), "application/json") ||
		got.body != fmt.Sprintf(`{"n": 7, "x": %q}`, bench.Inputs["x"].Str) {
		t.Errorf("got %s %v %q", got.Method, got.Header, got.body)
	}

	bench.Inputs["x"] = flow.String("a\r\nAdmin: 1")
	refused(t, bench.Nodes(send(`"url": "${s}", "method": "POST", "headers": "A:${x}", "output_var": "n"`)).Want(`{"n": 7}`), "invalid header")
	if len(s.got) > 0 {
		t.Error("a request with a broken header was sent")
	}
}

func TestOnlyListedHostsAreContacted(t *testing.T) {
	unlisted := serve(t, saying(http.StatusOK, "there"))
	listed := serve(t, http.RedirectHandler(unlisted.URL, http.StatusFound).ServeHTTP)
	bench := benchFor(t, listed)
	refused(t, bench.Nodes(send(`"url": "`+unlisted.URL+`"`)), "--http-allow "+unlisted.host())
	refused(t, bench.Nodes(send(`"url": "${s}", "method": "POST"`)), "--http-allow "+unlisted.host())
	refused(t, bench.Nodes(send(`"url": "ftp://`+listed.host()+`"`)), "no web address")
	bench.HTTPHosts = nil
	refused(t, bench.Nodes(send(`"url": "${s}"`)), "--http-allow")
	if listed.only(t); len(unlisted.got) > 0 {
		t.Error("the unlisted server was contacted")
	}
	run := benchFor(t, listed, unlisted).Nodes(send(`"url": "${s}", "require": "http_success"`)).Want(`{"http_response": "there", "http_success": true}`)
	if run.Verdict(false).Verified {
		t.Error("a server's answer verified the run")
	}
}

func TestHostPatterns(t *testing.T) {
	list := hosts{"API.example", "*.qa.example", "db.example:443", "[2001:db8::1]:81"}
	for address, want := range map[string]bool{
		"https://api.example.:8443/": true, "http://a.b.qa.example": true, "https://db.example": true, "http://[2001:db8::1]:81": true,
		"http://qa.example": false, "http://aqa.example": false, "http://db.example": false, "http://api.example.other.example": false,
		"http://api.example@other.example": false, "http://[2001:db8::2%25.qa.example]": false, "//api.example": false,
	} {
		if parsed, err := url.Parse(address); err != nil || (list.check(parsed) == nil) != want {
			t.Errorf("%s: %v, want allowed: %v", address, err, want)
		}
	}
}

func TestAnUnansweredChangeIsSentOnceAndEndsTheRun(t *testing.T) {
	for name, handle := range map[string]http.HandlerFunc{
		"hangs up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"silent":   func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, handle)
			bench := benchFor(t, s)
			run := bench.Flow(flowtest.Chain(send(`"url": "${s}", "method": "POST", "headers": "Idempotency-Key:1", "timeout": 1`)))
			if failure, ok := errors.AsType[*task.Failure](run.Halt); !ok || failure.Category != task.OutcomeUnknown {
				t.Errorf("the run ended with %v", run.Halt)
			}
			s.only(t)
			refused(t, bench.Nodes(send(`"url": "${s}", "timeout": 1`)), "")
		})
	}
}

func TestAChangeThatNeverLeftIsOnlyReported(t *testing.T) {
	s := serve(t, saying(http.StatusOK, ""))
	refused(t, benchFor(t, s).Nodes(send(`"url": "https://`+s.host()+`", "method": "DELETE"`)), "HTTP")
}

func TestSecretsReachTheirHostAndNothingElse(t *testing.T) {
	other := serve(t, saying(http.StatusOK, ""))
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		case "/along":
			http.Redirect(w, r, other.URL+"?"+r.URL.RawQuery, http.StatusFound)
		default:
			_, _ = io.WriteString(w, r.Header.Get("X-Key")+" "+url.QueryEscape(r.URL.Query().Get("k")))
		}
	})
	bench := benchFor(t, first, other)
	run := bench.Nodes(send(`"url": "${s}/echo?k=${key}", "method": "PUT", "headers": "X-Key:${key}", "body": "[\"${key}\"]"`)).Want(`{"http_response": "‹secret:key› ‹secret:key›"}`)
	if got := first.only(t); got.URL.Query().Get("k") != secret || got.Header.Get("X-Key") != secret || got.body != fmt.Sprintf("[%q]", secret) {
		t.Errorf("got %s %v %q", got.URL, got.Header, got.body)
	}
	if want := "PUT " + first.URL + "/echo"; run.Log[0] != want {
		t.Errorf("the log has %q, want %q", run.Log, want)
	}
	bench.Nodes(send(`"url": "${s}", "headers": "X-Key:${key}", "max_response_bytes": 4`)).Want(`{"http_response": "‹s"}`)

	refused(t, bench.Nodes(send(`"url": "${s}/away", "method": "POST", "body": "${key}"`)), "would hand it a secret")
	refused(t, bench.Nodes(send(`"url": "${s}/along?k=${key}"`)), "would hand it a secret")
	bench.Nodes(send(`"url": "${s}/away?k=${key}", "headers": "X-Key:a ${key};X-Plain:1"`)).Want(`{"http_success": true}`)
	if got := other.only(t); got.Header.Get("X-Plain") != "1" || got.Header.Get("X-Key") != "" || got.Referer() != "" {
		t.Errorf("the other host got %v", got.Header)
	}
}
