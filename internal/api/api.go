// Package api is the HTTP front of the service. Its OpenAPI document is
// generated from the handlers' types.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/phonefleet/phonefleet/internal/origin"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/telemetry"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Options are what the API serves.
type Options struct {
	Service *service.Service
	Access  *service.Access
	Health  *service.Health
	// Rate is how many requests a token may make in a second, or zero for any number.
	Rate    int
	Metrics http.Handler
	// MCP is served at /mcp, under these Names only. Its tools check roles themselves.
	MCP   http.Handler
	Names origin.Names
	// Ready returns why the server cannot take work, or nil.
	Ready func(context.Context) error
}

// New returns the handler of every route. Only /health and /ready need no token.
func New(options Options) http.Handler {
	guarded := http.NewServeMux()
	guarded.Handle("GET /metrics", options.Metrics) // for every role: only huma's routes pass the guard
	guarded.Handle("/mcp", options.MCP)

	config := huma.DefaultConfig("Phonefleet", "1")
	config.OpenAPIPath, config.SchemasPath, config.CreateHooks = "/v1/openapi", "", nil
	config.DocsPath = "" // that page loads its scripts from the internet
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"token": {}}}
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.OnAddOperation = append(config.OnAddOperation, publishRole)
	routes := humago.New(guarded, config)
	routes.UseMiddleware(traceChanges, guard(routes, options.Access))
	addTaskRoutes(routes, options.Service)
	addRunRoutes(routes, options.Service)
	addAccessRoutes(routes, options.Access)
	addArtifactRoutes(routes, options.Service)
	addDraftRoutes(routes, options.Service)
	addFlowRoutes(routes, options.Service)
	addRecordingRoutes(routes, options.Service)
	addHoldRoutes(routes, options.Service)
	addHealthRoutes(routes, options.Health)
	addResourceRoutes(routes, options.Service)
	addBuildRoutes(routes, options.Service)
	addStorageRoutes(routes, options.Service)
	addScheduleRoutes(routes, options.Service)
	addSecretRoutes(routes, options.Service)
	addUploadRoutes(routes, options.Service)
	addLeaseRoutes(routes, options.Service)
	addDeviceRoutes(routes, options.Service)
	addHostRoutes(routes, options.Access)

	open := http.NewServeMux()
	open.HandleFunc("GET /health", probe(func(context.Context) error { return nil }))
	open.HandleFunc("GET /ready", probe(options.Ready))
	withToken := requireToken(options.Access, options.Rate, guarded)
	open.Handle("/mcp", checkOrigin(options.Names, withToken))
	open.Handle("/", withToken)
	return open
}

// schemaName keeps a run's types, such as Spec and Plan, apart from a task's.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.PkgPath() == reflect.TypeFor[run.Run]().PkgPath() && name != "Run" {
		return "Run" + name
	}
	return name
}

func probe(check func(context.Context) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := check(r.Context()); err != nil {
			refuse(w, wire.Refusal{Status: http.StatusServiceUnavailable, Detail: err.Error()})
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"status":"ok"}` + "\n"))
	}
}

func refuse(w http.ResponseWriter, refusal wire.Refusal) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(refusal.Status)
	_ = json.NewEncoder(w).Encode(refusal) // fails only if the client has gone
}

// traceChanges gives each request that changes something a span, under the caller's if it sent one.
func traceChanges(request huma.Context, next func(huma.Context)) {
	if request.Method() == http.MethodGet {
		next(request)
		return
	}
	ctx, span := telemetry.Tracer().Start(telemetry.Under(request.Context(), request.Header("traceparent")),
		request.Method()+" "+request.Operation().Path, trace.WithSpanKind(trace.SpanKindServer))
	defer span.End()
	next(huma.WithContext(request, ctx))
	span.SetAttributes(attribute.Int("http.response.status_code", request.Status()))
}

func problem(err error) huma.StatusError {
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok {
		return huma.NewError(refusal.Status, refusal.Detail)
	}
	if !errors.Is(err, context.Canceled) {
		slog.Warn("a request failed", "error", err)
	}
	return problem(service.StoresFailed(err))
}

func operation(method, path, id, summary string) huma.Operation {
	return huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary}
}
