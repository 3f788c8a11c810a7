package flow_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/control"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/data"
	"github.com/phonefleet/phonefleet/internal/task"
)

// move stands for any node that acts. Its parameter says how that goes.
var move = flow.Type{
	Name: "MOVE", Success: "moved", Dangerous: flow.Always, HarmonyOS: flow.Standing{Level: flow.Unavailable},
	Params: []flow.Param{{Name: "goes"}, {Name: "risk"}},
	Run: func(ctx context.Context, v *flow.Visit) error {
		output, err := v.Act(ctx, "move", func() (*flow.Move, error) {
			if v.Text("goes") == "amiss" {
				return nil, errors.New("nothing matches")
			}
			return &flow.Move{Summary: "Move " + v.Node.Key, Risk: task.Risk(v.Text("risk")), Do: func(ctx context.Context, _ adapters.Device) (string, error) {
				if v.Text("goes") == "unanswered" {
					<-ctx.Done()
					return "", flow.ErrUnanswered
				}
				return "done", nil
			}}, nil
		})
		v.Set("output", flow.String(output))
		return v.Report(err)
	},
}

var types = flow.NewCatalogue(control.Types, data.Types, []flow.Type{move})

func newBench(t testing.TB) *flowtest.Bench {
	return flowtest.Pure(t, control.Types, data.Types, []flow.Type{move})
}

func outcome(run *flowtest.Run, strict bool) string {
	if failure, halted := errors.AsType[*task.Failure](run.Halt); halted {
		return "halted " + failure.Reason
	}
	switch result := run.Verdict(strict); {
	case result.Failure != nil:
		return result.Failure.Reason
	case result.Verified:
		return "verified"
	default:
		return "passed"
	}
}

func TestVerdicts(t *testing.T) {
	const amiss, reads = `MOVE {"goes": "amiss"}`, `ACTION_LOG {"message": "${moved}"}`
	for _, c := range []struct {
		lenient, strict string
		nodes           []string
	}{
		{"passed", "passed", []string{"MOVE"}},
		{"verified", "verified", []string{`MOVE {"require": "moved"}`}},
		{"verified", "verified", []string{"MOVE", `ACTION_SET_VARIABLE {"name": "copy", "value": "${output}"}`, `ACTION_ASSERT {"condition": "copy == done"}`}},
		{"passed", "passed", []string{"MOVE", `ACTION_ASSERT {"condition": "last_node == n1"}`, `ACTION_ASSERT {"condition": "1 < 2"}`}},
		{"passed", "passed", []string{"MOVE", `ACTION_SET_VARIABLE {"name": "moved", "value": true, "require": "moved"}`}},
		{"NODE_FAILED", "NODE_FAILED", []string{`ACTION_SET_VARIABLE {"name": "x", "value": "true", "require": "x"}`}},
		{"NODE_FAILED", "NODE_FAILED", []string{`MOVE {"goes": "amiss", "require": "moved"}`, `MOVE {"require": "moved"}`}},
		{"passed", "UNREAD_MISS", []string{amiss, "ACTION_TRY_CATCH"}},
		{"passed", "passed", []string{amiss, reads}},
		{"passed", "UNREAD_MISS", []string{amiss, "MOVE", reads}},
		{"passed", "passed", []string{`MOVE {"goes": "amiss", "optional": true}`}},
		{"passed", "passed", []string{`ACTION_JOIN {"require": "unset"}`}},
		{"halted RISK_NOT_ALLOWED", "halted RISK_NOT_ALLOWED", []string{`MOVE {"risk": "money"}`}},
		{"halted UNKNOWN_NODE_TYPE", "halted UNKNOWN_NODE_TYPE", []string{"NEWER"}},
		{"passed", "passed", slices.Repeat([]string{"ACTION_JOIN"}, flow.MaxVisits)},
		{"STEP_CAP", "STEP_CAP", slices.Repeat([]string{"ACTION_JOIN"}, flow.MaxVisits+1)},
	} {
		run := newBench(t).Flow(flowtest.Chain(c.nodes...))
		if lenient, strict := outcome(run, false), outcome(run, true); lenient != c.lenient || strict != c.strict {
			t.Errorf("%.200s: %s and %s under strict, want %s and %s", fmt.Sprint(c.nodes), lenient, strict, c.lenient, c.strict)
		}
		if c.strict == "UNREAD_MISS" && len(run.Verdict(false).Warnings) != 1 {
			t.Errorf("%q: the warnings are %q", c.nodes, run.Verdict(false).Warnings)
		}
	}
}

func TestARetryNeverPaysTwice(t *testing.T) {
	for want, pay := range map[string]string{
		"halted RISK_NOT_ALLOWED":  `{"risk": "money", "require": "receipt"}`,
		"halted UNANSWERED_ACTION": `{"risk": "money", "goes": "unanswered", "node_timeout_ms": 100}`,
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t)
			b.Direct.Allow = []task.Risk{task.Money}
			run := b.Flow(flowtest.Graph(`r ACTION_RETRY {"target": "pay"}`, "pay MOVE "+pay+" -> r"))
			if got := outcome(run, false); got != want || len(run.Log) > 1 {
				t.Errorf("%s, want %s; the log: %q", got, want, run.Log)
			}
		})
	}
}

func TestALongWaitIsHandedToTheCaller(t *testing.T) {
	main, _ := flow.Parse([]byte(flowtest.Chain(`ACTION_DELAY {"ms": 60000}`)))
	synctest.Test(t, func(t *testing.T) {
		machine, began := flow.Machine{Environment: newBench(t).Environment, Program: flow.Program{Main: main}, State: flow.NewState(main, nil)}, time.Now()
		if pause, err := machine.Run(t.Context(), began.Add(time.Second)); err != nil || pause.WakeAt.Sub(began) != time.Minute || time.Since(began) != 0 {
			t.Errorf("%+v, %v after %s", pause, err, time.Since(began))
		}
	})
}

func TestRunawayFlowsAreStopped(t *testing.T) {
	for want, nodes := range map[string][]string{
		"16 MiB":         {`a ACTION_SET_VARIABLE {"name": "x", "value": "${x}${x}"} -> a`},
		"10000 failures": {`f ACTION_FORK {"targets": "a,a,a,a,a,a,a,a,a,a,a"}`, `a ACTION_ASSERT {"condition": "u"} -> a`},
	} {
		if run := newBench(t).Flow(flowtest.Graph(nodes...)); outcome(run, false) != "halted FLOW_LIMIT" || !strings.Contains(run.Halt.Error(), want) {
			t.Errorf("%v, want %q", run.Halt, want)
		}
	}
}

func TestNumbersAreWrittenAsJavaDoes(t *testing.T) {
	tenth := 0.1
	for want, n := range map[string]float64{
		"5.0": 5, "-0.0": math.Copysign(0, -1), "9999999.0": 9999999, "1.0E7": 1e7, "1.23456789E7": 12345678.9, "0.001": 1e-3, "1.5E-4": 1.5e-4, "-1.0E-10": -1e-10,
		"0.30000000000000004": tenth + 0.2, "1.7976931348623157E308": math.MaxFloat64, "4.9E-324": math.SmallestNonzeroFloat64, "NaN": math.NaN(), "-Infinity": math.Inf(-1),
	} {
		read, ok := flow.ParseNumber(want)
		if got := flow.Double(n).Text(); got != want || !ok || flow.Double(read).Text() != want {
			t.Errorf("%v is written %s, want %s, which is read as %v", n, got, want, read)
		}
	}
}

func interpolated(t *testing.T, text string) string {
	echo := flow.Type{Name: "ECHO", Run: func(_ context.Context, v *flow.Visit) error {
		v.Set("out", flow.String(v.Interpolate(text)))
		return nil
	}}
	b := flowtest.Pure(t, []flow.Type{echo})
	b.Inputs = map[string]flow.Value{"a": flow.String("${b}"), "b": flow.Int(1), "a.b": flow.List(flow.Bool(true), flow.Map(flow.Field{Name: "k", Value: flow.Double(2)})), "名": flow.String("$1")}
	return b.Nodes("ECHO").Variables["out"].Str
}

