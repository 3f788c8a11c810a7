package flow_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
)

func wantFindings(t *testing.T, bundle flow.Bundle, want ...string) {
	t.Helper()
	findings := flow.Lint(bundle, types)
	if !slices.EqualFunc(findings, want, func(f flow.Finding, want string) bool { return strings.Contains(f.String(), want) }) {
		t.Errorf("%s\ngives %q\nwant %q", bundle.Source, findings, want)
	}
}

func TestLint(t *testing.T) {
	for _, c := range [][2][]string{
		{{`l ACTION_LOOP {"count": 2, "mode": " Count"} -> loop:t end:f`, "t ACTION_TRY_CATCH -> try:l catch:l", `f ACTION_FORK {"targets": "r"}`, `r ACTION_RETRY {"target": {"android": "j"}}`, "j ACTION_JOIN"}, nil},
		{{"a ACTION_JOIN -> b", "b ACTION_DELYA"}, {`f.json:2:7: error: node "b": unknown node type "ACTION_DELYA"; did you mean "ACTION_DELAY"?`}},
		{{"a delay"}, {`did you mean "ACTION_DELAY"`}},
		{{"first ACTION_JOIN -> frist"}, {`error: node "first": next names no node: "frist"; did you mean "first"?`}},
		{{`a ACTION_FORK {"targets": ["a", "zzzz"]}`}, {`error: node "a": params.targets names no node: "zzzz"`}},
		{{`a ACTION_LOOP {"body_node": "zzzz"}`}, {"params.body_node names no node"}},
		{{`a ACTION_RETRY {"target": "${k}"}`, "b ACTION_JOIN"}, nil},
		{{"a ACTION_JOIN -> ${k}"}, {"next is not interpolated"}},
		{{"a ACTION_JOIN", "b ACTION_JOIN"}, {`warning: node "b": it is unreachable`}},
		{{"a ACTION_JOIN", "a ACTION_JOIN"}, {"the node at line 1 has the same key"}},
		{{`a ACTION_FORK {"targets": []}`}, {"warning: node \"a\": the required parameter targets"}},
		{{`a ACTION_DELAY {"milis": 1, "on_error": "stpo", "node_timeout_ms": "5", "ms": "1s"}`}, {"not a number", `did you mean "millis"`, `did you mean "stop"`, "remove the quotes"}},
		{{`a ACTION_DELAY {}, "id": "b", "on_error": "stop", "nxet": "a", "x": 1`}, {"differs from its key", "move it into params", `did you mean "next"`}},
		{{`a CONDITION_SWITCH {"expression": "x"} -> a True:a false:zzzz`}, {"ignores next", `did you mean "true"`, "branches.false names no node"}},
		{{"a ACTION_JOIN -> true:a"}, {"takes no branches"}},
		{{"a MOVE"}, {"warning: node \"a\": MOVE is unavailable on harmonyos"}},
		{{`a ACTION_CALL_FLOW {"flow": "x.json"}`}, {`error: node "a": the called flow "x.json" is missing`}},
		{{`a ACTION_CALL_FLOW {"flow": "${x}.json"}`}, {"is not interpolated"}},
	} {
		wantFindings(t, flow.Bundle{Name: "f.json", Source: flowtest.Graph(c[0]...)}, c[1]...)
	}
}

func TestGatherFollowsCallsFromEachFilesFolder(t *testing.T) {
	calling := func(names ...string) string {
		for i, name := range names {
			names[i] = fmt.Sprintf(`ACTION_CALL_FLOW {"flow": %q}`, name)
		}
		return flowtest.Chain(names...)
	}
	files := map[string]string{"lib/a.json": calling("b.JSON", "../../up.json", "a.json", "stored"), "lib/b.JSON": "{\n broken", "../up.json": "\uFEFF" + flowtest.Chain("ACTION_JOIN")}
	read := func(name string) ([]byte, error) {
		if source, ok := files[name]; ok {
			return []byte(source), nil
		}
		if strings.HasPrefix(name, "stored") {
			return nil, flow.ErrLater
		}
		return nil, fs.ErrNotExist
	}
	bundle, err := flow.Gather("qa/main.json", []byte(calling(`lib\a.json`)), types, read)
	if got := slices.Sorted(maps.Keys(bundle.Called)); err != nil || !slices.Equal(got, slices.Sorted(maps.Keys(files))) {
		t.Fatalf("gathered %q, %v", got, err)
	}
	wantFindings(t, bundle, `qa/lib/a.json:4:47: warning: node "n4": the called flow "stored" was not checked`, "qa/lib/b.JSON:2:2: error: broken JSON")

	var many []string
	for i := range flow.MaxCalledFlows + 1 {
		many = append(many, fmt.Sprint("stored", i))
	}
	for want, source := range map[string]string{`node "n1": cannot call "x.json": file does not exist`: calling("x.json"), "calling file's folder": calling("/x.json"), "may call 100": calling(many...)} {
		if _, err := flow.Gather("main.json", []byte(source), types, read); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDangerousNodesAreFoundInCalledFlows(t *testing.T) {
	program, err := flow.Bundle{Source: flowtest.Chain("ACTION_JOIN"), Called: map[string]string{"x": flowtest.Chain("ACTION_JOIN", "MOVE")}}.Program()
	if err != nil {
		t.Fatal(err)
	}
	if found := program.Dangerous(types); len(found) != 1 || found[0].Key != "n2" {
		t.Errorf("found %v", found)
	}
}

func BenchmarkLintOfMistakes(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		nodes := make([]string, count)
		for i := range nodes {
			nodes[i] = fmt.Sprintf(`node%d ACTION_DELAY {"milis": 1} -> gone%d`, i, i)
		}
		bundle := flow.Bundle{Source: strings.ReplaceAll(flowtest.Graph(nodes...), "\n", "")}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				flow.Lint(bundle, types)
			}
		})
	}
}

func TestAPlaceholderThatIsNotInterpolatedIsWarnedOf(t *testing.T) {
	findings := flow.Lint(flow.Bundle{Source: flowtest.Chain(`ACTION_ASSERT {"condition": "${status} != failed"}`, `ACTION_LOG {"message": "${status}"}`)}, types)
	if len(findings) != 1 || findings[0].Severity != flow.SeverityWarning || !strings.Contains(findings[0].Message, "${status} stays") {
		t.Errorf("got %v", findings)
	}
}
