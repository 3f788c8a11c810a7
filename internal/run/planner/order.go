package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// experimentQueueTimeout keeps a busy phone from holding up a run whose verdicts are in.
const experimentQueueTimeout = task.Duration(10 * time.Minute)

// order makes the round's next attempt. Budgets and evidence may have changed while it was queued, so it asks again.
func (p *Planner) order(r *round, now time.Time) (Order, bool) {
	e := r.entry
	order := Order{Case: e.key.index, Part: e.key.part, Cell: e.key.cell, Round: r.index, Number: len(r.attempts) + 1, At: now}
	if last := r.last(); last != nil {
		order.Number = last.order.Number + 1
	}
	if r.index == probeRound {
		order.Purpose, order.Pin = p.experiment(e)
	} else if order.Purpose = p.nextPurpose(r); order.Purpose == "" {
		p.close(r)
	} else {
		order.Avoid = avoided(r)
	}
	order.ID = task.IDFor(fmt.Sprintf("%q %d %q %d %d %d", p.in.RunID, order.Case, order.Part, order.Cell, order.Round, order.Number))
	return order, order.Purpose != ""
}

// avoided lists the phones on which the round went wrong, forgetting the earliest until another is left.
func avoided(r *round) []string {
	var avoid []string
	for _, a := range r.attempts {
		if a.Device != "" && a.Status == task.Failed {
			avoid = append(slices.DeleteFunc(avoid, func(id string) bool { return id == a.Device }), a.Device)
		}
	}
	for ; len(avoid) > 0; avoid = avoid[1:] {
		if r.entry.lane.hasOther(avoid) {
			return avoid
		}
	}
	return nil
}

// Task returns what to submit for an order that Next gave or Restore took. Avoid and Pin are already in its selector.
// Flows that have only a name are still to be looked up.
func (p *Planner) Task(order Order) (task.Spec, task.Membership) {
	e := p.roundOf(order).entry
	spec := p.in.Spec.Cases[order.Case].Task
	spec.Name, spec.Priority = shorten(e.name, task.MaxTextLength), cmp.Or(p.in.Spec.Priority, spec.Priority)
	spec.On = cloned(e.lane.On)
	if spec.Device != "" {
		delete(spec.On, "device")
	}
	if order.Pin != "" {
		spec.On, spec.Device = nil, order.Pin
		spec.QueueTimeout = min(cmp.Or(spec.QueueTimeout, experimentQueueTimeout), experimentQueueTimeout)
		// Nobody should be asked to approve a payment for the sake of a diagnosis.
		spec.NoQuestions = true
	}
	for _, id := range order.Avoid {
		spec.On["id"] = strings.TrimPrefix(spec.On["id"]+",!"+literal(id), ",")
	}
	if order.Purpose == LastGoodBuild {
		for _, good := range p.lastGood(spec) {
			spec = spec.WithBuild(good)
		}
	}
	if e.listing || order.Part != "" {
		tests := *spec.Instrumentation
		if tests.Split, tests.List = "", e.listing; !e.listing {
			tests.Tests = testsOfPart(tests.Tests, order.Part)
		}
		spec.Instrumentation = &tests
	}
	return spec, task.Membership{Run: p.in.RunID, Suite: p.in.Spec.Name, Case: e.name, Cell: p.cellName(order.Cell), Experiment: order.Round == probeRound}
}

// lastGood returns the last good builds that differ from those that the task installs.
func (p *Planner) lastGood(spec task.Spec) (builds []task.Build) {
	for _, app := range spec.Install {
		if good, known := p.in.LastGood[app.Build]; known && good.Digest != app.Digest {
			builds = append(builds, good)
		}
	}
	return builds
}

// testsOfPart keeps a case's choice of methods when it is split by class.
func testsOfPart(chosen []string, part string) []string {
	methods := slices.DeleteFunc(slices.Clone(chosen), func(name string) bool { return !strings.HasPrefix(name, part+"#") })
	if len(methods) == 0 || slices.Contains(chosen, part) {
		return []string{part}
	}
	return methods
}

func (p *Planner) splitInto(e *entry, tests []task.Test) {
	var parts []string
	for _, test := range tests {
		if test.Class == "" {
			continue
		}
		if p.in.Spec.Cases[e.key.index].Task.Instrumentation.Split == "method" && test.Method != "" {
			test.Class += "#" + test.Method
		}
		parts = append(parts, test.Class)
	}
	slices.Sort(parts)
	parts = slices.Compact(parts)
	// Each cell has an equal share of the limit, so that it does not matter which is listed first.
	if limit := run.MaxExecutions / len(e.family.lanes) / max(1, p.in.Spec.Repeat); len(parts) > limit {
		e.skipped = fmt.Sprintf("it splits into %d cases, and the run has room for %d in each cell; split by class, or name fewer tests", len(parts), limit)
		return
	}
	if len(parts) == 0 {
		e.skipped = "the test package lists no tests; check its package, runner and tests"
	}
	for _, part := range parts {
		e.parts = append(e.parts, p.add(entryKey{e.key.index, part, e.key.cell}, e.lane))
	}
}

func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
