package view

import (
	"cmp"
	"slices"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	maxGroups     = 100
	openMembers   = 3
	foldedMembers = 40
	maxReasons    = 10
)

// Groups is for the template "groups".
type Groups struct {
	Failures []Group
	Unlisted int // further groups
	NotRun   []Reason
}

// A Group is failures with one cause.
type Group struct {
	Category     task.Category
	Message      string
	Blame        run.Blame
	Evidence     string // for the blame
	Size         int
	Gates        bool
	Screen, Link string // of its first member
	Open, Folded []Member
	Unlisted     int
}

// A Member is a result and where to read more.
type Member struct {
	*run.Result
	Link string
	// Differs says that its blame or evidence is not its group's.
	Differs bool
}

// A Reason is why some results did not run.
type Reason struct {
	Text  string
	Count int
}

// NewGroups puts the groups that gate first.
func NewGroups(r run.Run, link, screen Link) Groups {
	var groups Groups
	for _, g := range r.Failures {
		if len(g.Cases) > 0 {
			groups.Failures = append(groups.Failures, newGroup(r, g, link, screen))
		}
	}
	rank := map[bool]int{false: 1}
	slices.SortStableFunc(groups.Failures, func(a, b Group) int { return rank[a.Gates] - rank[b.Gates] })
	groups.Unlisted = max(0, len(groups.Failures)-maxGroups)
	groups.Failures = groups.Failures[:len(groups.Failures)-groups.Unlisted]

	counts := map[string]int{}
	for _, result := range r.Cases {
		if result.Verdict == run.NotRun {
			counts[result.Reason]++
		}
	}
	for text, count := range counts {
		groups.NotRun = append(groups.NotRun, Reason{text, count})
	}
	slices.SortFunc(groups.NotRun, func(a, b Reason) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Text, b.Text)) })
	groups.NotRun = groups.NotRun[:min(maxReasons, len(groups.NotRun))]
	return groups
}

func newGroup(r run.Run, g run.Group, link, screen Link) Group {
	group := Group{Message: g.Cause, Blame: g.Blame, Size: len(g.Cases), Screen: screen(g.Cases[0]), Link: link(g.Cases[0])}
	// A real message reads better than the cause, whose numbers are blanked.
	if example := r.Cases[g.Cases[0]]; len(example.Attempts) > 0 {
		if failure := example.Attempts[Telling(example)].Failure; failure != nil {
			group.Category, group.Message = failure.Category, failure.Message
		}
	}
	if at := slices.IndexFunc(g.Cases, func(i int) bool { return r.Cases[i].Blame == g.Blame }); at >= 0 {
		group.Evidence = r.Cases[g.Cases[at]].BlameReason
	}
	for n, i := range g.Cases {
		member := Member{&r.Cases[i], link(i), r.Cases[i].Blame != g.Blame || r.Cases[i].BlameReason != group.Evidence}
		group.Gates = group.Gates || r.Cases[i].Gates
		switch {
		case n < openMembers:
			group.Open = append(group.Open, member)
		case n < openMembers+foldedMembers:
			group.Folded = append(group.Folded, member)
		default:
			group.Unlisted++
		}
	}
	return group
}

// Telling picks the attempt that best explains a result which has some: a crash, or else the last failure that fits the verdict.
func Telling(result run.Result) int {
	weight := func(a run.Attempt) int {
		switch {
		case a.Failure == nil && a.Repaired:
			return 2
		case a.Failure == nil:
			return 0
		case (a.Failure.Fault == task.FleetFault) != (result.Verdict == run.FleetError):
			return 1
		case a.Failure.Category == task.AppCrashed:
			return 4
		}
		return 3
	}
	best := 0
	for i, a := range result.Attempts {
		if weight(a) >= weight(result.Attempts[best]) {
			best = i
		}
	}
	return best
}
