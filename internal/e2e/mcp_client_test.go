package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// An mcpAgent is a client on the Go SDK, which speaks a later version of the protocol than the TypeScript one.
type mcpAgent struct {
	t       testing.TB
	session *sdk.ClientSession
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func (f *fleet) agentOn(transport sdk.Transport) mcpAgent {
	f.t.Helper()
	session := must(sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(f.t.Context(), transport, nil))(f.t)
	f.t.Cleanup(func() { _ = session.Close() })
	return mcpAgent{f.t, session}
}

func (f *fleet) httpAgent(token string) mcpAgent {
	f.t.Helper()
	return f.agentOn(&sdk.StreamableClientTransport{Endpoint: f.at.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}})
}

func (f *fleet) stdioAgent() mcpAgent {
	f.t.Helper()
	command := exec.Command(filepath.Join(binDir, "fleetctl"), "mcp")
	command.Env = f.env
	return f.agentOn(&sdk.CommandTransport{Command: command})
}

func (a mcpAgent) tools() (names []string) {
	a.t.Helper()
	for _, tool := range must(a.session.ListTools(a.t.Context(), nil))(a.t).Tools {
		names = append(names, tool.Name)
	}
	return names
}

// try takes its arguments as a format for JSON, and returns the result's text too.
func (a mcpAgent) try(name, format string, args ...any) (*sdk.CallToolResult, toolText) {
	a.t.Helper()
	result := must(a.session.CallTool(a.t.Context(), &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(fmt.Sprintf(format, args...))}))(a.t)
	return result, toolText{a.t, result.Content[0].(*sdk.TextContent).Text}
}

func (a mcpAgent) call(name, format string, args ...any) toolText {
	a.t.Helper()
	result, text := a.try(name, format, args...)
	if result.IsError {
		a.t.Fatalf("%s: %s", name, text.text)
	}
	return text
}

func (a mcpAgent) refused(name, format string, args ...any) toolText {
	a.t.Helper()
	result, text := a.try(name, format, args...)
	if !result.IsError {
		a.t.Fatalf("%s was not refused: %s", name, text.text)
	}
	return text
}

// settled returns a task once it asks or has ended.
func (a mcpAgent) settled(id string) (now toolText) {
	a.t.Helper()
	eventually(a.t, id+" to ask or end", func() bool {
		now = a.call("get_task", `{"task_id": %q, "wait_seconds": 20}`, id)
		return !slices.Contains([]string{"queued", "running", "recovering"}, now.at("status"))
	})
	return now
}

// A toolText is read by the names on the wire, and not through the server's types.
type toolText struct {
	t    testing.TB
	text string
}

// at returns the text or the JSON at a path such as items.0.id, which must exist.
func (r toolText) at(path string) string {
	r.t.Helper()
	value := json.RawMessage(r.text)
	for key := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if i, err := strconv.Atoi(key); err == nil && json.Unmarshal(value, &list) == nil && i < len(list) {
			value = list[i]
		} else if json.Unmarshal(value, &object) == nil && object[key] != nil {
			value = object[key]
		} else {
			r.t.Fatalf("no %s in %s", path, r.text)
		}
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // anything but a string stays as it is
	return text
}

// want takes paths and values in turn.
func (r toolText) want(pairs ...string) toolText {
	r.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := r.at(pair[0]); got != pair[1] {
			r.t.Errorf("%s is %s, want %s, in %s", pair[0], got, pair[1], r.text)
		}
	}
	return r
}

func (r toolText) has(prefix, keys string) {
	r.t.Helper()
	for key := range strings.FieldsSeq(keys) {
		r.at(prefix + key)
	}
}

func (r toolText) says(words ...string) {
	r.t.Helper()
	wantContains(r.t, r.text, words...)
}
