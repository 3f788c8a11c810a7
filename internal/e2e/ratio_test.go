package e2e

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"go.temporal.io/sdk/activity"
	temporal "go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	ratioTaps   = 30
	ratioPhones = 200
	// activitiesPerStep is for observe, decide, act and verify.
	activitiesPerStep = 4
)

// BenchmarkRatio measures Phonefleet beside a limit or a peer, in turns and on the same simulated phones.
// Each round of -benchtime measures both once, and the medians are reported.
func BenchmarkRatio(b *testing.B) {
	b.Run("FlowStock", func(b *testing.B) { flowAgainstBareLoop(b, "stock") })
	b.Run("FlowFast", func(b *testing.B) { flowAgainstBareLoop(b, "fast") })
	b.Run("FlowMobileMCP", func(b *testing.B) { flowAgainstPeer(b, mobileMCP) })
	b.Run("FlowAgentDevice", func(b *testing.B) { flowAgainstPeer(b, agentDevice) })
	b.Run("AgentStep", agentStep)
	b.Run("FlowRate", func(b *testing.B) { rateAgainstEmptyActivities(b, nextFlow(900)) })
	b.Run("AgentRate", func(b *testing.B) { rateAgainstEmptyActivities(b, nextGoal(task.MaxSteps)) })
	b.Run("FirstCommand", firstCommand)
}

