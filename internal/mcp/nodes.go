package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/describe"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// nodeArguments stand beside a node's own parameters.
type nodeArguments struct {
	LeaseID
	Variables map[string]string `json:"variables"`
	Key       string            `json:"idempotency_key"`
	Approve   bool              `json:"approve"`
}

// These are brief, since every node's schema repeats them.
var nodeArgumentSchemas = map[string]*describe.Schema{
	"lease_id":        {Type: describe.Types{"string"}},
	"variables":       {Type: describe.Types{"object"}, Others: &describe.Others{Schema: &describe.Schema{Type: describe.Types{"string"}}}, Description: "For ${name}."},
	"idempotency_key": {Type: describe.Types{"string"}, Description: "A repeat with it acts no second time."},
	"approve":         {Type: describe.Types{"boolean"}, Description: "Approve its risky action. Needs the approver role."},
}

func (f front) nodeTools() (tools []tool) {
	for _, kind := range slices.Concat(nodes.Lists()...) {
		if !service.RunsAlone(&kind) {
			continue
		}
		t := tool{name: kind.Name, description: descriptionOf(&kind), role: access.Submitter, schema: schemaOfNode(&kind), call: f.callNode(&kind)}
		if kind.Dangerous != nil && kind.Dangerous(&flow.Node{Type: kind.Name}) && !f.Dangerous {
			t.off = "it is a dangerous node, which an operator turns on by starting fleetd with --mcp-control and --mcp-dangerous"
		}
		tools = append(tools, t)
	}
	return tools
}

func schemaOfNode(kind *flow.Type) json.RawMessage {
	schema := describe.Parameters(kind)
	maps.Copy(schema.Properties, nodeArgumentSchemas)
	schema.Description, schema.Required = "", append(schema.Required, "lease_id")
	return must(json.Marshal(schema))
}

func descriptionOf(kind *flow.Type) string {
	var outputs []string
	for _, output := range describe.Entries([][]flow.Type{{*kind}})[0].Outputs {
		if output.Name == "" {
			output.Name = unnamedResult
		}
		outputs = append(outputs, output.Name)
	}
	if len(outputs) == 0 {
		return kind.Summary
	}
	return kind.Summary + " Returns " + strings.Join(outputs, ", ") + "."
}

// unnamedResult gets the result of a type that writes one only where output_var says.
const unnamedResult = "result"

type nodeResult struct {
	Outcome   wire.CommandOutcome        `json:"outcome"`
	Message   string                     `json:"message"`
	Key       string                     `json:"idempotency_key"`
	Variables map[string]json.RawMessage `json:"variables,omitempty"`
	Question  *questionView              `json:"question,omitempty"`
	Warnings  []string                   `json:"warnings,omitempty"`
	Failure   *task.Failure              `json:"failure,omitempty"`
}

func (f front) callNode(kind *flow.Type) func(context.Context, json.RawMessage) (*sdk.CallToolResult, error) {
	return func(ctx context.Context, arguments json.RawMessage) (*sdk.CallToolResult, error) {
		var in nodeArguments
		var params map[string]json.RawMessage
		if json.Unmarshal(arguments, &in) != nil || json.Unmarshal(arguments, &params) != nil {
			return nil, wire.Invalid("arguments: give a JSON object")
		}
		if err := checkKey(in.Key); err != nil {
			return nil, err
		}
		maps.DeleteFunc(params, func(name string, value json.RawMessage) bool {
			return nodeArgumentSchemas[name] != nil || string(value) == "null"
		})
		if kind.Result != (flow.Output{}) && kind.Result.Name == "" && params["output_var"] == nil {
			params["output_var"] = json.RawMessage(`"` + unnamedResult + `"`)
		}
		written, err := json.Marshal(params)
		if err != nil {
			return nil, err
		}
		done, err := f.Service.Control(ctx, in.ID, wire.Command{Type: kind.Name, Params: written, Variables: in.Variables, Key: in.Key, Approve: in.Approve})
		if err != nil {
			return nil, withKey(culprits{http.StatusNotFound: "lease_id", http.StatusConflict: "lease_id"}.name(err), done.Key)
		}
		view := nodeResult{done.Outcome, done.Message, done.Key, shortened(done.Variables), nil, done.Warnings, done.Failure}
		if done.Question != nil {
			view.Question = questionOf(*done.Question)
		}
		result, err := resultOf(view)
		result.IsError = done.Outcome != wire.CommandDone // so that no client takes a withheld tap for a made one
		return result, err
	}
}

// withKey tells how to repeat a command safely, when the fleet lost its answer.
func withKey(err error, key string) error {
	if refusal := refusalOf(err); refusal.Status >= http.StatusInternalServerError && key != "" {
		return wire.Unavailable("%s. The action may have been made; repeat the call only with the idempotency_key %q", refusal.Detail, key)
	}
	return err
}
