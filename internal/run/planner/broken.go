package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/internal/task"
)

// brokenCases is how many different cases must fail at the outset before a build is called broken.
const brokenCases = 5

// buildHealth is what one platform's attempts say about the build as a whole.
type buildHealth struct {
	works  bool // some case passed, or got far enough to fail in its own way
	cases  map[*family]bool
	phones map[*phone]bool
	models map[string]bool
	first  *attempt
	// beyondSetup says that some failed otherwise than in their set-up, which may fail for its own flow or a service.
	beyondSetup bool
	broken      string
}

func (a *attempt) showsBrokenBuild() bool { return a.crashed() || a.failedAtOutset() }

func (p *Planner) healthOf(platform string) *buildHealth {
	if p.builds[platform] == nil {
		p.builds[platform] = &buildHealth{cases: map[*family]bool{}, phones: map[*phone]bool{}, models: map[string]bool{}}
	}
	return p.builds[platform]
}

func (p *Planner) weighBuild(a *attempt, used *phone) {
	health, e := p.healthOf(used.Platform), a.round.entry
	switch {
	case health.works || e.listing && a.passed():
	case !a.showsBrokenBuild():
		health.works = true
	case p.in.Spec.Cases[e.key.index].KnownFailure == "":
		health.cases[e.family], health.phones[used], health.models[used.Model] = true, true, true
		health.beyondSetup = health.beyondSetup || a.Failure.Reason != task.SetupFailed
		if health.first == nil || cmp.Or(a.FinishedAt.Compare(health.first.FinishedAt), cmp.Compare(a.Task, health.first.Task)) < 0 {
			health.first = a
		}
	}
}

func (p *Planner) looksBroken(platform string) bool {
	health := p.builds[platform]
	if health == nil || health.works || len(health.cases) < brokenCases || len(health.phones) < 2 {
		return health != nil && health.broken != ""
	}
	if len(health.models) > 1 {
		return true
	}
	for _, other := range p.phones {
		if other.inRun && other.canWork() && other.Platform == platform && !health.models[other.Model] {
			return false
		}
	}
	return true
}

// suspended says that the build looks broken on every phone of the lane.
func (p *Planner) suspended(l *lane) bool {
	for platform := range l.platforms {
		if !p.looksBroken(platform) {
			return false
		}
	}
	return len(l.platforms) > 0
}

// stopBroken closes the suspended lanes once their attempts have ended. A crash is quicker than a pass,
// so the first results alone would condemn a build that mostly works.
func (p *Planner) stopBroken() {
	for _, l := range p.lanes {
		if l.closed != "" || !p.suspended(l) || p.mayYetPass(l) {
			continue
		}
		given := GivenUp{Lane: l.index, Broken: map[string]string{}}
		for _, platform := range slices.Sorted(maps.Keys(l.platforms)) {
			health, suspect := p.builds[platform], "build"
			if !health.beyondSetup {
				suspect = "build or the set-up"
			}
			given.Broken[platform] = cmp.Or(health.broken, fmt.Sprintf("the %s %s is broken: the first %d cases all failed, on %d phones (%s); mend it and run again",
				platform, suspect, len(health.cases), len(health.phones), health.first.Failure.Message))
			given.Why = cmp.Or(given.Why, given.Broken[platform])
		}
		p.giveUp(given)
	}
}

func (p *Planner) mayYetPass(l *lane) bool {
	for _, a := range p.flying {
		other := a.round.entry.lane
		if a.Device != "" && l.platforms[p.phones[a.Device].Platform] {
			return true
		}
		if a.Device == "" && other.closed == "" && slices.ContainsFunc(other.usable, func(free *phone) bool { return l.platforms[free.Platform] }) {
			return true
		}
	}
	return false
}
