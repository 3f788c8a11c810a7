package planner

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/seeded"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestEachPlantedFaultIsBlamed(t *testing.T) {
	const seeds = 200
	right, wrong, total, caught := map[run.Blame]int{}, map[run.Blame]int{}, map[run.Blame]int{}, 0
	for seed := range uint64(seeds) {
		w := newWorld(seed, 40, 3, 4, int(seed%3))
		bad, flakeRate := w.rack.Phones[w.random.IntN(12)].ID, 0.2+0.4*w.random.Float64()
		cause := func(name string, on Phone) run.Blame {
			if name == "c0" && on.Model == "m1" {
				return run.BlameModel
			}
			return map[string]run.Blame{"c1": run.BlameBuild, "c2": run.BlameFlakyTest}[name]
		}
		w.behave = func(spec task.Spec, on Phone) Outcome {
			if c := cause(spec.Name, on); on.ID == bad || c == run.BlameModel || c == run.BlameBuild && spec.Install[0].Digest == "new" ||
				c == run.BlameFlakyTest && w.random.Float64() < flakeRate {
				return fail(task.CheckFailed)
			}
			return pass()
		}
		for _, result := range w.run().Cases {
			if result.Blame == "" {
				continue
			}
			want := cause(result.Name, Phone{Model: result.Attempts[0].Model})
			if want == "" || want == run.BlameFlakyTest && result.Attempts[0].Device == bad && result.Blame == run.BlamePhone {
				want = run.BlamePhone
			}
			if total[want]++; result.Blame == want {
				right[want]++
			} else if result.Blame != run.Unsettled {
				wrong[want]++
			}
		}
		if slices.Equal(w.quarantined, []string{bad}) {
			caught++
		} else if len(w.quarantined) > 0 {
			t.Errorf("seed %d: quarantined %v, and the bad phone is %s", seed, w.quarantined, bad)
		}
	}
	for _, blame := range []run.Blame{run.BlamePhone, run.BlameModel, run.BlameBuild, run.BlameFlakyTest} {
		t.Logf("%s: %d right and %d wrong of %d", blame, right[blame], wrong[blame], total[blame])
		if right[blame] <= total[blame]*3/4 || wrong[blame] > total[blame]/30 {
			t.Errorf("%s is blamed too poorly", blame)
		}
	}
	if t.Logf("quarantined in %d of %d", caught, seeds); caught < seeds*9/10 {
		t.Error("the bad phone is missed too often")
	}
}

func summary(r run.Run) string {
	text := fmt.Sprint(r.Counts.Total, r.Counts.Passed, r.Counts.Flaky, r.Counts.Failed, r.Counts.FleetError)
	for _, c := range r.Cases {
		text += fmt.Sprintln(c.Name, c.Cell, c.Verdict, c.Gates, c.Blame, len(c.Attempts))
	}
	return text
}

func TestPromisesHoldWhateverTheAttemptsDo(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		n := func(label string, low, high int) int { return rapid.IntRange(low, high).Draw(t, label) }
		w := newWorld(uint64(n("seed", 0, 1e6)), n("cases", 1, 12), n("models", 1, 3), n("phones", 1, 3), n("retries", 0, 2))
		budgets, stopAt, steps := [2]int{n("retry budget", 0, 9), n("blame budget", 0, 9)}, n("stop", 0, 150), 0
		w.in.Spec.RetryBudget, w.in.Spec.BlameBudget, w.in.Spec.Repeat = &budgets[0], &budgets[1], n("repeat", 0, 2)
		w.behave = func(task.Spec, Phone) Outcome {
			outcome := []Outcome{pass(), pass(), fail(task.CheckFailed), fail(task.AppCrashed), fail(task.DeviceUnavailable)}[w.random.IntN(5)]
			outcome.OutsideEffects = w.random.IntN(5) == 0
			return outcome
		}
		w.between = func(p *Planner) {
			if steps++; steps == stopAt {
				p.Stop(TimedOut)
			}
			rebuilt := w.rebuilt()
			rebuilt.Stop(p.halt)
			if got, want := summary(rebuilt.Judge()), summary(p.Judge()); got != want {
				t.Fatalf("rebuilt:\n%s\nlive:\n%s", got, want)
			}
		}
		ended, seen, spent := w.run(), map[string]bool{}, [2]int{}
		for _, c := range w.decided {
			seen[c.Name+c.Cell] = true
		}
		if len(seen) != len(w.decided) || len(seen) != len(ended.Cases) || len(seen) != ended.Counts.Total || !ended.Status.Final() {
			t.Fatalf("%d decisions on %d cases, in a run that is %s with %+v", len(w.decided), len(seen), ended.Status, ended.Counts)
		}
		reached := map[[3]int]bool{}
		for _, record := range w.records {
			o := record.Order
			if reached[[3]int{o.Case, o.Cell, o.Round}] || seen[o.ID] {
				t.Fatalf("%+v repeats outside effects, or an id", o)
			}
			if seen[o.ID] = true; record.Outcome.OutsideEffects {
				reached[[3]int{o.Case, o.Cell, o.Round}], reached[[3]int{o.Case, o.Cell, probeRound}] = true, true
			}
			if o.Purpose == Retry {
				spent[0]++
			} else if o.Round == probeRound {
				spent[1]++
			}
		}
		if spent[0] > budgets[0] || spent[1] > budgets[1] {
			t.Fatalf("spent %v of %v", spent, budgets)
		}
	})
}

