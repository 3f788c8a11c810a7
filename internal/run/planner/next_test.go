package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

func (w *world) lease(pool string, items, cases int) {
	w.rack.Pools = map[string]int{pool: items}
	for i := range cases {
		w.in.Spec.Cases[i].Task.Resources = map[string]string{"account": pool}
	}
}

func (w *world) knowLengths() {
	w.in.Expected = func(name, _ string) time.Duration {
		return w.lengths[slices.IndexFunc(w.in.Spec.Cases, func(c run.Case) bool { return c.Name == name })]
	}
}

func TestCasesWithResourcesTakeNoMorePhonesThanTheirPoolHasItems(t *testing.T) {
	w, most := newWorld(1, 40, 2, 3, 0), 0
	w.lease("users", 2, 6)
	w.between = func(p *Planner) {
		most = max(most, len(slices.DeleteFunc(slices.Collect(maps.Values(p.flying)), func(a *attempt) bool { return a.order.Case >= 6 })))
	}
	if ended := w.run(); ended.Counts.Passed != 80 || most != 2 || w.records[0].Order.Case >= 6 || w.overIdeal() > 1.15 {
		t.Errorf("%+v, with %d items in use at once, case %d first, and %.2f times the ideal", ended.Counts, most, w.records[0].Order.Case, w.overIdeal())
	}
}

func TestCellsThatSharePhonesEachRunEveryCase(t *testing.T) {
	w := newWorld(1, 30, 2, 2, 0)
	w.in.Spec.Each, w.in.Spec.Matrix = nil, []selector{{"platform": "android"}, {"model": "m0"}}
	w.knowLengths()
	ended := w.run()
	for _, c := range ended.Cases {
		if len(c.Attempts) != 1 || c.Cell == "model=m0" && c.Attempts[0].Model != "m0" {
			t.Errorf("got %+v", c)
		}
	}
	if ended.Counts != (run.Counts{Total: 60, Passed: 60}) || w.mostQueued > 2 {
		t.Errorf("%+v, with up to %d in the queue", ended.Counts, w.mostQueued)
	}
}

func TestPlanNamesTheBottleneck(t *testing.T) {
	for want, arrange := range map[string]func(*world){
		"3m0s the cell model=m0, with 2 phones": func(*world) {},
		"6m0s the cell model=m1":                func(w *world) { w.rack.Phones[3].State = "offline" },
		"8m0s the resource pool users, of 1":    func(w *world) { w.lease("users", 1, 4) },
		"1h0m0s the case c2":                    func(w *world) { w.lengths[2] = time.Hour },
	} {
		w := newWorld(1, 6, 2, 2, 0)
		w.lengths = slices.Repeat([]time.Duration{time.Minute}, 6)
		w.knowLengths()
		arrange(w)
		w.lay()
		plan := Plan(w.in, w.rack)
		if got := fmt.Sprint(time.Duration(plan.Estimate), " ", plan.Bottleneck); !strings.HasPrefix(got, want) || plan.Executions != 12 || len(plan.Warnings) > 0 {
			t.Errorf("got %q of %+v, want %q", got, plan, want)
		}
		if w.run(); w.took != time.Duration(plan.Estimate) {
			t.Errorf("%s: the run took %s", want, w.took)
		}
	}
}

func TestWhatWasGivenUpStaysSoAfterARestart(t *testing.T) {
	for name, c := range map[string]struct{ arrange, meanwhile func(*world) }{
		"a cell whose phones return": {
			func(w *world) {
				w.in.Spec.Each, w.in.Spec.Matrix = nil, []selector{{"model": "m0"}, {"platform": "android"}}
				w.rack.Phones[0].State, w.rack.Phones[1].State = "offline", "offline"
			},
			func(w *world) { // and one of them has taken a case of the other cell
				w.rack.Phones[0].State, w.rack.Phones[1].State = "ready", "ready"
				w.records[slices.IndexFunc(w.records, func(r Record) bool { return r.Order.Cell == 1 })].Outcome.Device = "p0"
			},
		},
		"a broken build, when another model is attached": {
			func(w *world) {
				w.in.Spec.Each, w.rack.Phones = nil, w.rack.Phones[:2]
				w.inTurn(fail(task.AppCrashed))
			},
			func(w *world) {
				w.rack.Phones = append(w.rack.Phones, Phone{ID: "new", Model: "m9", Platform: "android", State: "ready"})
			},
		},
	} {
		w := newWorld(1, 20, 2, 2, 0)
		c.arrange(w)
		ended := w.run()
		c.meanwhile(w)
		p := w.rebuilt()
		step, again := p.Next(time.Now()), p.Judge()
		if ended.Counts.NotRun == 0 || len(step.Start) > 0 || summary(again) != summary(ended) || fmt.Sprint(again.Reason, again.Warnings) != fmt.Sprint(ended.Reason, ended.Warnings) {
			t.Errorf("%s: it ended with %+v, and after a restart has %+v and starts %d attempts", name, ended.Counts, again.Counts, len(step.Start))
		}
	}
}
