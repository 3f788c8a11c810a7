package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A blame needs a pattern that a flaky test would seldom make by chance: so many failures on one side, and passes on the other.
const (
	failuresNeeded = 4
	passesNeeded   = 3
	maxExperiments = 9 // for one case in one cell
)

// A finding is the blame so far, and the experiment that would tell more.
type finding struct {
	blame  run.Blame
	reason string
	next   Purpose
}

func settled(blame run.Blame, format string, args ...any) finding {
	return finding{blame: blame, reason: fmt.Sprintf(format, args...)}
}

func unsettled(next Purpose, format string, args ...any) finding {
	return finding{blame: run.Unsettled, reason: fmt.Sprintf(format, args...), next: next}
}

// evidence is a case's trials on one platform, seen from a phone that it failed on. Other bad phones are left out.
type evidence struct {
	subject                            *phone
	own, siblings, elsewhere, lastGood tally
	failingPhones, failingSiblings     int
	models                             map[string]tally
	mixed                              *trial // a phone that both passed and failed
}

func (p *Planner) gather(e *entry) (ev evidence) {
	for _, a := range e.attempts() {
		if a.failed() && a.Device != "" && (ev.subject == nil || p.isBad(ev.subject) && !p.isBad(p.phones[a.Device])) {
			ev.subject = p.phones[a.Device]
		}
	}
	if ev.subject == nil {
		return ev
	}
	ev.models = map[string]tally{}
	for _, t := range e.family.trials {
		switch {
		case t.phone == ev.subject:
			ev.own = t.tally
		case t.phone.Platform != ev.subject.Platform || p.isBad(t.phone):
			continue
		case t.phone.Model == ev.subject.Model:
			ev.siblings.add(t.tally)
			ev.failingSiblings += min(1, t.failures)
		default:
			ev.elsewhere.add(t.tally)
			model := ev.models[t.phone.Model]
			model.add(t.tally)
			ev.models[t.phone.Model] = model
		}
		ev.failingPhones += min(1, t.failures)
		ev.lastGood.add(t.lastGood)
		if t.mixed() && t.phone.Model == ev.subject.Model && (ev.mixed == nil || t.phone.ID < ev.mixed.phone.ID) {
			ev.mixed = t
		}
	}
	return ev
}

func (p *Planner) diagnose(e *entry, ev evidence) finding {
	id, model := ev.subject.ID, ev.subject.Model
	if health := p.builds[ev.subject.Platform]; health != nil && health.broken != "" {
		if !health.beyondSetup {
			return unsettled("", "%s", health.broken)
		}
		return settled(run.BlameBuild, "%s", health.broken)
	}
	switch {
	case p.isBad(ev.subject) && ev.own.passes == 0 && ev.siblings.passes > 0:
		return settled(run.BlamePhone, "it failed on %s and passed on another %s; that phone failed %d cases that its siblings passed", id, model, ev.subject.strikes)
	case ev.mixed != nil && slices.ContainsFunc(e.attempts(), (*attempt).crashed):
		return unsettled("", "the app crashes only some of the time, even on one phone (%s); look at the crash before blaming the test", ev.mixed.phone.ID)
	case ev.mixed != nil && !p.isBad(ev.mixed.phone):
		return settled(run.BlameFlakyTest, "with the same build on the same phone (%s) it passed %s and failed %s",
			ev.mixed.phone.ID, times(ev.mixed.passes), times(ev.mixed.failures))
	case ev.siblings.mixed() || ev.own.passes > 0:
		return unsettled(SamePhone, "it both passed and failed on phones of the model %s, which fits a flaky test as well as bad phones", model)
	case ev.siblings.passes > 0:
		return ev.phoneOrFlake()
	case ev.siblings.failures == 0 && p.choose(e, ev, Sibling) != nil:
		return unsettled(Sibling, "it failed on %s, and was tried on no other %s", id, model)
	case ev.elsewhere.passes > 0:
		return ev.modelOrFlake()
	case ev.elsewhere.failures == 0 && p.choose(e, ev, OtherModel) != nil:
		return unsettled(OtherModel, "it failed on %s of the model %s, and was tried on no other model", phones(ev.failingPhones), model)
	}
	return p.buildOrTest(e, ev)
}

func (ev evidence) phoneOrFlake() finding {
	seen := fmt.Sprintf("it failed %s on %s and passed %s on other phones of the model %s", times(ev.own.failures), ev.subject.ID, times(ev.siblings.passes), ev.subject.Model)
	switch {
	case ev.own.failures < failuresNeeded:
		return unsettled(SamePhone, "%s, which does not tell a bad phone from a flaky test", seen)
	case ev.siblings.passes < passesNeeded:
		return unsettled(Sibling, "%s, which does not tell a bad phone from a flaky test", seen)
	case ev.erraticModel() != "":
		return unsettled(SamePhone, "%s, but it also fails now and then on the model %s", seen, ev.erraticModel())
	}
	return settled(run.BlamePhone, "%s, never the other way round", seen)
}

func (ev evidence) modelOrFlake() finding {
	failures := ev.own.failures + ev.siblings.failures
	seen := fmt.Sprintf("it failed %s on %s of the model %s and passed %s on other models", times(failures), phones(1+ev.failingSiblings), ev.subject.Model, times(ev.elsewhere.passes))
	switch {
	case failures < failuresNeeded || ev.erraticModel() != "":
		return unsettled(SamePhone, "%s, which a flaky test could do too", seen)
	case ev.failingSiblings == 0:
		return unsettled("", "%s; without a second phone of that model, the phone cannot be told from the model", seen)
	case ev.elsewhere.passes < passesNeeded:
		return unsettled(OtherModel, "%s, which a flaky test could do too", seen)
	}
	return settled(run.BlameModel, "%s, and never on this one", seen)
}