func TestInterpolation(t *testing.T) {
	const text, want = "${a} ${a.b} ${名} ${u} $${b}} ${a-b} ${x[0]} ${ b } ${} ${", "${b} [true, {k=2.0}] $1 null $1} ${a-b} ${x[0]} ${ b } ${} ${"
	if got := interpolated(t, text); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzInterpolation(f *testing.F) {
	f.Add("${a}${${b}} ${a-b", "${名}}")
	f.Fuzz(func(t *testing.T, left, right string) {
		if got, want := interpolated(t, left+" "+right), interpolated(t, left)+" "+interpolated(t, right); got != want {
			t.Errorf("together %q, apart %q", got, want)
		}
		if len(flow.Placeholders(left)) == 0 && interpolated(t, left) != flow.String(left).Str {
			t.Errorf("%q has no placeholder, and changed", left)
		}
	})
}

func benchmarkRun(b *testing.B, source string) {
	main, err := flow.Parse([]byte(source))
	if err != nil {
		b.Fatal(err)
	}
	environment, steps := newBench(b).Environment, 0
	for b.Loop() {
		machine := flow.Machine{Environment: environment, Program: flow.Program{Main: main}, State: flow.NewState(main, nil)}
		if pause, err := machine.Run(b.Context(), time.Time{}); !pause.Done {
			b.Fatal(err)
		}
		steps += machine.State.Steps
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(steps), "ns/node")
}

func BenchmarkThousandPureNodes(b *testing.B) {
	benchmarkRun(b, flowtest.Chain(slices.Repeat([]string{
		`ACTION_MATH {"operation": "add", "a": "${n}", "b": 1, "output_var": "n"}`, `ACTION_SET_VARIABLE {"name": "s", "value": "item ${n}"}`,
		`ACTION_TEXT_OPERATION {"action": "uppercase", "input": "s"}`, `ACTION_ASSERT {"condition": "n > 0"}`,
	}, 250)...))
}

// The cost of a node should not depend on how many paths and misses there are.
func BenchmarkForksThatMiss(b *testing.B) {
	for _, forks := range []int{2, 16, 256} {
		b.Run(fmt.Sprint(forks), func(b *testing.B) {
			benchmarkRun(b, flowtest.Graph(append([]string{`f ACTION_FORK {"targets": "` + strings.Repeat("m0,", forks) + `"} -> j`, "j ACTION_JOIN"}, missing(30)...)...))
		})
	}
}

func missing(count int) (nodes []string) {
	for i := range count {
		nodes = append(nodes, fmt.Sprintf(`m%d MOVE {"goes": "amiss"} -> m%d`, i, i+1))
	}
	return append(nodes, fmt.Sprintf("m%d ACTION_JOIN", count))
}

func TestARetrysFirstAttemptMayPayInALoop(t *testing.T) {
	for want, after := range map[string]string{"passed": "MOVE", "halted RISK_NOT_ALLOWED": `MOVE {"require": "receipt"}`} {
		b := newBench(t)
		b.Direct.Allow = []task.Risk{task.Money}
		run := b.Flow(flowtest.Graph(`r ACTION_RETRY {"target": "each", "interval_ms": 0}`, `each ACTION_LOOP {"times": 3, "body_node": "pay"} -> after`,
			`pay MOVE {"risk": "money"} -> each`, "after "+after+" -> r"))
		if got, paid := outcome(run, false), strings.Count(fmt.Sprint(run.Log), "Move pay"); got != want || paid != 3 {
			t.Errorf("%s after %d payments, want %s after 3", got, paid, want)
		}
	}
}

func TestForksThatAreJoinedDoNotUseUpTheLimit(t *testing.T) {
	run := newBench(t).Flow(flowtest.Graph(`l ACTION_LOOP {"times": 300, "body_node": "f"}`, `f ACTION_FORK {"targets": "a,a"} -> j`, "j ACTION_JOIN -> l",
		`a ACTION_MATH {"operation": "add", "a": "n", "b": 1, "output_var": "n"}`))
	if run.Want(`{"n": 600.0}`); run.Halt != nil {
		t.Error(run.Halt)
	}
	if run := newBench(t).Flow(flowtest.Graph(`f ACTION_FORK {"targets": "f"}`)); outcome(run, false) != "halted FLOW_LIMIT" {
		t.Errorf("a path that forks itself: %v", run.Halt)
	}
}

func TestCallsDoNotMultiplyTheStepCapWithoutEnd(t *testing.T) {
	looping := func(body string) string {
		return flowtest.Graph(`l ACTION_LOOP {"times": 400, "body_node": "b"}`, "b "+body+" -> l")
	}
	inner, _ := flow.Parse([]byte(looping("ACTION_MATH")))
	b := newBench(t)
	b.Called = map[string]*flow.Flow{"inner": inner}
	if run := b.Flow(looping(`ACTION_CALL_FLOW {"flow": "inner"}`)); outcome(run, false) != "halted STEP_CAP" {
		t.Errorf("%s after %d visits", outcome(run, false), run.Steps)
	}
}

func TestARetryDoesNotPayAgainByAnotherNode(t *testing.T) {
	for first, want := range map[string]string{`"risk": "money"`: "halted RISK_NOT_ALLOWED", `"goes": "amiss"`: "passed"} {
		b := newBench(t)
		b.Direct.Allow = []task.Risk{task.Money}
		run := b.Flow(flowtest.Graph(`r ACTION_RETRY {"target": "way", "interval_ms": 0}`, `way CONDITION_SWITCH {"expression": "retry_count_r == 0"} -> true:text false:pixel`,
			`text MOVE {`+first+`, "require": "receipt"} -> r`, `pixel MOVE {"risk": "money"} -> r`))
		if got := outcome(run, false); got != want {
			t.Errorf("after %s: %s, want %s; the log: %q", first, got, want, run.Log)
		}
	}
}
