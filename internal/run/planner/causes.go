package planner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// varying matches what differs between two reports of one cause: UUIDs, long hexadecimal ids and numbers.
var varying = regexp.MustCompile(`(?i)\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]+\b|\b[0-9a-f]{7,}\b|\d+(\.\d+)*`)

func causeOf(result run.Result) string {
	for _, a := range slices.Backward(result.Attempts) {
		if a.Failure == nil || result.Verdict != run.FleetError && a.Failure.Fault == task.FleetFault {
			continue
		}
		message := strings.ReplaceAll(a.Failure.Message, a.Task, "TASK")
		if a.Device != "" {
			message = strings.ReplaceAll(message, a.Device, "PHONE")
		}
		return string(a.Failure.Category) + ": " + shorten(varying.ReplaceAllString(message, "N"), 300)
	}
	return ""
}

// groupFailures puts the largest group first. A group has a blame only if its cases do not disagree.
func groupFailures(results []run.Result) []run.Group {
	groups, byCause, disputed := []run.Group{}, map[string]int{}, map[int]bool{}
	for i, result := range results {
		if result.Blame == "" {
			continue
		}
		cause := cmp.Or(causeOf(result), result.Reason)
		at, seen := byCause[cause]
		if !seen {
			at, byCause[cause], groups = len(groups), len(groups), append(groups, run.Group{Cause: cause, Blame: result.Blame})
		}
		group := &groups[at]
		group.Cases = append(group.Cases, i)
		if result.Blame != run.Unsettled {
			disputed[at] = disputed[at] || group.Blame != run.Unsettled && group.Blame != result.Blame
			if group.Blame = result.Blame; disputed[at] {
				group.Blame = run.Unsettled
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b run.Group) int { return len(b.Cases) - len(a.Cases) })
	return groups
}
