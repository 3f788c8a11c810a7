package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/trace"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/telemetry"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type tool struct {
	name, description string
	role              access.Role
	schema            json.RawMessage
	// readOnly keeps its calls out of the audit trail and the traces.
	readOnly bool
	// off hides it, and says why a call is refused.
	off string
	// call gets arguments that fit the schema.
	call func(context.Context, json.RawMessage) (*sdk.CallToolResult, error)
}

// newTool takes the schema from the tags of In, and answers with Out as JSON.
func newTool[In, Out any](name string, role access.Role, description string, do func(context.Context, In) (Out, error)) tool {
	return tool{name: name, description: description, role: role, readOnly: role == access.Viewer, schema: schemaOf[In](),
		call: func(ctx context.Context, arguments json.RawMessage) (*sdk.CallToolResult, error) {
			in, err := decode[In](arguments)
			if err != nil {
				return nil, err
			}
			out, err := do(ctx, in)
			if err != nil {
				return nil, err
			}
			if ready, ok := any(out).(*sdk.CallToolResult); ok {
				return ready, nil
			}
			return resultOf(out)
		}}
}

// decode reads one argument at a time, so that it can name the one whose type refuses what its schema took.
func decode[In any](arguments json.RawMessage) (in In, _ error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &fields); err != nil {
		return in, invalid("arguments", err)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := fields[name]
		if number, err := strconv.ParseFloat(string(value), 64); err == nil { // 2.0 is an integer to the schema
			value = strconv.AppendFloat(nil, number, 'f', -1, 64)
		}
		if err := json.Unmarshal(fmt.Appendf(nil, `{%q: %s}`, name, []byte(value)), &in); err != nil {
			return in, invalid(name, err)
		}
	}
	return in, nil
}

// resultOf gives a value as text too, for the clients that read only that.
func resultOf[T any](value T) (*sdk.CallToolResult, error) {
	data, err := json.Marshal(value)
	return &sdk.CallToolResult{StructuredContent: json.RawMessage(data), Content: []sdk.Content{&sdk.TextContent{Text: string(data)}}}, err
}

func (t tool) describe() *sdk.Tool {
	return &sdk.Tool{Name: t.name, Description: t.description, InputSchema: t.schema, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: t.readOnly}}
}

// serve reports every failure as a tool error, since a model never sees an error of the protocol.
func (f front) serve(t tool) sdk.ToolHandler {
	checker := sync.OnceValue(func() checker { return compile(t.schema) })
	attempt := func(ctx context.Context, given json.RawMessage) (_ *sdk.CallToolResult, err error) {
		defer func() { // the SDK calls from a goroutine of its own, where a panic would end fleetd
			if cause := recover(); cause != nil {
				slog.Error("an MCP tool panicked", "tool", t.name, "cause", cause, "stack", string(debug.Stack()))
				err = wire.Unavailable("%s met a bug in Phonefleet, and may have taken effect; please report it with fleetd's log", t.name)
			}
		}()
		if t.off != "" {
			return nil, &wire.Refusal{Status: http.StatusForbidden, Detail: t.name + " is off: " + t.off}
		}
		if err := access.Require(ctx, t.role, "call "+t.name); err != nil {
			return nil, err
		}
		if len(given) == 0 || string(given) == "null" {
			given = json.RawMessage("{}")
		}
		if err := checker().check(given); err != nil {
			return nil, err
		}
		return t.call(ctx, given)
	}
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, note := access.WithNote(ctx)
		if !t.readOnly {
			var span trace.Span
			parent, _ := request.Params.Meta["traceparent"].(string)
			ctx, span = telemetry.Tracer().Start(telemetry.Under(ctx, parent), "tools/call "+t.name, trace.WithSpanKind(trace.SpanKindServer))
			defer span.End()
		}
		result, err := attempt(ctx, request.Params.Arguments)
		refusal := refusalOf(err)
		if outcome, audited := t.outcomeOf(refusal); audited {
			f.Access.Record(ctx, wire.AuditEntry{Action: "mcp:" + t.name, Target: "/mcp", Outcome: outcome, Detail: note()})
		}
		if refusal != nil {
			result = &sdk.CallToolResult{}
			result.SetError(refusal)
		}
		return result, nil
	}
}

func refusalOf(err error) *wire.Refusal {
	if refusal, refused := errors.AsType[*wire.Refusal](err); refused || err == nil {
		return refusal
	}
	if !errors.Is(err, context.Canceled) {
		slog.Warn("an MCP call failed", "error", err)
	}
	return service.StoresFailed(err)
}

func (t tool) outcomeOf(refusal *wire.Refusal) (_ wire.AuditOutcome, audited bool) {
	switch changes := !t.readOnly; {
	case refusal == nil:
		return wire.AuditDone, changes
	case refusal.Status == http.StatusForbidden:
		return wire.AuditRefused, true
	default:
		return wire.AuditFailed, changes && refusal.Status >= http.StatusInternalServerError
	}
}

// culprits say which argument is behind a refusal of the service, by its status.
type culprits map[int]string

func (c culprits) name(err error) error {
	refusal, refused := errors.AsType[*wire.Refusal](err)
	if !refused || c[refusal.Status] == "" {
		return err
	}
	return &wire.Refusal{Status: refusal.Status, Detail: c[refusal.Status] + ": " + refusal.Detail}
}

// unknown names the argument that held an id which the service does not know.
func unknown(field string, err error) error { return culprits{http.StatusNotFound: field}.name(err) }

func invalid(field string, err error) error { return wire.Invalid("%s: %v", field, err) }