func compare(b *testing.B, unit string, ours, theirs func() float64) {
	var our, their []float64
	for b.Loop() {
		our, their = append(our, ours()), append(their, theirs())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(our), "ours-"+unit)
	b.ReportMetric(median(their), "theirs-"+unit)
	b.ReportMetric(median(our)/median(their), "ratio")
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func millis(d time.Duration) float64 { return d.Seconds() * 1000 }

// timeFlow runs from the submission until the client has the verdict, so it includes the lease and the evidence.
func (f *tracedFleet) timeFlow() float64 {
	f.awaitIdle()
	return millis(f.pagers[0].timeTaps(f.t, ratioTaps, func() {
		if ended := f.complete(nextFlow(ratioTaps)); ended.Status != task.Succeeded {
			f.t.Fatalf("the flow %s: %v", ended.Status, ended.Failure)
		}
	}))
}

func (f *tracedFleet) awaitIdle() {
	eventually(f.t, "every phone to be ready", func() bool {
		return len(must(f.api.Devices(f.t.Context(), "state="+string(devicepool.Ready)))(f.t)) == len(f.pagers)
	})
}

func flowAgainstBareLoop(b *testing.B, latency string) {
	f := startTraced(b, nil, 0)
	adbServer, phone := f.addPhones(1, latency), f.pagers[0]
	compare(b, "ms", f.timeFlow, func() float64 {
		return millis(phone.timeTaps(b, ratioTaps, func() { bareLoop(b, adbServer, phone, ratioTaps, 0) }))
	})
}

// agentStep takes a step's time from the phone's record, as the mean gap between taps.
func agentStep(b *testing.B) {
	const thinking = 100 * time.Millisecond
	f := startTraced(b, nil, thinking)
	adbServer, phone := f.addPhones(1, "fast"), f.pagers[0]
	gap := func(work func()) func() float64 {
		return func() float64 {
			phone.timeTaps(b, ratioTaps, work)
			taps := phone.tapTimes()
			return millis(taps[len(taps)-1].Sub(taps[len(taps)-ratioTaps])) / (ratioTaps - 1)
		}
	}
	compare(b, "ms", gap(func() { f.complete(nextGoal(ratioTaps)) }), gap(func() { bareLoop(b, adbServer, phone, ratioTaps, thinking) }))
}

// stepRate watches for a while once every phone has made a step, so that starting and ending count for neither side.
// It sums each phone's own pace, because the phones move in waves that a plain count would cut through.
func stepRate(t testing.TB, steps func(phone int) []time.Time) (rate float64) {
	const window = 25 * time.Second
	for phone := range ratioPhones {
		eventually(t, "each phone's first step", func() bool { return len(steps(phone)) > 0 })
	}
	began := time.Now()
	time.Sleep(window)
	for phone := range ratioPhones {
		if at := slices.DeleteFunc(steps(phone), began.After); len(at) > 1 {
			rate += float64(len(at)-1) / at[len(at)-1].Sub(at[0]).Seconds()
		}
	}
	return rate
}

func (p *pager) tapTimes() (times []time.Time) {
	for _, input := range p.Record() {
		if input.Kind == "tap" {
			times = append(times, input.At)
		}
	}
	return times
}

// rateAgainstEmptyActivities gives each measurement a new server, because ending 200 workflows keeps one busy.
func rateAgainstEmptyActivities(b *testing.B, spec task.Spec) {
	compare(b, "steps/s", func() float64 {
		f := startTraced(b, nil, 0)
		defer f.kill()
		f.addPhones(ratioPhones, "none")
		f.ctl("device", "drain", "--on", "id=*").wantExit(0) // so that all begin together
		for range ratioPhones {
			f.begin(spec)
		}
		f.ctl("device", "enable", "--on", "id=*").wantExit(0)
		rate := stepRate(b, func(phone int) []time.Time { return f.pagers[phone].tapTimes() })
		if failed := must(f.api.List(b.Context(), wire.Filter{Status: []task.Status{task.Failed}}))(b); len(failed) > 0 {
			b.Fatalf("a task failed: %v", failed[0].Failure)
		}
		return rate
	}, func() float64 {
		f := startTraced(b, nil, 0)
		defer f.kill()
		empty := startEmpty(f.fleet, ratioPhones)
		defer empty.stop()
		for phone := range ratioPhones {
			empty.begin(phone, activitiesPerStep*task.MaxSteps)
		}
		return stepRate(b, empty.stepTimes)
	})
}

func (f *tracedFleet) kill() {
	for _, daemon := range append(f.hosts, f.fleetd) {
		daemon.kill()
	}
}

// firstCommand reads from the task's trace when its first command went to the phone.
func firstCommand(b *testing.B) {
	const tries = 9
	spans := &receiver{spans: map[string]*tracepb.Span{}}
	f := startTraced(b, spans, 0)
	f.addPhones(1, "none")
	empty := startEmpty(f.fleet, 1)
	defer empty.stop()
	compare(b, "ms", func() float64 {
		submitted := map[string]time.Time{}
		for range tries {
			f.awaitIdle()
			time.Sleep(200 * time.Millisecond)
			began := time.Now()
			submitted[f.complete(nextFlow(1)).TraceID] = began
		}
		var waits []float64
		for trace, began := range submitted {
			eventually(b, "a task's commands to be exported", func() bool { return !spans.firstCommand(trace).IsZero() })
			waits = append(waits, millis(spans.firstCommand(trace).Sub(began)))
		}
		return median(waits)
	}, func() float64 {
		var times []float64
		for range tries {
			time.Sleep(200 * time.Millisecond)
			began := time.Now()
			if err := empty.begin(0, 1).Get(b.Context(), nil); err != nil {
				b.Fatal(err)
			}
			times = append(times, millis(time.Since(began)))
		}
		return median(times)
	})
}

func (r *receiver) firstCommand(trace string) (first time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, span := range r.spans {
		began := time.Unix(0, int64(span.GetStartTimeUnixNano()))
		if hex.EncodeToString(span.GetTraceId()) == trace && strings.HasPrefix(span.GetName(), "adb ") && (first.IsZero() || began.Before(first)) {
			first = began
		}
	}
	return first
}

// emptyWork is Temporal alone: workflows of activities that do nothing, with a worker for each phone and the product's worker options.
type emptyWork struct {
	t       testing.TB
	client  temporal.Client
	mu      sync.Mutex
	done    map[int][]time.Time // when each activity ran, by phone
	workers []worker.Worker
	// arriving holds each workflow at its first activity until all have one.
	arriving sync.WaitGroup
}

const emptyName = "empty"

func startEmpty(f *fleet, phones int) *emptyWork {
	e := &emptyWork{t: f.t, client: f.backends().Temporal, done: map[int][]time.Time{}}
	e.arriving.Add(phones)
	central := worker.New(e.client, emptyName, worker.Options{WorkflowTaskPollerBehavior: worker.NewPollerBehaviorAutoscaling(
		worker.PollerBehaviorAutoscalingOptions{InitialNumberOfPollers: 8, MinimumNumberOfPollers: 8, MaximumNumberOfPollers: 8})})
	central.RegisterWorkflowWithOptions(func(ctx workflow.Context, phone, activities int) (err error) {
		ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{TaskQueue: fmt.Sprint(emptyName, phone), StartToCloseTimeout: time.Minute})
		for i := 0; i < activities && err == nil; i++ {
			err = workflow.ExecuteActivity(ctx, emptyName).Get(ctx, nil)
		}
		return err
	}, workflow.RegisterOptions{Name: emptyName})
	e.workers = append(e.workers, central)
	for phone := range phones {
		w := worker.New(e.client, fmt.Sprint(emptyName, phone), worker.Options{DisableWorkflowWorker: true, MaxConcurrentActivityTaskPollers: 1})
		arrive := sync.OnceFunc(e.arriving.Done)
		w.RegisterActivityWithOptions(func(context.Context) error {
			arrive()
			e.arriving.Wait()
			e.mu.Lock()
			defer e.mu.Unlock()
			e.done[phone] = append(e.done[phone], time.Now())
			return nil
		}, activity.RegisterOptions{Name: emptyName})
		e.workers = append(e.workers, w)
	}
	for _, w := range e.workers {
		if err := w.Start(); err != nil {
			f.t.Fatal(err)
		}
	}
	return e
}

