// Package history folds a suite's finished runs into a small record: durations, pass rates and the last good builds.
package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Bounds on a History. Past maxCases, those that ran longest ago are forgotten.
const (
	maxCases     = 50_000
	MaxVerdicts  = 30
	maxDurations = 5
	rememberRuns = 100
)

// A History is one suite's. The zero value is empty. At about 200 bytes for each case in each cell, store it as an object.
type History struct {
	// Cases is sorted by name, then cell.
	Cases []Case `json:"cases"`
	// Good holds the digest of the last good build under each name.
	Good   map[string]string `json:"last_good,omitempty"`
	GoodAt time.Time         `json:"last_good_at,omitzero"`
	// GoodInFull says that a run of the whole suite showed them good. From then on, no partial run replaces them.
	GoodInFull bool `json:"last_good_in_full,omitempty"`
	// Runs are the latest that were added, so that none is added twice.
	Runs []string `json:"runs"`
}

// A Case is one case in one cell. Its lists end with the newest.
type Case struct {
	Name string `json:"name"`
	Cell string `json:"cell"`
	// Verdicts has a letter for each run that judged the app: P passed, K flaky, F failed.
	Verdicts  string          `json:"verdicts"`
	Durations []task.Duration `json:"durations,omitempty"`
	LastRun   time.Time       `json:"last_run"`
}

var letters = map[run.Verdict]string{run.Passed: "P", run.Flaky: "K", run.Failed: "F"}

// showsGood reports whether a run shows its builds to be good: it ran to its end, some case passed, and the app failed none that gates.
// The fleet's errors do not count against a build.
func showsGood(r run.Run) bool {
	return r.Status.Final() && r.Status != task.Cancelled && r.Counts.Passed > r.Counts.FleetError+r.Counts.NotRun &&
		!slices.ContainsFunc(r.Cases, func(c run.Result) bool { return c.Gates && letters[c.Verdict] != "" })
}

// Add folds in a finished run, once. It reports whether the run's builds have become the last good ones.
func (h *History) Add(r run.Run) (good bool) {
	if !r.Status.Final() || slices.Contains(h.Runs, r.ID) {
		return false
	}
	h.Runs = newest(append(h.Runs, r.ID), rememberRuns)
	if good = showsGood(r) && !r.CreatedAt.Before(h.GoodAt) && (!r.Partial || !h.GoodInFull); good {
		for _, build := range r.Builds {
			if h.Good == nil {
				h.Good = map[string]string{}
			}
			h.Good[build.Name], h.GoodAt, h.GoodInFull = build.Digest, r.CreatedAt, !r.Partial
		}
	}
	var added []Case
	for _, result := range r.Cases {
		if letters[result.Verdict] == "" {
			continue
		}
		c := Case{Name: result.Name, Cell: result.Cell}
		if at, known := slices.BinarySearchFunc(h.Cases, c, byName); known {
			h.Cases[at].add(result, r.CreatedAt)
		} else {
			c.add(result, r.CreatedAt)
			added = append(added, c)
		}
	}
	if h.Cases = append(h.Cases, added...); len(h.Cases) > maxCases {
		slices.SortStableFunc(h.Cases, func(a, b Case) int { return a.LastRun.Compare(b.LastRun) })
		h.Cases = newest(h.Cases, maxCases)
	}
	slices.SortFunc(h.Cases, byName)
	return good
}

func (c *Case) add(result run.Result, at time.Time) {
	c.Verdicts, c.LastRun = string(newest([]byte(c.Verdicts+letters[result.Verdict]), MaxVerdicts)), at
	for _, a := range result.Attempts {
		// A failure may be early, so it is used only for want of anything better.
		usable := a.Status == task.Succeeded || a.Status == task.Failed && len(c.Durations) == 0 && result.Verdict == run.Failed
		if took := a.FinishedAt.Sub(a.StartedAt); usable && !a.StartedAt.IsZero() && took > 0 {
			c.Durations = newest(append(c.Durations, task.Duration(max(time.Millisecond, took.Round(time.Millisecond)))), maxDurations)
		}
	}
}

func newest[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

func byName(a, b Case) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Cell, b.Cell)) }

// Expected is a case's usual duration in a cell, or else in another cell, or else zero. It suits planner.Input.
func (h *History) Expected(name, cell string) time.Duration {
	at, _ := slices.BinarySearchFunc(h.Cases, Case{Name: name, Cell: cell}, byName)
	for _, near := range []int{at, at - 1, at + 1} {
		if near >= 0 && near < len(h.Cases) && h.Cases[near].Name == name && len(h.Cases[near].Durations) > 0 {
			return h.Cases[near].Usual()
		}
	}
	return 0
}

// Usual is the median of the recent durations.
func (c Case) Usual() time.Duration {
	if len(c.Durations) == 0 {
		return 0
	}
	return time.Duration(slices.Sorted(slices.Values(c.Durations))[len(c.Durations)/2])
}

// PassRate is the share of the recent runs in which it passed in the end, from 0 to 1.
func (c Case) PassRate() float64 { return c.share(func(i int) bool { return c.Verdicts[i] != 'F' }) }

// Flakiness is the share of the recent runs in which it was flaky, or failed once between two passes.
func (c Case) Flakiness() float64 {
	return c.share(func(i int) bool {
		return c.Verdicts[i] == 'K' || i > 0 && i+1 < len(c.Verdicts) && c.Verdicts[i-1:i+2] == "PFP"
	})
}

func (c Case) share(counts func(i int) bool) float64 {
	n := 0
	for i := range len(c.Verdicts) {
		if counts(i) {
			n++
		}
	}
	return float64(n) / float64(max(1, len(c.Verdicts)))
}
