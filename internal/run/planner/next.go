package planner

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"
	"time"
)

// Next says what to do now. Its cost depends on the phones and cells, and hardly on the number of cases.
func (p *Planner) Next(now time.Time) Step {
	var step Step
	p.settle()
	step.Quarantine = p.quarantine()
	step.Start = p.dispatch(now)
	if len(p.flying) == 0 {
		// Later results may have unsettled a blame that needed no experiment at the time.
		for _, e := range p.troubled {
			p.changed = append(p.changed, e.probe)
		}
		p.settle()
		step.Start = p.dispatch(now)
		step.Quarantine = append(step.Quarantine, p.quarantine()...)
	}
	step.Cancel = p.withdraw()
	for _, e := range p.decided {
		step.Decided = append(step.Decided, p.result(e))
	}
	step.GivenUp, p.givenUp = p.givenUp, nil
	p.decided, step.Over = nil, len(p.flying) == 0
	return step
}

// compareRounds orders the work. Listings and experiments lead, since more work or a quarantine may follow from them.
// So do cases with resources: few can run at once, and left to the end they would run alone.
func compareRounds(a, b *round) int {
	rank := func(r *round) int {
		switch {
		case r.entry.listing:
			return 0
		case r.index == probeRound:
			return 1
		case len(r.entry.lane.pools) > 0:
			return 2
		}
		return 3
	}
	x, y := a.entry, b.entry
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(y.expected, x.expected), cmp.Compare(a.index, b.index),
		cmp.Compare(x.key.index, y.key.index), cmp.Compare(x.key.part, y.key.part), cmp.Compare(x.key.cell, y.key.cell))
}

func (p *Planner) enqueue(r *round) {
	if r.queued == 0 {
		p.serial++
		r.queued = p.serial
		heap.Push(&r.entry.lane.waiting, ticket{r, p.serial})
	}
}

func (l *lane) head() *round {
	for len(l.waiting) > 0 {
		if first := l.waiting[0]; first.serial == first.round.queued {
			return first.round
		}
		heap.Pop(&l.waiting)
	}
	return nil
}

func (p *Planner) dispatch(now time.Time) (orders []Order) {
	taken := p.seatFlying()
	lanes := slices.DeleteFunc(slices.Clone(p.lanes), p.suspended)
	for {
		lanes = slices.DeleteFunc(lanes, func(l *lane) bool { return l.head() == nil || !p.hasRoom(l, taken) })
		if len(lanes) == 0 {
			return orders
		}
		r := slices.MinFunc(lanes, func(a, b *lane) int { return compareRounds(a.head(), b.head()) }).head()
		r.queued = 0
		if order, wanted := p.order(r, now); wanted {
			p.place(r, order)
			p.seat(r.last(), taken)
			orders = append(orders, order)
		}
	}
}

// seatFlying gives each attempt in flight a phone, in thought only, to learn which phones are left.
// It returns how many items of each pool they take.
func (p *Planner) seatFlying() map[string]int {
	p.stepping++
	for _, g := range p.groups {
		g.cursor, g.spare = 0, 0
	}
	taken := map[string]int{}
	var waiting []*attempt
	for _, a := range p.flying {
		if a.Device == "" {
			waiting = append(waiting, a)
		} else {
			p.seat(a, taken)
		}
	}
	slices.SortFunc(waiting, oldestFirst)
	for _, a := range waiting {
		p.seat(a, taken)
	}
	return taken
}

func (p *Planner) seat(a *attempt, taken map[string]int) {
	l := a.round.entry.lane
	for pool, items := range l.pools {
		taken[pool] += items
	}
	if a.Device != "" {
		p.phones[a.Device].seated = p.stepping
		return
	}
	p.findFree(l.group)
	choices := l.usable[l.cursor:]
	if a.order.Pin != "" {
		choices = []*phone{p.phone(a.order.Pin)}
	}
	for _, choice := range choices {
		if choice.seated != p.stepping && !slices.Contains(a.order.Avoid, choice.ID) {
			choice.seated = p.stepping
			return
		}
	}
	l.spare++
}

func (p *Planner) findFree(g *group) bool {
	for g.cursor < len(g.usable) && g.usable[g.cursor].seated == p.stepping {
		g.cursor++
	}
	return g.cursor < len(g.usable)
}

func (p *Planner) hasRoom(l *lane, taken map[string]int) bool {
	for pool, items := range l.pools {
		// One attempt goes even to a pool that is too small, so that the case ends with the pool's own reason.
		if taken[pool] > 0 && taken[pool]+items > p.pools[pool] {
			return false
		}
	}
	lookahead := 1 + len(l.usable)/10
	// Retries that shun the only free phone must not drag the whole lane into the queue.
	return l.spare < lookahead || p.findFree(l.group) && l.spare < lookahead+len(l.usable)
}

// withdraw names the attempts that are no longer wanted, or that wait for a phone that has gone.
func (p *Planner) withdraw() []string {
	ids := map[string]bool{}
	for id, a := range p.flying {
		if !a.withdrawn && (p.halt != "" || a.Device == "" && (a.round.entry.lane.closed != "" || p.stranded(a))) {
			a.withdrawn, ids[id] = true, true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

func (p *Planner) stranded(a *attempt) bool {
	if a.order.Pin != "" {
		return !p.phone(a.order.Pin).canWork()
	}
	return a.choosy() && !a.round.entry.lane.hasOther(a.order.Avoid)
}

func (g *group) hasOther(avoid []string) bool {
	return slices.ContainsFunc(g.usable, func(p *phone) bool { return !slices.Contains(avoid, p.ID) })
}
