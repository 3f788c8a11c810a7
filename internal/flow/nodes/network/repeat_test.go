package network

import (
	"errors"
	"net/http"
	"testing"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/control"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestARequestThatTheNodesTimeoutCutOffIsRepeatedOnlyIfItAsks(t *testing.T) {
	for method, want := range map[string]int{"POST": 1, "GET": 2} {
		slow := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		bench := benchFor(t, slow)
		bench.Types = flow.NewCatalogue(Types, control.Types)
		run := bench.Flow(flowtest.Graph(`r ACTION_RETRY {"target": "order", "times": 2, "interval_ms": 0}`,
			"order "+send(`"url": "${s}/order", "node_timeout_ms": 500, "method": "`+method+`"`)+" -> r"))
		failure, halted := errors.AsType[*task.Failure](run.Halt)
		if len(slow.got) != want || halted != (method == "POST") || halted && failure.Category != task.OutcomeUnknown {
			t.Errorf("%s was sent %d times, and the run ended with %v", method, len(slow.got), run.Halt)
		}
		run.Want(`{"last_node": "r", "last_error_any": "it did not finish within 500ms; raise its node_timeout_ms"}`)
	}
}
