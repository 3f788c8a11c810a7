// Package activities does the work that the workflows order: choosing and
// bookkeeping on the server, and looking and acting in each phone's worker.
// Every activity is safe to repeat. What is exported takes internal types, so only Phonefleet's own commands can call it.
package activities

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/internal/clock"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/telemetry"
)

// Temporal writes each heartbeat to its database, so one a second from 200 phones would use up the embedded server.
// An activity on a phone need not wait for one to be stopped: collecting and drain dismiss it.
const heartbeatInterval = 3 * time.Second

type input interface{ Caller() task.Call }

// register wraps an activity in what all of them need: a span, heartbeats,
// metrics, and the rule that a *task.Failure is final and any other error is retried.
func register[In input, Out any](registry worker.ActivityRegistry, name string, run func(context.Context, In) (Out, error)) {
	registry.RegisterActivityWithOptions(func(ctx context.Context, in In) (out Out, err error) {
		call, info, began := in.Caller(), activity.GetInfo(ctx), time.Now()
		ctx, span := startSpan(ctx, name, call, info.Attempt)
		defer span.End()
		defer keepBeating(ctx)()

		if name != task.FinishActivity && call.FirstRun != info.WorkflowExecution.RunID {
			err = task.Fail(task.UnsupportedTask, "WORKFLOW_RESET",
				"the workflow was reset in Temporal, and going on could repeat an action; submit a new task")
		} else {
			out, err = run(ctx, in)
		}
		result := "ok"
		if err != nil {
			result = "error"
			span.SetStatus(codes.Error, err.Error())
		}
		telemetry.ActivitySeconds.WithLabelValues(name, result).Observe(time.Since(began).Seconds())
		if failure, final := errors.AsType[*task.Failure](err); final {
			return out, temporal.NewNonRetryableApplicationError(failure.Message, string(failure.Category), nil, failure)
		}
		if err != nil && ctx.Err() == nil && info.Attempt == 1 {
			slog.Warn("an activity failed and will be tried again", "activity", name, "task", call.Task, "phone", call.Lease.Phone, "error", err)
		}
		return out, err
	}, activity.RegisterOptions{Name: name})
}

func startSpan(ctx context.Context, name string, call task.Call, try int32) (context.Context, trace.Span) {
	parent := call.Trace
	if call.Step > 0 {
		parent = telemetry.StepSpan(call.Trace, call.Attempt, call.Step)
	}
	return telemetry.Tracer().Start(telemetry.Under(ctx, parent), name, trace.WithAttributes(
		attribute.String("phonefleet.task", call.Task),
		attribute.String("phonefleet.phone", call.Lease.Phone),
		attribute.Int("phonefleet.try", int(try)),
	))
}

// keepBeating sends heartbeats until stop is called. A quick activity sends none.
func keepBeating(ctx context.Context) (stop func()) {
	interval := heartbeatInterval
	if activity.GetInfo(ctx).HeartbeatTimeout == task.ServerPatience {
		interval = task.ServerPatience / 3
	}
	beating, stop := context.WithCancel(ctx)
	go func() {
		for clock.Pause(beating, interval) {
			activity.RecordHeartbeat(ctx)
		}
	}()
	return stop
}

// newEvent starts the event that reports on work which begins now.
func newEvent(call task.Call, kind task.EventType) task.Event {
	return task.Event{Type: kind, Attempt: call.Attempt, Step: call.Step, Device: call.Lease.Phone, Began: time.Now()}
}
