package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func runPath(id, rest string) string { return "/v1/runs/" + segment(id) + rest }

// SubmitRun starts a run. The key may be empty.
func (c *Client) SubmitRun(ctx context.Context, spec run.Spec, idempotencyKey string) (run.Run, error) {
	return callWith[run.Run](ctx, c, request{method: http.MethodPost, path: "/v1/runs", idempotencyKey: idempotencyKey}, spec)
}

// PlanRun checks a run without starting it.
func (c *Client) PlanRun(ctx context.Context, spec run.Spec) (run.Plan, error) {
	return send[run.Spec, run.Plan](ctx, c, http.MethodPost, "/v1/run-plans", spec)
}

// Run reads one run, with its cases.
func (c *Client) Run(ctx context.Context, id string) (run.Run, error) {
	return call[run.Run](ctx, c, request{method: http.MethodGet, path: runPath(id, "")})
}

// Runs reads runs without their cases, newest first. It heeds the filter's Status, Suite, Since and Limit.
func (c *Client) Runs(ctx context.Context, filter wire.Filter) ([]run.Run, error) {
	return call[[]run.Run](ctx, c, request{method: http.MethodGet, path: "/v1/runs", query: queryOf(filter)})
}

// CancelRun asks a run to stop. WatchRun tells when it has.
func (c *Client) CancelRun(ctx context.Context, id string) (run.Run, error) {
	return call[run.Run](ctx, c, request{method: http.MethodPost, path: runPath(id, "/cancel")})
}

// RerunFailed starts a run of what failed or did not run in another, on the same builds. The key may be empty.
func (c *Client) RerunFailed(ctx context.Context, id, idempotencyKey string) (run.Run, error) {
	return call[run.Run](ctx, c, request{method: http.MethodPost, path: runPath(id, "/rerun-failed"), idempotencyKey: idempotencyKey})
}

// WatchRun returns a run once it has ended. It passes each decided case to onUpdate once, and waits out a restart
// of fleetd, of which it tells onOutage. Either function may be nil.
func (c *Client) WatchRun(ctx context.Context, id string, onUpdate func(run.Update), onOutage func(error)) (ended run.Run, err error) {
	link := link{id: id, onOutage: onOutage}
	after := 0
	err = link.keep(ctx, func() error {
		watch := request{method: http.MethodGet, path: runPath(id, "/watch"), query: url.Values{"after": {strconv.Itoa(after)}}}
		return stream(ctx, c, watch, func(update run.Update) (last bool) {
			link.heard()
			after = max(after, update.Seq)
			if onUpdate != nil {
				onUpdate(update)
			}
			if update.Run != nil && update.Run.Status.Final() {
				ended = *update.Run
			}
			return ended.ID != ""
		})
	})
	return ended, err
}

// Suites lists the suites that have run.
func (c *Client) Suites(ctx context.Context) ([]run.Suite, error) {
	return call[[]run.Suite](ctx, c, request{method: http.MethodGet, path: "/v1/suites"})
}

// SuiteHistory reads how a suite's cases have fared.
func (c *Client) SuiteHistory(ctx context.Context, name string) (run.SuiteHistory, error) {
	return call[run.SuiteHistory](ctx, c, request{method: http.MethodGet, path: "/v1/suites/" + segment(name) + "/history"})
}
