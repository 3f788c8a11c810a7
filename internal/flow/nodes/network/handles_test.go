package network

import (
	"fmt"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/control"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/data"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestOnlyTheInputsOwnHandleBecomesTheSecret(t *testing.T) {
	const set = `ACTION_SET_VARIABLE {"name": "text", "value": %q}`
	for _, c := range []struct {
		name, answer string
		nodes        []string
		revealed     bool
	}{
		{"built from the input", "123", []string{fmt.Sprintf(set, "${http_response} ${key}"), `ACTION_TEXT_OPERATION {"action": "trim", "input": "text", "output_var": "text"}`}, true},
		{"read back", secret, []string{fmt.Sprintf(set, "${http_response}")}, false},
		{"spelled by a server", task.SecretMask("key"), []string{fmt.Sprintf(set, "${key} ${http_response}")}, false},
		{"decoded", `"\u2039secret:key\u203a"`, []string{`ACTION_PARSE_JSON {"json": "http_response", "output_var": "text"}`}, false},
		{"in a plain input", "", []string{fmt.Sprintf(set, "${note}")}, false},
		{"in a failure", "", []string{`ACTION_ASSERT {"condition": "key == other"}`, fmt.Sprintf(set, "${last_error}")}, false},
		{"in an error", "", []string{`ACTION_PARSE_JSON {"json": "key"}`, fmt.Sprintf(set, "${parse_error}")}, false},
	} {
		source, sink := serve(t, saying(200, c.answer)), serve(t, saying(200, ""))
		bench := benchFor(t, source, sink)
		bench.Types, bench.Inputs["note"] = flow.NewCatalogue(Types, control.Types, data.Types), flow.String(task.SecretMask("key"))
		nodes := append([]string{send(`"url": "${s}"`)}, c.nodes...)
		run := bench.Nodes(append(nodes, send(`"url": "`+sink.URL+`", "method": "POST", "body": "${text}"`))...)
		body, warned := sink.only(t).body, len(run.Ledger.Warnings) > 0
		if strings.Contains(body, secret) != c.revealed || warned == c.revealed {
			t.Errorf("%s: the server got %q, with the warnings %q", c.name, body, run.Ledger.Warnings)
		}
	}
}

func TestEncodingAHandleIsWarnedOf(t *testing.T) {
	bench := flowtest.Pure(t, data.Types)
	bench.Inputs["key"] = flow.String(task.SecretMask("key"))
	if warnings := bench.Nodes(`ACTION_BASE64 {"action": "encode", "data": "qa:${key}"}`).Ledger.Warnings; len(warnings) != 1 {
		t.Errorf("the warnings are %q", warnings)
	}
}
