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

// A Planner holds one run. Restore, Started and Ended only gather facts, in any order; Next draws the conclusions.
type Planner struct {
	in       Input
	entries  []*entry
	byKey    map[entryKey]*entry
	families map[entryKey]*family
	groups   []*group
	lanes    []*lane
	phones   map[string]*phone
	pools    map[string]int
	flying   map[string]*attempt
	builds   map[string]*buildHealth // by platform

	changed  []*round
	troubled []*entry  // those with a failure
	decided  []*entry  // since the last Step
	givenUp  []GivenUp // likewise
	counts   run.Counts
	rack     record // the sum over all phones

	median           time.Duration
	executions       int
	retries, probes  int // what is left of the budgets
	serial, stepping int
	halt             Halt
	cutShort         bool
	warnings         []string
}

// New returns a Planner for a run in which nothing has happened yet.
func New(in Input) *Planner {
	p := &Planner{
		in: in, byKey: map[entryKey]*entry{}, families: map[entryKey]*family{},
		phones: map[string]*phone{}, flying: map[string]*attempt{}, builds: map[string]*buildHealth{},
	}
	groups, lanes := map[string]*group{}, map[string]*lane{}
	for index, c := range in.Spec.Cases {
		own, pools := written(ownSelector(c.Task)), map[string]int{}
		for _, pool := range c.Task.Resources {
			pools[pool]++
		}
		places := in.Layout.placesOf(in.Spec, c)
		for _, cell := range in.Layout.Unfit[c.Name] {
			p.addTop(entryKey{index: index, cell: cell}, nil).skipped = fmt.Sprintf(
				"no phone of the cell %s fits what it needs (%s); add one that does, or change the matrix or the case's `on`",
				p.cellName(cell), own)
		}
		if len(places)+len(in.Layout.Unfit[c.Name]) == 0 {
			p.addTop(entryKey{index: index, cell: -1}, nil).skipped = fmt.Sprintf(
				"no phone in any cell fits its selector (%s); change the case's `on`, or add such a phone", own)
		}
		for _, place := range places {
			key := entryKey{index: index, cell: place.Cell}
			if slices.Contains(in.Layout.Empty, place.Cell) {
				p.addTop(key, nil).skipped = p.emptyCell(place.Cell)
				continue
			}
			groupKey := fmt.Sprint(place.Cell, " ", written(place.On))
			if groups[groupKey] == nil {
				groups[groupKey] = &group{Place: place, narrowed: !maps.Equal(place.On, in.Layout.Cells[place.Cell].On)}
				p.groups = append(p.groups, groups[groupKey])
			}
			laneKey := fmt.Sprint(groupKey, pools)
			if lanes[laneKey] == nil {
				lanes[laneKey] = &lane{group: groups[groupKey], index: len(p.lanes), pools: pools}
				p.lanes = append(p.lanes, lanes[laneKey])
			}
			p.addTop(key, lanes[laneKey])
		}
	}
	p.assumeMedian()
	p.retries, p.probes = budget(in.Spec.RetryBudget, max(20, p.executions/4)), budget(in.Spec.BlameBudget, max(40, p.executions/5))
	return p
}

func (p *Planner) emptyCell(cell int) string {
	return fmt.Sprintf("no phone fits the cell %s; attach one, or take the cell out of the matrix", p.cellName(cell))
}

func budget(given *int, otherwise int) int {
	if given != nil {
		return *given
	}
	return otherwise
}

func (p *Planner) addTop(key entryKey, l *lane) *entry {
	e := p.add(key, l)
	p.entries = append(p.entries, e)
	return e
}

func (p *Planner) add(key entryKey, l *lane) *entry {
	c := p.in.Spec.Cases[key.index]
	e := &entry{key: key, name: c.Name, lane: l, open: max(1, p.in.Spec.Repeat)}
	if key.part != "" {
		e.name += "/" + key.part
	} else if tests := c.Task.Instrumentation; tests != nil && (tests.Split == "class" || tests.Split == "method") {
		e.listing = true
	}
	if e.listing || l == nil {
		e.open = 1
	}
	if p.in.Expected != nil {
		e.expected = p.in.Expected(e.name, p.cellName(key.cell))
	}
	e.expected = cmp.Or(e.expected, p.median)
	for i := range e.open {
		e.rounds = append(e.rounds, &round{entry: e, index: i})
	}
	e.probe = &round{entry: e, index: probeRound}
	familyKey := entryKey{index: key.index, part: key.part}
	if p.families[familyKey] == nil {
		p.families[familyKey] = &family{}
	}
	e.family = p.families[familyKey]
	if l != nil {
		l.open++
		e.family.lanes = append(e.family.lanes, l)
		p.executions += e.open
	}
	p.byKey[key], p.changed = e, append(p.changed, e.rounds...)
	p.counts.Total++
	p.counts.NotRun++
	return e
}

// guessedDuration stands for every case of a suite that has no history.
const guessedDuration = time.Minute

func (p *Planner) assumeMedian() {
	var known []time.Duration
	for _, e := range p.entries {
		if e.expected > 0 {
			known = append(known, e.expected)
		}
	}
	slices.Sort(known)
	if p.median = guessedDuration; len(known) > 0 {
		p.median = known[len(known)/2]
	}
	for _, e := range p.entries {
		e.expected = cmp.Or(e.expected, p.median)
	}
}

func (p *Planner) cellName(cell int) string {
	if cell < 0 {
		return ""
	}
	return p.in.Layout.Cells[cell].Name
}

