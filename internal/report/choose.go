package report

import (
	"slices"

	"github.com/phonefleet/phonefleet/internal/run"
)

// How much evidence a report holds.
const (
	maxTroubled = 1000 // results that did not pass
	maxPassed   = 200
	maxAttempts = 20 // of one result
	maxBytes    = 2 << 30
)

// troubled lists the results that were tried and did not pass. A cause with thousands of failures does not crowd a rare one out of its start.
func troubled(r run.Run) []int {
	groupOf := map[int]int{}
	for g, group := range r.Failures {
		for _, i := range group.Cases {
			groupOf[i] = g + 1
		}
	}
	return inTurns(r, func(i int) (int, bool) {
		return groupOf[i], r.Cases[i].Verdict != run.Passed && len(r.Cases[i].Attempts) > 0
	})
}

// passed lists the passes, starting with one of each case.
func passed(r run.Run) []int {
	return inTurns(r, func(i int) (string, bool) { return r.Cases[i].Name, r.Cases[i].Verdict == run.Passed })
}

// inTurns lists the wanted results, one of each kind in turn.
func inTurns[Kind comparable](r run.Run, kindOf func(i int) (kind Kind, wanted bool)) []int {
	var turns [][]int
	taken := map[Kind]int{}
	for i := range r.Cases {
		if kind, wanted := kindOf(i); wanted {
			if taken[kind] == len(turns) {
				turns = append(turns, nil)
			}
			turns[taken[kind]] = append(turns[taken[kind]], i)
			taken[kind]++
		}
	}
	return slices.Concat(turns...)
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }
