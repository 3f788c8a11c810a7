package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Plan says what a run would do on a rack that it has to itself, without retries.
func Plan(in Input, rack Rack) run.Plan {
	p := New(in)
	p.SetRack(rack)
	plan := run.Plan{Cases: len(in.Spec.Cases), Executions: p.executions, Builds: Builds(in.Spec), Warnings: []string{}}
	for i, cell := range in.Layout.Cells {
		ids, _ := rack.Fit(cell.On) // Lay has checked the selector
		plan.Cells = append(plan.Cells, run.PlannedCell{Cell: cell, Devices: append([]string{}, ids...)})
		if slices.Contains(in.Layout.Empty, i) {
			plan.Warnings = append(plan.Warnings, p.emptyCell(i))
		} else if !slices.ContainsFunc(ids, func(id string) bool { return p.phone(id).canWork() }) {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("no phone of the cell %s can take work now; `fleetctl devices` says why", cell.Name))
		}
	}
	limit := func(took time.Duration, format string, args ...any) {
		if estimate := task.Duration(took.Round(time.Second)); estimate > plan.Estimate {
			plan.Estimate, plan.Bottleneck = estimate, fmt.Sprintf(format, args...)
		}
	}
	var rounds []*round
	poolWork, guessed, warned := map[string]time.Duration{}, 0, map[int]bool{}
	for _, e := range p.entries {
		if e.key.cell < 0 {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("%s will not run: %s", e.name, e.skipped))
			continue
		}
		if plan.Cells[e.key.cell].Cases++; e.lane == nil {
			if slices.Contains(in.Layout.Unfit[e.name], e.key.cell) && !warned[e.key.cell] {
				warned[e.key.cell], plan.Warnings = true, append(plan.Warnings, fmt.Sprintf("%s, and any case like it, will not run: %s", e.name, e.skipped))
			}
			continue
		}
		if in.Expected == nil || in.Expected(e.name, p.cellName(e.key.cell)) == 0 {
			guessed += len(e.rounds)
		}
		rounds = append(rounds, e.rounds...)
		limit(e.expected, "the case %s", e.name)
		for pool, items := range e.lane.pools {
			poolWork[pool] += e.expected * time.Duration(items*len(e.rounds))
		}
	}
	for i, end := range finishTimes(rounds, len(plan.Cells)) {
		plan.Cells[i].Estimate = task.Duration(end.Round(time.Second))
		limit(end, "the cell %s, with %s", plan.Cells[i].Name, phones(len(plan.Cells[i].Devices)))
	}
	for _, pool := range slices.Sorted(maps.Keys(poolWork)) {
		if rack.Pools[pool] == 0 {
			plan.Warnings = append(plan.Warnings, fmt.Sprintf("the resource pool %s is empty; add to it with `fleetctl resource`", pool))
		} else {
			limit(poolWork[pool]/time.Duration(rack.Pools[pool]), "the resource pool %s, of %d", pool, rack.Pools[pool])
		}
	}
	if guessed > 0 {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("%d of %d executions have no past duration, and are taken to last %s each", guessed, p.executions, p.median.Round(time.Second)))
	}
	return plan
}

// finishTimes gives each round, in the planner's order, to the phone that is free first, and returns when each cell ends.
func finishTimes(rounds []*round, cells int) []time.Duration {
	slices.SortFunc(rounds, compareRounds)
	ends, busyUntil := make([]time.Duration, cells), map[*phone]time.Duration{}
	for _, r := range rounds {
		e := r.entry
		choices := e.lane.usable
		if len(choices) == 0 {
			choices = e.lane.phones
		}
		if len(choices) == 0 {
			continue
		}
		first := slices.MinFunc(choices, func(a, b *phone) int { return cmp.Compare(busyUntil[a], busyUntil[b]) })
		busyUntil[first] += e.expected
		ends[e.key.cell] = max(ends[e.key.cell], busyUntil[first])
	}
	return ends
}
