package telemetry

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// A task outlives processes, so no process can hold its span open. The ids of
// the task's and its steps' spans are fixed beforehand, children name them as
// parents, and the spans themselves are written when the task ends.

// Tracer returns Phonefleet's tracer.
func Tracer() trace.Tracer { return otel.Tracer("github.com/phonefleet/phonefleet") }

// Traceparent returns the span in ctx as a W3C traceparent.
func Traceparent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}

// Under returns a context whose spans are children of the traceparent's.
func Under(ctx context.Context, traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent})
}

// TraceID returns the id of the trace that a traceparent belongs to.
func TraceID(traceparent string) string { return spanOf(traceparent).TraceID().String() }

// Reserve returns the traceparent of a child span that is yet to be written.
// The same parent and name always give the same one.
func Reserve(parent, name string) string {
	sum := sha256.Sum256([]byte(parent + name))
	return Traceparent(trace.ContextWithSpanContext(context.Background(), spanOf(parent).WithSpanID(trace.SpanID(sum[:8]))))
}

// StepSpan returns the reserved span of one step of a task.
func StepSpan(taskSpan string, attempt, step int) string {
	return Reserve(taskSpan, fmt.Sprintf("step %d.%d", attempt, step))
}

// StartReserved starts the span that Reserve named.
func StartReserved(parent, reserved, name string, options ...trace.SpanStartOption) trace.Span {
	ctx := context.WithValue(Under(context.Background(), parent), reservedID{}, spanOf(reserved).SpanID())
	_, span := Tracer().Start(ctx, name, options...)
	return span
}

func spanOf(traceparent string) trace.SpanContext {
	return trace.SpanContextFromContext(Under(context.Background(), traceparent))
}

type reservedID struct{}

type idGenerator struct{}

func (g idGenerator) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	var id trace.TraceID
	_, _ = rand.Read(id[:]) // never fails
	return id, g.NewSpanID(ctx, id)
}

func (idGenerator) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	id, reserved := ctx.Value(reservedID{}).(trace.SpanID)
	if !reserved {
		_, _ = rand.Read(id[:])
	}
	return id
}
