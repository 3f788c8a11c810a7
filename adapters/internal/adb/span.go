package adb

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

const tracerName = "github.com/phonefleet/phonefleet/adapters/android"

// startSpan only extends a trace, so that routine probes do not each start one.
// A span holds no arguments, output or error text, as any may contain a secret.
func (t *Transport) startSpan(ctx context.Context, name string) (_ context.Context, end func(failed bool)) {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ctx, func(bool) {}
	}
	entry, _ := t.listed()
	ctx, span := otel.Tracer(tracerName).Start(ctx, name,
		trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("adb.serial", entry.Serial)))
	return ctx, func(failed bool) {
		if failed {
			span.SetStatus(codes.Error, "the command failed")
		}
		span.End()
	}
}
