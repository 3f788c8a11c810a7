package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// maxFleetRetries bounds how often a round is tried again through no fault of the app.
const maxFleetRetries = 3

// settle queues or closes every round that something has happened to.
func (p *Planner) settle() {
	p.giveUpStarved()
	p.stopBroken()
	if p.halt != "" {
		for _, l := range p.lanes {
			p.closeLane(l, p.haltReason())
		}
	}
	for len(p.changed) > 0 { // closing a round may add its entry's experiments
		r := p.changed[0]
		switch p.changed = p.changed[1:]; {
		case r.closed || r.inFlight():
		case r.index == probeRound:
			if purpose, _ := p.experiment(r.entry); purpose != "" {
				p.enqueue(r)
			}
		case p.nextPurpose(r) == "":
			p.close(r)
		default:
			p.enqueue(r)
		}
	}
	p.changed = nil
}

func (p *Planner) haltReason() string {
	if p.halt == TimedOut {
		return fmt.Sprintf("the run reached its timeout of %s; raise it, or add phones", p.in.Spec.Timeout)
	}
	return "the run was cancelled"
}

// nextPurpose says why the round needs another attempt. If it needs none, it notes why not.
func (p *Planner) nextPurpose(r *round) Purpose {
	e := r.entry
	if e.lane == nil {
		return ""
	}
	var purpose Purpose
	purpose, r.note = p.wanted(r)
	if cancelled := r.last() != nil && r.last().Status == task.Cancelled; e.lane.closed != "" && (purpose != "" || cancelled) {
		p.cutShort = p.cutShort || p.halt != "" && e.lane.closed == p.haltReason()
		e.skipped, r.note = e.lane.closed, "not tried again, because "+e.lane.closed
		return ""
	}
	return purpose
}

func (p *Planner) wanted(r *round) (_ Purpose, whyNot string) {
	last := r.last()
	if last == nil && r.entry.listing {
		return Listing, ""
	} else if last == nil {
		return First, ""
	}
	failures, faults := 0, 0
	for _, a := range r.attempts {
		if a.failed() {
			failures++
		} else if !a.queueTimeout() || a.choosy() || a.Device != "" {
			faults++
		}
	}
	switch {
	case last.passed() || last.Status == task.Cancelled && !last.choosy():
		return "", ""
	case last.failed() && (failures > p.in.Spec.Cases[r.entry.key.index].Retries || len(r.entry.rounds) > 1):
		return "", ""
	case last.reachedOutside():
		return "", fmt.Sprintf("not retried, because it had outside effects (%s); check what it did before running it again",
			cmp.Or(last.OutsideAction, "an action that may have reached beyond the phone"))
	case last.refused():
		return "", "not retried, because an action was refused"
	case last.failed() && p.retries <= 0:
		return "", "not retried, because the run's retry budget is spent; raise retry_budget"
	case last.failed():
		return Retry, ""
	case faults > maxFleetRetries:
		return "", fmt.Sprintf("given up after %d faults of the fleet", faults)
	case last.fleetFault() && !last.Failure.Recoverable && !last.queueTimeout():
		return "", ""
	}
	return FleetRetry, ""
}

func (p *Planner) close(r *round) {
	e := r.entry
	r.closed, r.queued = true, 0
	if e.open--; e.open > 0 {
		return
	}
	e.decided = true
	p.counts.NotRun--
	if e.begun {
		p.counts.Running--
	}
	if e.lane != nil {
		e.lane.open--
	}
	if len(e.parts) > 0 {
		p.counts.Total--
		return
	}
	verdict, _ := p.verdict(e)
	count(&p.counts, verdict, p.in.Spec.Cases[e.key.index].KnownFailure != "")
	p.decided = append(p.decided, e)
	if slices.ContainsFunc(e.attempts(), (*attempt).failed) {
		p.troubled, p.changed = append(p.troubled, e), append(p.changed, e.probe)
	}
}

func count(counts *run.Counts, verdict run.Verdict, known bool) {
	switch verdict {
	case run.Passed:
		counts.Passed++
	case run.Flaky:
		counts.Flaky++
	case run.FleetError:
		counts.FleetError++
	case run.NotRun:
		counts.NotRun++
	case run.Failed:
		if counts.Failed++; known {
			counts.KnownFailures++
		}
	}
}

func (p *Planner) closeLane(l *lane, why string) {
	if l.closed != "" {
		return
	}
	l.closed = why
	for r := l.head(); r != nil; r = l.head() {
		r.queued, p.changed = 0, append(p.changed, r)
	}
}

func (p *Planner) giveUp(given GivenUp) {
	p.givenUp = append(p.givenUp, given)
	p.takeIn(given)
}

func (p *Planner) takeIn(given GivenUp) {
	for platform, why := range given.Broken {
		p.healthOf(platform).broken = why
	}
	if len(given.Broken) == 0 {
		p.warn(given.Why)
	}
	p.closeLane(p.lanes[given.Lane], given.Why)
}

func (p *Planner) warn(warning string) {
	if !slices.Contains(p.warnings, warning) {
		p.warnings = append(p.warnings, warning)
	}
}

// giveUpStarved closes the lanes whose attempt timed out in the queue, unless it only waited behind this run's own work.
func (p *Planner) giveUpStarved() {
	for _, l := range p.lanes {
		late := l.timeout
		l.timeout = nil
		if late == nil || l.closed != "" || l.lastOrder.After(late.FinishedAt) || p.keptBusy(l, late) {
			continue
		}
		why := fmt.Sprintf("the cell %s was given up after an attempt timed out in the queue: %s", p.cellName(l.Cell), late.Failure.Message)
		whole := !l.narrowed && len(l.pools) == 0
		if !whole {
			why = fmt.Sprintf("a case that needs the same phones and resources in the cell %s timed out in the queue: %s", p.cellName(l.Cell), late.Failure.Message)
		}
		for _, other := range p.lanes {
			if other.closed == "" && (other == l || whole && other.Cell == l.Cell) {
				p.giveUp(GivenUp{Lane: other.index, Why: why})
			}
		}
	}
}

func (p *Planner) keptBusy(l *lane, late *attempt) bool {
	for _, a := range p.flying {
		if a.Device != "" && slices.Contains(l.usable, p.phones[a.Device]) {
			return true
		}
	}
	return slices.ContainsFunc(l.usable, func(used *phone) bool { return used.lastEnd.After(late.order.At) })
}
