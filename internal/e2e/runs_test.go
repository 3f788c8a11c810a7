package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// tapSuite's cases share one flow. Each is named by the x at which it taps once, so the phones' records count them.
func tapSuite(name string, xs ...int) run.Spec {
	spec := run.Spec{Name: name, Flows: map[string]task.Flow{"flows/tap.json": {Source: flowtest.Chain(`ACTION_CLICK {"target": "${x},5"}`)}}}
	for _, x := range xs {
		spec.Cases = append(spec.Cases, run.Case{Name: strconv.Itoa(x), Task: task.Spec{
			Flow: &task.Flow{Name: "flows/tap.json"}, Inputs: map[string]task.InputValue{"x": {Value: strconv.Itoa(x)}},
		}})
	}
	return spec
}

func (f *fleet) startRun(spec run.Spec) string {
	f.t.Helper()
	return must(f.api.SubmitRun(f.t.Context(), spec, ""))(f.t).ID
}

func (f *fleet) endRun(id string, status task.Status, reason ...string) run.Run {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*patience)
	defer cancel()
	ended := must(f.api.WatchRun(ctx, id, nil, nil))(f.t)
	if ended.Status != status {
		f.t.Fatalf("the run %s, want %s: %+v", ended.Status, status, ended)
	}
	wantContains(f.t, ended.Reason, reason...)
	return ended
}

// tappedAt returns the x of every tap, in each phone's order.
func tappedAt(phones ...*sim.Phone) (xs []int) {
	for _, phone := range phones {
		for _, input := range phone.Record() {
			if input.Kind == "tap" {
				xs = append(xs, input.X)
			}
		}
	}
	return xs
}

func TestRunSurvivesAKilledServerAndCountsEachCaseOnce(t *testing.T) {
	t.Parallel()
	var listening atomic.Bool
	delivered := make(chan string, 8)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); listening.Load() && r.Header.Get("Webhook-Signature") != "" {
			delivered <- string(body)
		} else {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer hook.Close()
	f := newMachine(t, "FLEET_WEBHOOK_URL="+hook.URL, "FLEET_WEBHOOK_SECRET=sixteen-characters", "FLEET_TRACE_URL=http://127.0.0.1:1/{trace_id}").startFleet("serve")
	rack := startRack(t, sim.Options{Android: 2})
	f.startHost("rack", rack)

	want := []int{1, 2, 3, 4, 5, 6, 7, 8}
	spec := tapSuite("night/ly", want...)
	id := must(f.api.SubmitRun(t.Context(), spec, "key"))(t).ID
	var streamed []int
	ended := must(f.api.WatchRun(t.Context(), id, func(update run.Update) {
		if update.Case == nil {
			return
		}
		if streamed = append(streamed, must(strconv.Atoi(update.Case.Name))(t)); len(streamed) == 2 {
			f.fleetd.kill()
			f.restart()
		}
	}, nil))(t)
	for what, got := range map[string][]int{"the phones got": tappedAt(rack.Phones()...), "the stream decided": streamed} {
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s %v, want each of %v once", what, got, want)
		}
	}
	if ended.Status != task.Succeeded || ended.Counts != (run.Counts{Total: 8, Passed: 8}) || ended.TraceUI == "" || !strings.HasPrefix(ended.TemporalUI, f.at.UI) {
		t.Fatalf("got %+v, want 8 passed cases and links", ended)
	}
	if attempts := must(f.api.List(t.Context(), wire.Filter{Run: id}))(t); len(attempts) != 8 || attempts[0].SubmittedBy != "admin" {
		t.Errorf("the run has the tasks %+v, want 8 of the admin's", attempts)
	}
	temporal := f.backends().Temporal
	eventually(t, "Temporal to find the run and its attempts", func() bool {
		query := fmt.Sprintf("Run = %q AND ExecutionStatus = 'Completed'", id)
		return must(temporal.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{Query: query}))(t).GetCount() == 9
	})

	f.fleetd.kill()
	listening.Store(true)
	f.restart()
	eventually(t, "the webhook", func() bool { return len(delivered) > 0 })
	body := <-delivered
	var announced run.Run
	if err := json.Unmarshal([]byte(body), &announced); err != nil || announced.ID != id || announced.Counts != ended.Counts || !strings.Contains(body, `"run.finished"`) {
		t.Errorf("the webhook got %s, want the run's summary", body)
	}
	if again := must(f.api.SubmitRun(t.Context(), spec, "key"))(t); again.ID != id || again.Counts != ended.Counts {
		t.Errorf("the same key gave %+v, want the same run", again)
	}
	past := must(f.api.SuiteHistory(t.Context(), spec.Name))(t)
	if len(past.Cases) != 8 || slices.ContainsFunc(past.Cases, func(c run.CaseHistory) bool { return c.Verdicts != "P" }) {
		t.Errorf("the history is %+v, want one pass for each case", past)
	}
}