func (p *Planner) buildOrTest(e *entry, ev evidence) finding {
	failures := ev.own.failures + ev.siblings.failures + ev.elsewhere.failures
	seen := fmt.Sprintf("it failed %s on %s and never passed", times(failures), phones(ev.failingPhones))
	switch {
	case !p.hasLastGood(e, ev.subject.Platform):
		return unsettled("", "%s; there is no other good build to compare with, so the app, the test or a service may be at fault", seen)
	case ev.lastGood.failures > 0:
		return unsettled("", "%s, and it fails with the last good build too; look at the test and the services that it uses", seen)
	case ev.lastGood.passes == 0:
		return unsettled(LastGoodBuild, "%s; it was not tried with the last good build", seen)
	case failures < failuresNeeded:
		return unsettled(SamePhone, "%s, and passed with the last good build; that is too few tries to rule out a flaky test", seen)
	case ev.lastGood.passes < passesNeeded && failures+ev.lastGood.passes < failuresNeeded+passesNeeded:
		return unsettled(LastGoodBuild, "%s, and passed with the last good build; that is too few tries to rule out a flaky test", seen)
	}
	return settled(run.BlameBuild, "%s with this build, and passed %s with the last good build", seen, times(ev.lastGood.passes))
}

func (ev evidence) erraticModel() string {
	for _, model := range slices.Sorted(maps.Keys(ev.models)) {
		if ev.models[model].mixed() {
			return model
		}
	}
	return ""
}

func (p *Planner) hasLastGood(e *entry, platform string) bool {
	var earlier task.Spec
	for _, good := range p.lastGood(p.in.Spec.Cases[e.key.index].Task) {
		earlier.Install = append(earlier.Install, good.Apps...)
	}
	return len(earlier.InstallOn(platform)) > 0
}

// choose picks the phone for an experiment from those that the case may run on in this run.
func (p *Planner) choose(e *entry, ev evidence, purpose Purpose) *phone {
	if purpose == SamePhone && ev.subject.canWork() || purpose == LastGoodBuild && ev.subject.canWork() && !p.isBad(ev.subject) {
		return ev.subject
	}
	var choices []*phone
	for _, l := range e.family.lanes {
		for _, other := range l.usable {
			sibling := other.Model == ev.subject.Model
			if other == ev.subject || other.Platform != ev.subject.Platform || p.isBad(other) || sibling == (purpose == OtherModel) {
				continue
			}
			// With the subject gone, a phone that has failed the case stands in for it.
			if purpose == Sibling || purpose == OtherModel || e.family.trialOn(other).failures > 0 {
				choices = append(choices, other)
			}
		}
	}
	if len(choices) == 0 {
		return nil
	}
	return choices[(e.key.index+e.key.cell+len(e.probe.attempts))%len(choices)]
}

// barred says why the entry may have no further experiment.
func (p *Planner) barred(e *entry) string {
	all := append(e.attempts(), e.probe.attempts...)
	switch {
	case slices.ContainsFunc(all, (*attempt).reachedOutside):
		return "it had outside effects"
	case slices.ContainsFunc(all, (*attempt).refused):
		return "an action was refused"
	case e.listing:
		return "its tests could not be listed"
	case p.in.Spec.Cases[e.key.index].KnownFailure != "":
		return "it is a known failure"
	case p.probes <= 0:
		return "the run's blame budget is spent"
	case len(e.probe.attempts) >= maxExperiments || slices.ContainsFunc(e.probe.attempts, (*attempt).queueTimeout):
		return "its experiments did not settle it"
	case e.lane.closed != "":
		return "the run stopped early"
	}
	return ""
}

func (p *Planner) experiment(e *entry) (_ Purpose, pin string) {
	if !e.decided || p.barred(e) != "" {
		return "", ""
	}
	if ev := p.gather(e); ev.subject != nil {
		if health := p.builds[ev.subject.Platform]; health != nil && !health.works && e.lane.open > 0 {
			return "", "" // the build may be broken, and further cases will show that sooner
		}
		if next := p.diagnose(e, ev).next; next != "" {
			if chosen := p.choose(e, ev, next); chosen != nil {
				return next, chosen.ID
			}
		}
	}
	return "", ""
}

func (p *Planner) blame(e *entry, verdict run.Verdict) (run.Blame, string) {
	if verdict == run.FleetError {
		return run.BlameFleet, "the fleet failed before the app could be judged"
	}
	if verdict != run.Failed && verdict != run.Flaky {
		return "", ""
	}
	ev := p.gather(e)
	switch {
	case ev.subject == nil && verdict == run.Flaky:
		return run.Unsettled, "the recording no longer fitted the app"
	case ev.subject == nil || ev.own.failures == 0:
		return run.Unsettled, "it was stopped before it could show anything about the app or the phone"
	}
	found := p.diagnose(e, ev)
	if why := p.barred(e); found.next != "" && why != "" {
		found.reason += "; it was not run further, because " + why
	}
	return found.blame, found.reason
}

func times(n int) string {
	return cmp.Or(map[int]string{1: "once", 2: "twice"}[n], fmt.Sprint(n, " times"))
}

func phones(n int) string {
	if n == 1 {
		return "one phone"
	}
	return fmt.Sprint(n, " phones")
}
