package e2e

import (
	"crypto/rand"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/worker"

	"github.com/phonefleet/phonefleet/activities"
	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/running"
	"github.com/phonefleet/phonefleet/internal/running/runningtest"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/workflows"
)

// BenchmarkLargeRun drives stand-in attempts on 200 phones of 12 models through the real workflow, planner and store.
// Every step is a stretch of its own, which makes far more history than the ten minutes of a real one.
func BenchmarkLargeRun(b *testing.B) {
	const models, queue = 12, "stand-ins"
	temporal := newMachine(b).startFleet("serve").backends().Temporal
	for _, executions := range []int{9000, 18_000, 36_000} {
		b.Run(fmt.Sprint(executions), func(b *testing.B) {
			fleet := runningtest.NewFleet(200, models)
			stored := must(store.Open(b.Context(), natstest.Start(b)()))(b)
			runs := must(running.Open(b.Context(), running.Options{Store: stored, Attempts: fleet, Pool: fleet, Temporal: temporal, Queue: queue}))(b)
			defer runs.Close()
			driver := worker.New(temporal, queue, worker.Options{})
			workflows.Register(driver)
			activities.RegisterRuns(driver, runs)
			if err := driver.Start(); err != nil {
				b.Fatal(err)
			}
			defer driver.Stop()

			var id string
			before, peak := liveHeap(), 0.0
			for b.Loop() {
				id = run.IDPrefix + strings.ToLower(rand.Text())
				runningtest.Submit(b, runs, id, executions/models)
				for len(runs.Unfinished()) > 0 {
					peak = max(peak, liveHeap()-before)
					time.Sleep(200 * time.Millisecond)
				}
			}
			if ended := must(runs.Run(b.Context(), id))(b); ended.Status != task.Succeeded || ended.Counts.Passed != executions {
				b.Fatalf("the run %s with %+v", ended.Status, ended.Counts)
			}
			var events, bytes int64
			listed := must(temporal.ListWorkflow(b.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: fmt.Sprintf("Run = %q", id)}))(b).GetExecutions()
			for _, part := range listed {
				info := must(temporal.DescribeWorkflowExecution(b.Context(), id, part.GetExecution().GetRunId()))(b).GetWorkflowExecutionInfo()
				events, bytes = max(events, info.GetHistoryLength()), max(bytes, info.GetHistorySizeBytes())
			}
			if events == 0 || events > 10_240 || bytes > 10<<20 { // where Temporal begins to warn
				b.Errorf("the longest history has %d events and %d bytes", events, bytes)
			}
			b.ReportMetric(float64(len(listed)), "histories")
			b.ReportMetric(float64(events), "events")
			b.ReportMetric(float64(bytes)/1e3, "history-kB")
			b.ReportMetric(peak/1e6, "heap-MB")
			b.ReportMetric(peak/float64(executions), "heap-B/execution")
		})
	}
}

func liveHeap() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc)
}

// BenchmarkAcceptRun times the submission of 36,000 cases for 12 phones, over HTTP and until the answer has been read.
func BenchmarkAcceptRun(b *testing.B) {
	f, _ := startDev(b, 12)
	xs := make([]int, 36_000)
	for i := range xs {
		xs[i] = i
	}
	spec := tapSuite("large", xs...)
	spec.On = map[string]string{"platform": "android"}
	for b.Loop() {
		id := f.startRun(spec)
		b.StopTimer()
		must(f.api.CancelRun(b.Context(), id))(b)
		f.endRun(id, task.Cancelled)
		b.StartTimer()
	}
}