func TestRunsAreStoppedAndRunAgain(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	phone, temporal := phones[0], f.backends().Temporal
	timed := tapSuite("timeout", 11, 12, 13)
	timed.Timeout = task.Duration(2 * time.Second)
	grouped := tapSuite("group", 21, 22, 23)
	grouped.Group = "pr-7"
	newer := tapSuite("newer", 30)
	newer.Group = grouped.Group
	var newerID, cancelledID string

	for _, way := range []struct {
		spec     run.Spec
		stop     func(id string) error
		status   task.Status
		reason   string
		workflow enums.WorkflowExecutionStatus
	}{
		{tapSuite("api", 41, 42, 43), func(id string) error {
			_, err := f.api.CancelRun(t.Context(), id)
			cancelledID = id
			return err
		}, task.Cancelled, "cancelled by admin", enums.WORKFLOW_EXECUTION_STATUS_CANCELED},
		{tapSuite("ui", 51, 52, 53), func(id string) error { return temporal.CancelWorkflow(t.Context(), id, "") },
			task.Cancelled, "in Temporal", enums.WORKFLOW_EXECUTION_STATUS_CANCELED},
		{tapSuite("terminate", 61, 62, 63), func(id string) error { return temporal.TerminateWorkflow(t.Context(), id, "", "") },
			task.Cancelled, "terminated", enums.WORKFLOW_EXECUTION_STATUS_TERMINATED},
		{timed, func(string) error { return nil }, task.Failed, "timeout of 2s", enums.WORKFLOW_EXECUTION_STATUS_FAILED},
		{grouped, func(string) error {
			newerID = f.startRun(newer)
			return nil
		}, task.Cancelled, `newer in the group "pr-7"`, enums.WORKFLOW_EXECUTION_STATUS_CANCELED},
	} {
		// The phone's holder keeps the attempts in the queue, so that the run is stopped at a known point.
		holder, release := holdTap(t, phone, "", func() string { return f.submit(f.chain("hold", `ACTION_CLICK {"target": "1,5"}`)) })
		id := f.startRun(way.spec)
		eventually(t, "an attempt", func() bool { return len(must(f.api.List(t.Context(), wire.Filter{Suite: way.spec.Name}))(t)) > 0 })
		if err := way.stop(id); err != nil {
			t.Fatal(err)
		}
		if ended := f.endRun(id, way.status, way.reason); ended.Counts != (run.Counts{Total: 3, NotRun: 3}) || len(ended.Cases) != 3 {
			t.Errorf("%s: got %+v, want 3 cases not run", way.spec.Name, ended)
		}
		for _, attempt := range must(f.api.List(t.Context(), wire.Filter{Run: id}))(t) {
			if attempt.Status != task.Cancelled {
				t.Errorf("%s: an attempt is %s, want it cancelled", way.spec.Name, attempt.Status)
			}
			f.ctl("retry", attempt.ID).wantRefusal(2, "--rerun-failed "+id)
		}
		eventually(t, "the workflow of "+way.spec.Name+" to close as "+way.workflow.String(), func() bool {
			return must(temporal.DescribeWorkflowExecution(t.Context(), id, ""))(t).GetWorkflowExecutionInfo().GetStatus() == way.workflow
		})
		release()
		f.end(holder, 0)
	}
	f.endRun(newerID, task.Succeeded)
	again := f.endRun(must(f.api.RerunFailed(t.Context(), cancelledID, ""))(t).ID, task.Succeeded)
	if got := slices.Sorted(slices.Values(tappedAt(phone))); !slices.Equal(got, []int{1, 1, 1, 1, 1, 30, 41, 42, 43}) {
		t.Errorf("the phone got taps at %v, want only those of its holders, the newer run of the group and the rerun", got)
	}
	if _, err := f.api.RerunFailed(t.Context(), again.ID, ""); err == nil {
		t.Error("a run without failures was run again")
	}
	if listed := must(f.api.Runs(t.Context(), wire.Filter{Suite: "api", Status: []task.Status{task.Cancelled}}))(t); len(listed) != 1 || listed[0].ID != cancelledID {
		t.Errorf("the list is %+v, want only %s", listed, cancelledID)
	}
}