func (p *Planner) phone(id string) *phone {
	if p.phones[id] == nil {
		p.phones[id] = &phone{Phone: Phone{ID: id}}
	}
	return p.phones[id]
}

// SetRack tells it the rack as it is now. A selector that Fit refuses, as when the last phone with a label has left, fits no phone.
func (p *Planner) SetRack(rack Rack) {
	for _, known := range p.phones {
		known.State, known.inRun = "", false
	}
	for _, told := range rack.Phones {
		known := p.phone(told.ID)
		known.State, known.Model, known.Platform = told.State, cmp.Or(told.Model, known.Model), cmp.Or(told.Platform, known.Platform)
	}
	p.pools = rack.Pools
	for _, g := range p.groups {
		g.phones, g.platforms = nil, map[string]bool{}
		ids, _ := rack.Fit(g.On)
		for _, id := range slices.Sorted(slices.Values(ids)) {
			member := p.phone(id)
			member.inRun, g.platforms[member.Platform], g.phones = true, true, append(g.phones, member)
		}
	}
	p.findUsable()
}

func (p *Planner) findUsable() {
	for _, g := range p.groups {
		g.usable = slices.DeleteFunc(slices.Clone(g.phones), func(member *phone) bool { return !member.canWork() })
	}
}

// Restore takes in all that was stored, in any order, before the first call of Next. Call SetRack first, unless
// the outcomes name their models and platforms. Tell it again of attempts that have started, and of a Halt.
func (p *Planner) Restore(records []Record) error {
	// A listing comes before its parts, and an attempt after the one that it repeats.
	for _, record := range slices.SortedFunc(slices.Values(records), func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.Order.Part, b.Order.Part), cmp.Compare(a.Order.Number, b.Order.Number))
	}) {
		order := record.Order
		r := p.roundOf(order)
		if r == nil {
			return fmt.Errorf("the stored attempt %s is not one of this run's; its records are damaged, so submit it again", order.ID)
		}
		if !slices.ContainsFunc(r.attempts, func(a *attempt) bool { return a.order.ID == order.ID }) {
			p.place(r, order)
		}
		if record.Outcome != nil {
			p.Ended(*record.Outcome)
		}
	}
	return nil
}

// RestoreGivenUp follows Restore. The rack may have changed since, so the planner could come to another conclusion now.
func (p *Planner) RestoreGivenUp(stored []GivenUp) error {
	for _, given := range stored {
		if given.Lane < 0 || given.Lane >= len(p.lanes) {
			return fmt.Errorf("the stored queue %d is not one of this run's; its records are damaged, so submit it again", given.Lane)
		}
		p.takeIn(given)
	}
	return nil
}

func (p *Planner) roundOf(order Order) *round {
	e := p.byKey[entryKey{order.Case, order.Part, order.Cell}]
	switch {
	case e == nil || e.lane == nil || order.Round < probeRound || order.Round >= len(e.rounds):
		return nil
	case order.Round == probeRound:
		return e.probe
	}
	return e.rounds[order.Round]
}

func (p *Planner) place(r *round, order Order) {
	a := &attempt{order: order, round: r}
	a.Task, a.Purpose, a.Status = order.ID, string(order.Purpose), task.Queued
	r.attempts, r.queued, p.flying[order.ID] = append(r.attempts, a), 0, a
	if r.index == probeRound {
		p.probes--
	} else if order.Purpose == Retry {
		p.retries--
	}
	if l := r.entry.lane; order.At.After(l.lastOrder) {
		l.lastOrder = order.At
	}
}

// Started tells it that an attempt holds a phone.
func (p *Planner) Started(id, device string, at time.Time) {
	if a := p.flying[id]; a != nil && device != "" {
		a.Status, a.Device, a.Model, a.StartedAt = task.Running, device, p.phone(device).Model, at
		p.begin(a.round.entry)
	}
}

func (p *Planner) begin(e *entry) {
	if !e.begun && !e.decided {
		e.begun = true
		p.counts.Running++
	}
}

// Ended tells it how an attempt has ended. Only the first end of an attempt counts.
func (p *Planner) Ended(outcome Outcome) {
	a := p.flying[outcome.Task]
	if a == nil || !outcome.Status.Final() {
		return
	}
	delete(p.flying, outcome.Task)
	a.Outcome, a.ended = outcome, true
	a.Purpose, a.Tests = string(a.order.Purpose), nil
	if a.Status == task.Failed && a.Failure == nil {
		a.Failure = task.Fail(task.AgentBug, "UNEXPECTED_ERROR", "the task failed and gave no reason; see `fleetctl events %s`", a.Task)
	}
	e := a.round.entry
	if a.Device != "" {
		used := p.phone(a.Device)
		used.Model, used.Platform = cmp.Or(used.Model, a.Model), cmp.Or(used.Platform, a.Platform)
		a.Model = used.Model
		if a.FinishedAt.After(used.lastEnd) && !a.queueTimeout() {
			used.lastEnd = a.FinishedAt
		}
		p.begin(e)
		p.weigh(a, used)
	}
	if l := e.lane; a.queueTimeout() && !a.choosy() && (l.timeout == nil || a.FinishedAt.After(l.timeout.FinishedAt)) {
		l.timeout = a
	}
	if e.listing && a.passed() {
		p.splitInto(e, outcome.Tests)
	}
	p.changed = append(p.changed, a.round)
}

// Stop ends the run early. The next Step cancels what is in flight.
func (p *Planner) Stop(why Halt) { p.halt = cmp.Or(p.halt, why) }

// Counts are those of the last Step. They cost nothing, where Judge reads every case.
func (p *Planner) Counts() run.Counts { return p.counts }
