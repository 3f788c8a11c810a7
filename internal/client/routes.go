package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// segment keeps a name, even "..", within its part of the path.
func segment(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }

func taskPath(id, rest string) string   { return "/v1/tasks/" + segment(id) + rest }
func devicePath(id, rest string) string { return "/v1/devices/" + segment(id) + rest }

// Submit sends a task. The key may be empty.
func (c *Client) Submit(ctx context.Context, spec task.Spec, idempotencyKey string) (task.Task, error) {
	body, err := json.Marshal(spec)
	if err != nil {
		return task.Task{}, err
	}
	return call[task.Task](ctx, c, request{method: http.MethodPost, path: "/v1/tasks", body: bytes.NewReader(body), idempotencyKey: idempotencyKey})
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

// Devices lists the phones that fit key=value selectors.
func (c *Client) Devices(ctx context.Context, on ...string) ([]devicepool.Phone, error) {
	return call[[]devicepool.Phone](ctx, c, request{method: http.MethodGet, path: "/v1/devices", query: url.Values{"on": on}})
}

// Screen reads what a phone shows.
func (c *Client) Screen(ctx context.Context, device string) (adapters.Screen, error) {
	return call[adapters.Screen](ctx, c, request{method: http.MethodGet, path: devicePath(device, "/screen")})
}

// ReleaseDevice frees a phone whose host is gone.
func (c *Client) ReleaseDevice(ctx context.Context, device string) (devicepool.Phone, error) {
	return call[devicepool.Phone](ctx, c, request{method: http.MethodPost, path: devicePath(device, "/release")})
}

// Transcript fetches a self-test's raw output.
func (c *Client) Transcript(ctx context.Context, id string) ([]byte, error) {
	return c.download(ctx, taskPath(id, "/transcript"), nil)
}

// Screenshot fetches the screen of a task's question, or its last one, or else that of the evidence with this number.
func (c *Client) Screenshot(ctx context.Context, id string, evidence int) ([]byte, error) {
	return c.download(ctx, taskPath(id, "/screenshot"), url.Values{"evidence": {strconv.Itoa(evidence)}})
}

func (c *Client) download(ctx context.Context, path string, query url.Values) ([]byte, error) {
	body, err := c.open(ctx, request{method: http.MethodGet, path: path, query: query})
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	return io.ReadAll(body)
}

func send[In, Out any](ctx context.Context, c *Client, method, path string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	return call[Out](ctx, c, request{method: method, path: path, body: bytes.NewReader(body)})
}

// Answer settles a task's open question.
func (c *Client) Answer(ctx context.Context, id string, answer wire.Answer) (task.Task, error) {
	return send[wire.Answer, task.Task](ctx, c, http.MethodPost, taskPath(id, "/answer"), answer)
}

// Decide asks what a task's first step would be on a phone.
func (c *Client) Decide(ctx context.Context, device string, spec task.Spec) (wire.Decision, error) {
	return send[task.Spec, wire.Decision](ctx, c, http.MethodPost, devicePath(device, "/decide"), spec)
}

// Secrets lists the secrets' names.
func (c *Client) Secrets(ctx context.Context) ([]wire.Secret, error) {
	return call[[]wire.Secret](ctx, c, request{method: http.MethodGet, path: "/v1/secrets"})
}

// SetSecret stores a secret.
func (c *Client) SetSecret(ctx context.Context, name, value string) error {
	_, err := send[wire.SecretValue, struct{}](ctx, c, http.MethodPut, "/v1/secrets/"+segment(name), wire.SecretValue{Value: value})
	return err
}

// DeleteSecret forgets a secret.
func (c *Client) DeleteSecret(ctx context.Context, name string) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: "/v1/secrets/" + segment(name)})
	return err
}