func (e *emptyWork) begin(phone, activities int) temporal.WorkflowRun {
	return must(e.client.ExecuteWorkflow(e.t.Context(), temporal.StartWorkflowOptions{TaskQueue: emptyName}, emptyName, phone, activities))(e.t)
}

func (e *emptyWork) stepTimes(phone int) (times []time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for step := range slices.Chunk(e.done[phone], activitiesPerStep) {
		times = append(times, step[0])
	}
	return times
}

func (e *emptyWork) stop() {
	var stopping sync.WaitGroup
	for _, w := range e.workers {
		stopping.Go(w.Stop)
	}
	stopping.Wait()
}

// BenchmarkScale queues ten one-tap flows for each phone at once, and runs them all. The large case takes about half an hour.
func BenchmarkScale(b *testing.B) {
	for _, phones := range []int{100, 1000} {
		b.Run(fmt.Sprint(phones), func(b *testing.B) {
			tasks := 10 * phones
			for b.Loop() {
				f := startTraced(b, nil, 0)
				f.addPhones(phones, "none")
				cpu := func() (sum time.Duration) {
					for _, daemon := range append(f.hosts, f.fleetd) {
						sum += daemon.cpuTime()
					}
					return sum
				}
				f.ctl("device", "drain", "--on", "id=*").wantExit(0) // or the first would end before the last is queued
				before := cpu()
				for range tasks {
					f.begin(nextFlow(1))
				}
				f.ctl("device", "enable", "--on", "id=*").wantExit(0)
				open := wire.Filter{Status: []task.Status{task.Queued, task.Running, task.Recovering}, Limit: 1}
				for len(must(f.api.List(b.Context(), open))(b)) > 0 {
					time.Sleep(time.Second)
				}
				b.ReportMetric(millis(cpu()-before)/float64(tasks), "cpu-ms/task")
				b.ReportMetric(f.fleetd.megabytes("VmHWM"), "fleetd-MB")
				taps := 0
				for _, phone := range f.pagers {
					taps += int(phone.turned.Load())
				}
				if taps != tasks {
					b.Errorf("%d tasks made %d taps", tasks, taps)
				}
				f.kill()
			}
		})
	}
}

func (p *process) cpuTime() time.Duration {
	const tick = 10 * time.Millisecond
	stat := must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.command.Process.Pid)))(p.t)
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	return time.Duration(must(strconv.Atoi(fields[11]))(p.t)+must(strconv.Atoi(fields[12]))(p.t)) * tick
}
