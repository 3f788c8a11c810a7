package planner

import (
	"cmp"
	"fmt"
	"slices"
)

// A family is one case in all its cells, and what each phone made of it.
type family struct {
	lanes  []*lane
	trials []*trial
	failed bool
}

// A trial is one case on one phone.
type trial struct {
	phone *phone
	tally
	lastGood tally
	charged  record // what it adds to the phone's record
}

type tally struct{ passes, failures int }

func (t *tally) add(other tally) {
	t.passes += other.passes
	t.failures += other.failures
}

func (t tally) mixed() bool { return t.passes > 0 && t.failures > 0 }

// A record counts the different cases that a phone ran. A strike is one that it failed and its siblings passed,
// and is confirmed if it failed more than once.
type record struct{ cases, strikes, confirmed int }

func (r *record) replace(old, now record) {
	r.cases += now.cases - old.cases
	r.strikes += now.strikes - old.strikes
	r.confirmed += now.confirmed - old.confirmed
}

func (f *family) trialOn(used *phone) *trial {
	if at := slices.IndexFunc(f.trials, func(t *trial) bool { return t.phone == used }); at >= 0 {
		return f.trials[at]
	}
	return &trial{}
}

func (p *Planner) weigh(a *attempt, used *phone) {
	if !a.passed() && !a.failed() || a.refused() {
		return
	}
	f, result := a.round.entry.family, tally{passes: 1}
	if a.failed() {
		result = tally{failures: 1}
	}
	t := f.trialOn(used)
	if t.phone == nil {
		t.phone, f.trials = used, append(f.trials, t)
	}
	if a.order.Purpose == LastGoodBuild {
		t.lastGood.add(result)
		return
	}
	t.add(result)
	p.weighBuild(a, used)
	if f.failed = f.failed || a.failed(); !f.failed {
		p.charge(t, record{cases: 1})
		return
	}
	flaky, lead := false, map[string]int{} // by model, the phones that pass less those that fail
	for _, t := range f.trials {
		flaky = flaky || t.mixed()
		lead[t.phone.Model] += min(1, t.passes) - min(1, t.failures)
	}
	for _, t := range f.trials {
		now := record{cases: 1}
		if !flaky && t.failures > 0 && t.phone.Model != "" && lead[t.phone.Model] >= 0 {
			now.strikes, now.confirmed = 1, min(1, t.failures-1)
		}
		p.charge(t, now)
	}
}

func (p *Planner) charge(t *trial, now record) {
	t.phone.replace(t.charged, now)
	p.rack.replace(t.charged, now)
	t.charged = now
}

const (
	minStrikes = 3
	// strikeRatio is how much more often than the other phones a bad one must earn a strike.
	strikeRatio = 4
	// quarantineShare is the part of a run's phones that may be in quarantine before the run adds no more: one in five.
	quarantineShare = 5
)

// isBad tells a bad phone from one that met several flaky cases.
func (p *Planner) isBad(suspect *phone) bool {
	if suspect.strikes < minStrikes || suspect.confirmed < minStrikes && 2*suspect.strikes <= suspect.cases {
		return false
	}
	return suspect.strikes*(p.rack.cases-suspect.cases) >= strikeRatio*(p.rack.strikes-suspect.strikes)*suspect.cases
}

func (p *Planner) quarantine() (orders []Quarantine) {
	var bad []*phone
	members, out := 0, 0
	for _, member := range p.phones {
		if !member.inRun {
			continue
		}
		if members++; member.quarantined || member.State == "quarantined" {
			out++
		} else if member.confirmed > 0 && p.isBad(member) {
			bad = append(bad, member)
		}
	}
	slices.SortFunc(bad, func(a, b *phone) int { return cmp.Or(b.strikes-a.strikes, cmp.Compare(a.ID, b.ID)) })
	for _, suspect := range bad {
		if out >= max(1, members/quarantineShare) {
			p.warn(suspect.ID + " fails cases that its siblings pass, but too many phones are in quarantine to add it; look at it")
			continue
		}
		if slices.ContainsFunc(p.lanes, func(l *lane) bool { return l.open > 0 && len(l.usable) == 1 && l.usable[0] == suspect }) {
			continue // its cell has no other phone, so it waits until the cell is done
		}
		out++
		suspect.quarantined = true
		p.findUsable()
		orders = append(orders, Quarantine{suspect.ID, fmt.Sprintf("in %s it failed %d cases that other phones of its model passed; look at it, then release it",
			p.in.RunID, suspect.strikes)})
	}
	return orders
}
