package lifecycle

import (
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
)

// writeSpans writes the reserved spans of an ended task and of its steps, timed by its events.
func writeSpans(record store.Record, events []task.Event) {
	type stepID struct{ attempt, step int }
	ended := record.Task
	began := ended.CreatedAt
	steps := map[stepID][]task.Event{}
	for _, event := range events {
		if event.Type == task.TaskRetryQueued {
			began = event.Time
		}
		if id := (stepID{event.Attempt, event.Step}); event.Step > 0 && event.Attempt >= record.FirstAttempt {
			steps[id] = append(steps[id], event)
		}
	}
	for id, events := range steps {
		writeStep(record.TaskSpan, telemetry.StepSpan(record.TaskSpan, id.attempt, id.step), events)
	}

	span := telemetry.StartReserved(record.SubmitSpan, record.TaskSpan, "task", trace.WithTimestamp(began), trace.WithAttributes(
		attribute.String("phonefleet.task", ended.ID),
		attribute.String("phonefleet.phone", ended.Device),
		attribute.String("phonefleet.status", string(ended.Status)),
		attribute.Bool("phonefleet.verified", ended.Verified),
	))
	if ended.Failure != nil {
		span.SetStatus(codes.Error, ended.Failure.Error())
	}
	span.End(trace.WithTimestamp(time.Now()))
}

func writeStep(taskSpan, stepSpan string, events []task.Event) {
	first, last := events[0], events[len(events)-1]
	span := telemetry.StartReserved(taskSpan, stepSpan, fmt.Sprintf("step %d", first.Step), trace.WithTimestamp(first.Began), trace.WithAttributes(
		attribute.Int("phonefleet.attempt", first.Attempt),
		attribute.String("phonefleet.phone", first.Device),
		attribute.String("phonefleet.summary", first.Message),
	))
	span.End(trace.WithTimestamp(last.Time))
}