func TestRunsEndAsTheyShould(t *testing.T) {
	crashOn := func(where func(Phone) bool) func(*world) {
		return func(w *world) {
			w.behave = func(_ task.Spec, on Phone) Outcome {
				if where(on) {
					return fail(task.AppCrashed)
				}
				return pass()
			}
		}
	}
	split := func(tests ...task.Test) func(*world) {
		return func(w *world) {
			w.in.Spec.Cases[0].Task.Instrumentation = &task.Instrumentation{Split: "class"}
			w.behave = func(task.Spec, Phone) Outcome { return Outcome{Attempt: pass().Attempt, Tests: tests} }
		}
	}
	for name, c := range map[string]struct {
		arrange                   func(*world)
		exit, passed, maxAttempts int
	}{
		"broken build":       {crashOn(func(Phone) bool { return true }), 1, 0, 20},
		"bad model":          {crashOn(func(p Phone) bool { return p.Model == "m0" }), 1, 30, 100},
		"offline cell":       {func(w *world) { w.rack.Phones[0].State, w.rack.Phones[1].State = "offline", "offline" }, 5, 30, 31},
		"empty cell":         {func(w *world) { w.in.Spec.Matrix = []selector{{"model": "m0"}, {"model": "gone"}} }, 5, 30, 30},
		"case fits no cell":  {func(w *world) { w.in.Spec.Cases[0].Task.On = selector{"model": "gone"} }, 5, 58, 58},
		"case fits one cell": {func(w *world) { w.in.Spec.Cases[0].Task.On = selector{"model": "m1,gone"} }, 0, 59, 59},
		"cancelled":          {func(w *world) { w.between = func(p *Planner) { p.Stop(Cancelled) } }, 6, 0, 0},
		"split":              {split(task.Test{Class: "A", Method: "x"}, task.Test{Class: "A", Method: "y"}, task.Test{Class: "B"}), 0, 62, 64},
		"empty listing":      {split(), 5, 58, 60},
	} {
		w := newWorld(1, 30, 2, 2, 0)
		c.arrange(w)
		if r := w.run(); r.ExitCode != c.exit || r.Counts.Passed != c.passed || len(w.records) > c.maxAttempts || len(w.quarantined) > 0 {
			t.Errorf("%s: exit %d, %+v, %d attempts, quarantined %v", name, r.ExitCode, r.Counts, len(w.records), w.quarantined)
		}
	}
}

func bigWorld(executions int, history bool) *world {
	w := newWorld(1, executions/10, 10, 20, 0)
	if history {
		past := map[string]time.Duration{}
		for i, c := range w.in.Spec.Cases {
			past[c.Name] = time.Duration(float64(w.lengths[i]) * (0.9 + 0.2*w.random.Float64()))
		}
		w.in.Expected = func(name, _ string) time.Duration { return past[name] }
	}
	return w
}

func (w *world) overIdeal() float64 {
	return float64(w.took) * float64(len(w.rack.Phones)) / float64(w.work)
}

func TestTheRackIsKeptBusyWithAShortQueue(t *testing.T) {
	w := bigWorld(1800, true)
	if w.run(); w.overIdeal() > 1.10 || w.mostQueued > 30 {
		t.Errorf("took %.3f times the ideal, with up to %d in the queue", w.overIdeal(), w.mostQueued)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, executions := range []int{1800, 36_000} {
		for _, history := range []bool{true, false} {
			b.Run(fmt.Sprintf("%d/history=%t", executions, history), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					w := bigWorld(executions, history)
					w.run()
					b.ReportMetric(w.overIdeal(), "x-ideal")
				}
			})
		}
	}
}
