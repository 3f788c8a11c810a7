package api

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/sse"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// maxRunBytes holds the largest number of cases at 2 kB each, and their flows.
const maxRunBytes = 128 << 20

type submitRunRequest struct {
	IdempotencyKey string `header:"Idempotency-Key" doc:"The same key and body give the same run."`
	Body           run.Spec
}

type rerunRequest struct {
	ID             string `path:"id"`
	IdempotencyKey string `header:"Idempotency-Key" doc:"The same key gives the same new run."`
}

type listRunsRequest struct {
	Status []string  `query:"status"`
	Suite  string    `query:"suite"`
	Since  time.Time `query:"since"`
	Limit  int       `query:"limit"`
}

type watchRunRequest struct {
	ID    string `path:"id"`
	After int    `query:"after" minimum:"0" doc:"Skip the decided cases up to this seq."`
}

func takesRun(route huma.Operation) huma.Operation {
	route.MaxBodyBytes, route.BodyReadTimeout = maxRunBytes, 5*time.Minute
	return route
}

func startsRun(route huma.Operation) huma.Operation {
	route.DefaultStatus = http.StatusCreated
	return needs(access.Submitter, route)
}

func addRunRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, startsRun(takesRun(operation(http.MethodPost, "/v1/runs", "submit-run", "Start a run of a suite. A repeat of an idempotency key answers 200."))),
		func(ctx context.Context, in *submitRunRequest) (*submitResponse[run.Run], error) {
			return submitted(s.SubmitRun(ctx, in.Body, in.IdempotencyKey))
		})
	huma.Register(routes, needs(access.Submitter, changesNothing(takesRun(operation(http.MethodPost, "/v1/run-plans", "plan-run", "Check a run without starting it")))),
		func(ctx context.Context, in *body[run.Spec]) (*body[run.Plan], error) {
			return reply(s.PlanRun(ctx, in.Body))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/runs", "list-runs", "List runs without their cases, newest first"),
		func(ctx context.Context, in *listRunsRequest) (*body[[]run.Run], error) {
			return reply(s.ListRuns(ctx, wire.Filter{Status: statuses(in.Status), Suite: in.Suite, Since: in.Since, Limit: in.Limit}))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/runs/{id}", "get-run", "Read a run"),
		func(ctx context.Context, in *taskRequest) (*body[run.Run], error) { return reply(s.Run(ctx, in.ID)) })
	huma.Register(routes, needs(access.Submitter, operation(http.MethodPost, "/v1/runs/{id}/cancel", "cancel-run", "Ask a run to stop")),
		func(ctx context.Context, in *taskRequest) (*body[run.Run], error) {
			return reply(s.CancelRun(ctx, in.ID))
		})
	huma.Register(routes, startsRun(operation(http.MethodPost, "/v1/runs/{id}/rerun-failed", "rerun-failed", "Start a run of what failed or did not run, on the same builds")),
		func(ctx context.Context, in *rerunRequest) (*submitResponse[run.Run], error) {
			return submitted(s.RerunFailed(ctx, in.ID, in.IdempotencyKey))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/suites", "list-suites", "List the suites that have run"),
		func(ctx context.Context, _ *struct{}) (*body[[]run.Suite], error) { return reply(s.Suites(ctx)) })
	huma.Register(routes, operation(http.MethodGet, "/v1/suites/{name}/history", "get-suite-history", "Read each case's pass rate and flakiness, and the last good builds"),
		func(ctx context.Context, in *nameRequest) (*body[run.SuiteHistory], error) {
			return reply(s.SuiteHistory(ctx, in.Name))
		})
	addWatchRunRoute(routes, s)
}

func addWatchRunRoute(routes huma.API, s *service.Service) {
	watch := operation(http.MethodGet, "/v1/runs/{id}/watch", "watch-run", "Stream a run's decided cases and counts until it ends")
	watch.Middlewares = checkFirst(routes, func(request huma.Context) error { return s.CheckRun(request.Param("id")) })
	sse.Register(routes, watch, map[string]any{"message": run.Update{}}, func(ctx context.Context, in *watchRunRequest, send sse.Sender) {
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		err := s.Runs.Watch(ctx, in.ID, in.After, func(update run.Update) {
			if ctx.Err() == nil && send.Data(update) != nil {
				hangUp() // the client resumes from the last case that it got
			}
		})
		if err != nil && ctx.Err() == nil {
			slog.Warn("a run's stream broke", "run", in.ID, "error", err)
		}
	})
}
