package recording

import (
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Misfit returns the step that a failed node belongs to, and whether the agent may take over there.
func (r Recording) Misfit(node string) (step int, repairable bool) {
	for _, n := range r.nodes() {
		if n.ID == node {
			return n.step, !r.Steps[n.step].Effect
		}
	}
	return 0, false
}

// allot gives each part the checks, from a step on, that are due when it is met. Those of a
// requirement that the agent has reworded are due with the next that it has not, or at the end.
func (r Recording) allot(from int, parts []part, finished bool) [][]Step {
	owed := slices.DeleteFunc(slices.Clone(r.Steps[from:]), func(step Step) bool { return step.Kind != verify })
	due := make([][]Step, len(parts))
	for i, p := range parts {
		end := 1 + slices.IndexFunc(owed, func(step Step) bool { return step.Requirement == r.masked(p.Requirement) })
		for end > 0 && end < len(owed) && owed[end].Follows {
			end++
		}
		if finished && i == len(parts)-1 {
			end = len(owed)
		}
		if end > 0 {
			due[i], owed = owed[:end], owed[end:]
		}
	}
	return due
}

// Weakened returns the failure of a repair whose agent has gone past one of the recording's checks without meeting it.
func (r Recording) Weakened(from int, inputs map[string]string, trail []Turn, finished bool) *task.Failure {
	r.Inputs = inputs
	fill, parts := valuesOf(r.Subject, r.Passwords).fill, partsOf(trail)
	for i, checks := range r.allot(from, parts, finished) {
		for _, step := range checks {
			p, claim := parts[i], mapTexts(step.Claim, fill)
			befores := p.befores()
			holds := claim.HoldsOn(p.screen)
			if claim.Counts() || step.Effect && !step.Follows && len(befores) > 0 {
				holds = slices.ContainsFunc(befores, func(before adapters.Screen) bool { return len(before.Elements) > 0 && isNews(claim, before, p.screen) })
			}
			if !holds && (!p.covered || finished) {
				return task.Fail(task.CheckFailed, "REPAIR_WEAKENS_CHECK",
					"the agent took over, but the recording's check of `%s` did not come true: %s. If the app is meant to have changed so, use `fleetctl flow forget %s` and learn the goal again",
					step.Requirement, step.Claim, r.Key(r.Literal))
			}
		}
	}
	return nil
}

// Diff shows, in unified form, what a repair changes.
func Diff(key string, old, mended Recording) string {
	return udiff.Unified(key+" (recorded)", key+" (repaired)", old.Source(), mended.Source())
}
