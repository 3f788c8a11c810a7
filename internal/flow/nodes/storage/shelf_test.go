package storage

import (
	"regexp"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/notes"
)

func workspace(params string) string { return "ACTION_WORKSPACE {" + params + "}" }

func TestNotesOutliveRuns(t *testing.T) {
	p := newPhone(t, adapters.Android)
	p.put("shot.png", "\x89PNG", 0)
	p.Nodes(
		workspace(`"name": "../日志", "content": "One", "tags": "qa, night"`),
		workspace(`"action": "append", "name": "../日志", "content": "Two"`),
		workspace(`"name": "shot", "image_path": "${d}/shot.png"`),
		workspace(`"name": "../日志", "content": "{}", "kind": "json", "overwrite": false`),
	).Want(`{"workspace_name": "../日志 (2)", "workspace_error": null}`)

	run := p.Nodes(workspace(`"action": "search", "query": "etw", "require": "workspace_success"`)).Want(`{"workspace_content": "OneTwo", "workspace_kind": "text"}`)
	if run.Verdict(false).Verified {
		t.Error("a note verified the run")
	}
	p.Inputs["id"] = run.Variables["workspace_id"]
	p.Nodes(workspace(`"action": "read", "name": "shot"`)).Want(`{"workspace_content": "iVBORw==", "workspace_kind": "image"}`)
	for filter, want := range map[string]string{`"limit": 2`: "../日志 (2)|shot", `"tag": "Night"`: "../日志", `"kind": "png"`: "shot"} {
		var names []string
		for _, match := range regexp.MustCompile(`"name":"(.*?)"`).FindAllStringSubmatch(p.Nodes(workspace(`"action": "list", ` + filter)).Variables["workspace_list"].Str, -1) {
			names = append(names, match[1])
		}
		if got := strings.Join(names, "|"); got != want {
			t.Errorf("%s lists %s, want %s", filter, got, want)
		}
	}

	p.Inputs["big"] = flow.String(strings.Repeat("x", notes.MaxBytes))
	p.refuses(workspace(`"action": "append", "id": "${id}", "content": "${big}"`), "8 MiB")
	p.Nodes(workspace(`"action": "read", "id": "${id}", "name": "shot"`), workspace(`"action": "delete", "id": "${id}"`)).Want(`{"workspace_content": "OneTwo"}`)
	p.refuses(workspace(`"action": "read", "name": "../日志"`), "no such note")
	if left := must(p.Shelf.Names(t.Context(), "")); len(left) != 4 {
		t.Errorf("the shelf holds %q, want two notes", left)
	}
	must(0, p.Shelf.Put(t.Context(), "notes/index/"+notes.IDOf("shot"), []byte(`{"format": 2}`)))
	p.refuses(workspace(`"name": "shot"`), "newer format")
}

func TestOnlyDeletingANoteIsDangerous(t *testing.T) {
	for params, want := range map[string]bool{``: false, `"action": "read"`: false, `"action": " Delete"`: true, `"action": "${a}"`: true, `"action": {"android": "delete"}`: true} {
		if node := must(flow.Parse([]byte(flowtest.Chain(workspace(params))))).Nodes["n1"]; workspaceType.Dangerous(node) != want {
			t.Errorf("%s: want %v", params, want)
		}
	}
}

func TestEachPhoneHasItsOwnClipboard(t *testing.T) {
	bench := flowtest.Pure(t, Types)
	bench.PhoneID = "a"
	bench.Nodes(`ACTION_CLIPBOARD {"action": "set", "text": "复制"}`)
	bench.Nodes(`ACTION_CLIPBOARD {"action": "get"}`).Want(`{"clipboard_content": "复制", "clipboard_success": true}`)
	bench.PhoneID = "b"
	bench.Nodes(`ACTION_CLIPBOARD {"action": "get"}`).Want(`{"clipboard_content": ""}`)
}