func TestRunOfHigherPriorityGoesAheadAtTheNextCase(t *testing.T) {
	t.Parallel()
	// A case must outlast the start of the next, as on real phones.
	rack := startRack(t, sim.Options{Android: 1, Latency: "fast"})
	f, phones := newMachine(t).startFleet("dev", "--adb-server", rack.ADBServer()), rack.Phones()
	nightly, release := holdTap(t, phones[0], "", func() string { return f.startRun(tapSuite("low", 11, 12, 13)) })
	urgent := tapSuite("high", 91, 92, 93)
	urgent.Priority = 5
	id := f.startRun(urgent)
	eventually(t, "two urgent attempts in the queue", func() bool {
		attempts := must(f.api.List(t.Context(), wire.Filter{Run: id}))(t)
		return len(attempts) == 2 && strings.Contains(attempts[0].Reason, "leased") && strings.Contains(attempts[1].Reason, "leased")
	})
	release()
	f.endRun(id, task.Succeeded)
	f.endRun(nightly, task.Succeeded)
	var order []int
	for _, x := range tappedAt(phones[0]) {
		order = append(order, x/10)
	}
	if want := []int{1, 9, 9, 9, 1, 1}; !slices.Equal(order, want) {
		t.Errorf("the phone ran %v, want %v", order, want)
	}
}

func TestBadRunIsRefusedWhole(t *testing.T) {
	t.Parallel()
	f, _ := startDev(t, 1)
	for words, spoil := range map[string]func(*run.Spec){
		`case "1": an earlier case`:         func(s *run.Spec) { s.Cases[1].Name = "1" },
		`s.yaml:9: case "2": max_steps`:     func(s *run.Spec) { s.Cases[1].File, s.Cases[1].Line, s.Cases[1].Task.MaxSteps = "s.yaml", 9, -1 },
		"no stored flow is named":           func(s *run.Spec) { s.Cases[1].Task.Setup = &task.Flow{Name: "absent"} },
		"no build is named":                 func(s *run.Spec) { s.Cases[1].Task.Install = []task.Package{{Build: "absent"}} },
		`cannot make a cell for each "hue"`: func(s *run.Spec) { s.Each = []string{"hue"} },
		"fits the cell model=Absent":        func(s *run.Spec) { s.Matrix = []map[string]string{{"api": "1.."}, {"model": "Absent"}} },
		"no phone ever seen fits model=Odd": func(s *run.Spec) { s.Cases[1].Task.On = map[string]string{"model": "Odd"} },
	} {
		spec := tapSuite("s", 1, 2)
		spoil(&spec)
		_, err := f.api.SubmitRun(t.Context(), spec, "")
		wantContains(t, fmt.Sprint(err), words)
		plan, err := f.api.PlanRun(t.Context(), spec)
		if shown := strings.Contains(words, "model="); shown != (err == nil) || shown && !strings.Contains(fmt.Sprint(plan.Warnings), "model=") {
			t.Errorf("%s: the dry run gave %+v, %v; only a selector that fits nothing is a warning", words, plan, err)
		}
	}
	if runs, tasks := must(f.api.Runs(t.Context(), wire.Filter{}))(t), must(f.api.List(t.Context(), wire.Filter{}))(t); len(runs)+len(tasks) > 0 {
		t.Errorf("refused runs left %+v and %+v", runs, tasks)
	}
}
