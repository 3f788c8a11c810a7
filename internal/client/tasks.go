package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func taskPath(id, rest string) string { return "/v1/tasks/" + segment(id) + rest }

// Submit sends a task. The key may be empty.
func (c *Client) Submit(ctx context.Context, spec task.Spec, idempotencyKey string) (task.Task, error) {
	return callWith[task.Task](ctx, c, request{method: http.MethodPost, path: "/v1/tasks", idempotencyKey: idempotencyKey}, spec)
}

// Plan checks a task without submitting it.
func (c *Client) Plan(ctx context.Context, spec task.Spec) (wire.Plan, error) {
	return send[task.Spec, wire.Plan](ctx, c, http.MethodPost, "/v1/plans", spec)
}

// Task reads one task.
func (c *Client) Task(ctx context.Context, id string) (task.Task, error) {
	return call[task.Task](ctx, c, request{method: http.MethodGet, path: taskPath(id, "")})
}

// Cancel asks a task to stop.
func (c *Client) Cancel(ctx context.Context, id string) (task.Task, error) {
	return call[task.Task](ctx, c, request{method: http.MethodPost, path: taskPath(id, "/cancel")})
}

// Retry runs a task again.
func (c *Client) Retry(ctx context.Context, id string) (task.Task, error) {
	return call[task.Task](ctx, c, request{method: http.MethodPost, path: taskPath(id, "/retry")})
}

// Events reads a task's log after the given seq.
func (c *Client) Events(ctx context.Context, id string, after int) ([]task.Event, error) {
	return call[[]task.Event](ctx, c, request{method: http.MethodGet, path: taskPath(id, "/events"), query: url.Values{"after": {strconv.Itoa(after)}}})
}

// List reads tasks, newest first.
func (c *Client) List(ctx context.Context, filter wire.Filter) ([]task.Task, error) {
	return call[[]task.Task](ctx, c, request{method: http.MethodGet, path: "/v1/tasks", query: queryOf(filter)})
}

func queryOf(filter wire.Filter) url.Values {
	var statuses []string
	for _, status := range filter.Status {
		statuses = append(statuses, string(status))
	}
	query := url.Values{"status": {strings.Join(statuses, ",")}, "device": {filter.Device}, "run": {filter.Run}, "suite": {filter.Suite}, "limit": {strconv.Itoa(filter.Limit)}}
	if !filter.Since.IsZero() {
		query.Set("since", filter.Since.Format(time.RFC3339Nano))
	}
	return query
}

// Transcript fetches a self-test's raw output.
func (c *Client) Transcript(ctx context.Context, id string) ([]byte, error) {
	return c.download(ctx, taskPath(id, "/transcript"), nil)
}

// Screenshot fetches the screen of a task's question, or its last one, or else that of the evidence with this number.
func (c *Client) Screenshot(ctx context.Context, id string, evidence int) ([]byte, error) {
	return c.download(ctx, taskPath(id, "/screenshot"), url.Values{"evidence": {strconv.Itoa(evidence)}})
}

// Answer settles a task's open question.
func (c *Client) Answer(ctx context.Context, id string, answer wire.Answer) (task.Task, error) {
	return send[wire.Answer, task.Task](ctx, c, http.MethodPost, taskPath(id, "/answer"), answer)
}
