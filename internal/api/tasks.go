package api

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/sse"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type submitRequest struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"The same key and body give the same task."`
	Body           task.Spec
}

type listRequest struct {
	Status []string  `query:"status"`
	Device string    `query:"device"`
	Run    string    `query:"run" doc:"Only the attempts of this run."`
	Suite  string    `query:"suite" doc:"Only the attempts of this suite's runs."`
	Since  time.Time `query:"since"`
	Limit  int       `query:"limit"`
}

func statuses(names []string) (statuses []task.Status) {
	for _, name := range names {
		statuses = append(statuses, task.Status(name))
	}
	return statuses
}

type taskRequest struct {
	ID string `path:"id"`
}

type screenshotRequest struct {
	ID       string `path:"id"`
	Evidence int    `query:"evidence" minimum:"0" doc:"The screen of this evidence, counted from 1."`
}

type answerRequest struct {
	ID   string `path:"id"`
	Body wire.Answer
}

type eventsRequest struct {
	ID    string `path:"id"`
	After int    `query:"after" minimum:"0" doc:"Skip the events up to this seq."`
}

// takesFlow lets a body hold the largest flow, with its quotes and line ends escaped.
func takesFlow(route huma.Operation) huma.Operation {
	route.MaxBodyBytes, route.BodyReadTimeout = 2*task.MaxFlowBytes+1<<20, time.Minute
	return route
}

func addTaskRoutes(routes huma.API, s *service.Service) {
	submit := needs(access.Submitter, takesFlow(operation(http.MethodPost, "/v1/tasks", "submit-task", "Submit a task. A repeat of an idempotency key answers 200.")))
	submit.DefaultStatus = http.StatusCreated
	huma.Register(routes, submit, func(ctx context.Context, in *submitRequest) (*submitResponse[task.Task], error) {
		return submitted(s.Submit(ctx, in.Body, in.IdempotencyKey))
	})
	huma.Register(routes, needs(access.Submitter, changesNothing(takesFlow(operation(http.MethodPost, "/v1/plans", "plan-task", "Check a task without submitting it")))),
		func(ctx context.Context, in *body[task.Spec]) (*body[wire.Plan], error) {
			return reply(s.Plan(ctx, in.Body))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/tasks", "list-tasks", "List tasks, newest first"),
		func(ctx context.Context, in *listRequest) (*body[[]task.Task], error) {
			return reply(s.List(ctx, wire.Filter{Status: statuses(in.Status), Device: in.Device, Run: in.Run, Suite: in.Suite, Since: in.Since, Limit: in.Limit}))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/tasks/{id}", "get-task", "Read a task"),
		func(ctx context.Context, in *taskRequest) (*body[task.Task], error) { return reply(s.Task(ctx, in.ID)) })
	huma.Register(routes, needs(access.Submitter, operation(http.MethodPost, "/v1/tasks/{id}/cancel", "cancel-task", "Ask a task to stop")),
		func(ctx context.Context, in *taskRequest) (*body[task.Task], error) {
			return reply(s.Cancel(ctx, in.ID))
		})
	huma.Register(routes, needs(access.Submitter, operation(http.MethodPost, "/v1/tasks/{id}/retry", "retry-task", "Run again a task that ended without changing the phone")),
		func(ctx context.Context, in *taskRequest) (*body[task.Task], error) {
			return reply(s.Retry(ctx, in.ID))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/tasks/{id}/events", "list-events", "Read a task's log"),
		func(ctx context.Context, in *eventsRequest) (*body[[]task.Event], error) {
			return reply(s.Events(ctx, in.ID, in.After))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/tasks/{id}/screenshot", "get-screenshot", "Fetch a task's last screen as an image"),
		func(ctx context.Context, in *screenshotRequest) (*fileResponse, error) {
			return file(s.Screenshot(ctx, in.ID, in.Evidence))
		})
	huma.Register(routes, needs(access.Admin, operation(http.MethodGet, "/v1/tasks/{id}/transcript", "get-transcript", "Fetch a self-test's raw output as a zip file")),
		func(ctx context.Context, in *taskRequest) (*fileResponse, error) {
			return file(s.Transcript(ctx, in.ID))
		})
	huma.Register(routes, needs(access.Submitter, operation(http.MethodPost, "/v1/tasks/{id}/answer", "answer-task", "Approve, deny or answer a task's open question")),
		func(ctx context.Context, in *answerRequest) (*body[task.Task], error) {
			return reply(s.Answer(ctx, in.ID, in.Body))
		})
	addWatchRoute(routes, s)
}

// checkFirst guards a stream, since it is too late to answer 404 once that has begun.
func checkFirst(routes huma.API, check func(huma.Context) error) huma.Middlewares {
	return huma.Middlewares{func(request huma.Context, next func(huma.Context)) {
		if err := check(request); err != nil {
			refusal := problem(err)
			_ = huma.WriteErr(routes, request, refusal.GetStatus(), refusal.Error())
			return
		}
		next(request)
	}}
}

func addWatchRoute(routes huma.API, s *service.Service) {
	watch := operation(http.MethodGet, "/v1/tasks/{id}/watch", "watch-task", "Stream a task's events and states until it ends")
	watch.Middlewares = checkFirst(routes, func(request huma.Context) error {
		_, err := s.Task(request.Context(), request.Param("id"))
		return err
	})
	sse.Register(routes, watch, map[string]any{"message": wire.Update{}}, func(ctx context.Context, in *eventsRequest, send sse.Sender) {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		err := s.Watch(ctx, in.ID, in.After, func(update wire.Update) {
			if send.Data(update) != nil {
				hangUp() // the client resumes from the last event that it got
			}
		})
		if err != nil && ctx.Err() == nil {
			slog.Warn("a task's stream broke", "task", in.ID, "error", err)
		}
	})
}
