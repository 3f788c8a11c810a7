package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
)

func addScheduleRoutes(routes huma.API, s *service.Service) {
	change := func(method, path, id, summary string) huma.Operation {
		return needs(access.Submitter, operation(method, "/v1/schedules/{name}"+path, id, summary))
	}
	huma.Register(routes, operation(http.MethodGet, "/v1/schedules", "list-schedules", "List the schedules, with their last and missed runs"),
		func(ctx context.Context, _ *struct{}) (*body[[]run.Schedule], error) { return reply(s.Schedules(ctx)) })
	huma.Register(routes, takesRun(change(http.MethodPost, "", "create-schedule", "Store a suite, and run it at set times")),
		func(ctx context.Context, in *named[run.ScheduleRequest]) (*body[run.Schedule], error) {
			return reply(s.CreateSchedule(ctx, in.Name, in.Body))
		})
	huma.Register(routes, takesRun(change(http.MethodPatch, "", "update-schedule", "Change a schedule's suite, times or overlap rule")),
		func(ctx context.Context, in *named[run.ScheduleRequest]) (*body[run.Schedule], error) {
			return reply(s.UpdateSchedule(ctx, in.Name, in.Body))
		})
	huma.Register(routes, change(http.MethodPost, "/pause", "pause-schedule", "Stop a schedule's firings"),
		func(ctx context.Context, in *nameRequest) (*body[run.Schedule], error) {
			return reply(s.PauseSchedule(ctx, in.Name, true))
		})
	huma.Register(routes, change(http.MethodPost, "/resume", "resume-schedule", "Let a paused schedule fire again"),
		func(ctx context.Context, in *nameRequest) (*body[run.Schedule], error) {
			return reply(s.PauseSchedule(ctx, in.Name, false))
		})
	huma.Register(routes, change(http.MethodPost, "/trigger", "trigger-schedule", "Fire a schedule now"),
		func(ctx context.Context, in *nameRequest) (*body[task.Fired], error) {
			return reply(s.TriggerSchedule(ctx, in.Name))
		})
	huma.Register(routes, change(http.MethodDelete, "", "delete-schedule", "Forget a schedule"),
		func(ctx context.Context, in *nameRequest) (*struct{}, error) {
			return done(s.DeleteSchedule(ctx, in.Name))
		})
}
