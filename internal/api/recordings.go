package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type recordingRequest struct {
	Key string `path:"key"`
}

func addRecordingRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, operation(http.MethodGet, "/v1/recordings", "list-recordings", "List the goals that have been learned"),
		func(ctx context.Context, _ *struct{}) (*body[[]wire.Recording], error) {
			return reply(s.Recordings(ctx))
		})
	huma.Register(routes, needs(access.Approver, operation(http.MethodDelete, "/v1/recordings/{key}", "forget-recording", "Have a goal learned afresh")),
		func(ctx context.Context, in *recordingRequest) (*struct{}, error) {
			return done(s.ForgetRecording(ctx, in.Key))
		})
	huma.Register(routes, needs(access.Approver, operation(http.MethodPost, "/v1/tasks/{id}/accept", "accept-repair", "Make a task's repair the recording")),
		func(ctx context.Context, in *taskRequest) (*body[task.Task], error) {
			return reply(s.AcceptRepair(ctx, in.ID))
		})
	huma.Register(routes, operation(http.MethodGet, "/v1/tasks/{id}/flow", "export-flow", "Get the flow that a task ran, learned or proposed"),
		func(ctx context.Context, in *taskRequest) (*body[wire.ExportedFlow], error) {
			return reply(s.ExportFlow(ctx, in.ID))
		})
}
