package client

import (
	"context"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

func schedulePath(name, rest string) string { return "/v1/schedules/" + segment(name) + rest }

// Schedules lists the schedules.
func (c *Client) Schedules(ctx context.Context) ([]run.Schedule, error) {
	return call[[]run.Schedule](ctx, c, request{method: http.MethodGet, path: "/v1/schedules"})
}

// CreateSchedule adds a schedule.
func (c *Client) CreateSchedule(ctx context.Context, name string, asked run.ScheduleRequest) (run.Schedule, error) {
	return send[run.ScheduleRequest, run.Schedule](ctx, c, http.MethodPost, schedulePath(name, ""), asked)
}

// UpdateSchedule changes what the request sets.
func (c *Client) UpdateSchedule(ctx context.Context, name string, asked run.ScheduleRequest) (run.Schedule, error) {
	return send[run.ScheduleRequest, run.Schedule](ctx, c, http.MethodPatch, schedulePath(name, ""), asked)
}

// SwitchSchedule applies a verb to a schedule: pause or resume.
func (c *Client) SwitchSchedule(ctx context.Context, name, verb string) (run.Schedule, error) {
	return call[run.Schedule](ctx, c, request{method: http.MethodPost, path: schedulePath(name, "/"+verb)})
}

// TriggerSchedule fires a schedule now.
func (c *Client) TriggerSchedule(ctx context.Context, name string) (task.Fired, error) {
	return call[task.Fired](ctx, c, request{method: http.MethodPost, path: schedulePath(name, "/trigger")})
}

// DeleteSchedule forgets a schedule.
func (c *Client) DeleteSchedule(ctx context.Context, name string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: schedulePath(name, "")})
	return err
}
