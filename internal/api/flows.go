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

type runFlowRequest struct {
	Name           string `path:"name"`
	IdempotencyKey string `header:"Idempotency-Key" doc:"The same key and body give the same task."`
	Body           *task.Spec
}

func addFlowRoutes(routes huma.API, s *service.Service) {
	change := func(method, path, id, summary string) huma.Operation {
		return needs(access.Submitter, operation(method, "/v1/flows/{name}"+path, id, summary))
	}
	huma.Register(routes, operation(http.MethodGet, "/v1/flows", "list-flows", "List the stored flows"),
		func(ctx context.Context, _ *struct{}) (*body[[]wire.StoredFlow], error) { return reply(s.Flows(ctx)) })
	huma.Register(routes, operation(http.MethodGet, "/v1/flows/{name}", "get-flow", "Read a stored flow, with its text"),
		func(ctx context.Context, in *nameRequest) (*body[wire.StoredFlow], error) {
			return reply(s.Flow(ctx, in.Name))
		})
	huma.Register(routes, takesFlow(change(http.MethodPut, "", "save-flow", "Store a flow, with the settings of its tasks")),
		func(ctx context.Context, in *named[task.Spec]) (*body[wire.StoredFlow], error) {
			return reply(s.SaveFlow(ctx, in.Name, in.Body))
		})
	huma.Register(routes, change(http.MethodDelete, "", "delete-flow", "Disable a flow and forget it"),
		func(ctx context.Context, in *nameRequest) (*struct{}, error) { return done(s.DeleteFlow(ctx, in.Name)) })
	huma.Register(routes, change(http.MethodPost, "/enable", "enable-flow", "Arm a flow's trigger, or run a flow without one once"),
		func(ctx context.Context, in *named[*wire.Enable]) (*body[wire.StoredFlow], error) {
			return reply(s.EnableFlow(ctx, in.Name, orZero(in.Body)))
		})
	huma.Register(routes, change(http.MethodPost, "/disable", "disable-flow", "End a flow's trigger, and cancel the runs that it started"),
		func(ctx context.Context, in *nameRequest) (*body[wire.StoredFlow], error) {
			return reply(s.DisableFlow(ctx, in.Name))
		})
	run := change(http.MethodPost, "/run", "run-flow", "Submit a stored flow. The body is a task without a flow, such as its inputs.")
	run.DefaultStatus = http.StatusCreated
	huma.Register(routes, run, func(ctx context.Context, in *runFlowRequest) (*submitResponse[task.Task], error) {
		spec := orZero(in.Body)
		if spec.Flow != nil {
			return nil, problem(wire.Invalid("the path names the flow; leave `flow` out of the body"))
		}
		spec.Flow = &task.Flow{Name: in.Name}
		return submitted(s.Submit(ctx, spec, in.IdempotencyKey))
	})
}
