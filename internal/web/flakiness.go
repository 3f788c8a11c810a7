package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/history"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxTrends = 200

type flakinessView struct {
	Suites []run.Suite
	Suite  string
	// Runs have ended, the oldest first.
	Runs     []run.Run
	Trends   []trend
	Unlisted int
	LastGood []run.Build
}

// A trend is one case in one cell, with a mark for each of its recent verdicts.
type trend struct {
	run.CaseHistory
	Marks []view.Mark
}

var verdictMarks = map[rune]view.Mark{
	'P': {Class: "pass", Sign: "✓", Label: "Passed"}, 'K': {Class: "flaky", Sign: "~", Label: "Flaky"}, 'F': {Class: "fail", Sign: "✕", Label: "Failed"},
}

func (d *dashboard) flakiness(r *http.Request) (page, error) {
	built := page{Template: "flakiness", Title: "Flakiness", Section: "flakiness", Body: flakinessView{}}
	suites, err := d.Service.Suites(r.Context())
	if err != nil || len(suites) == 0 {
		return built, err
	}
	shown := flakinessView{Suites: suites, Suite: cmp.Or(r.FormValue("suite"), suites[0].Name)}
	past, err := d.Service.SuiteHistory(r.Context(), shown.Suite)
	if err != nil {
		return built, err
	}
	shown.Runs, err = d.Service.ListRuns(r.Context(), wire.Filter{Suite: shown.Suite, Status: []task.Status{task.Succeeded, task.Failed}, Limit: history.MaxVerdicts})
	slices.Reverse(shown.Runs)
	slices.SortStableFunc(past.Cases, func(a, b run.CaseHistory) int {
		return cmp.Or(cmp.Compare(b.Flakiness, a.Flakiness), cmp.Compare(a.PassRate, b.PassRate))
	})
	for _, c := range past.Cases[:min(len(past.Cases), maxTrends)] {
		row := trend{CaseHistory: c}
		for _, letter := range c.Verdicts {
			row.Marks = append(row.Marks, verdictMarks[letter])
		}
		shown.Trends = append(shown.Trends, row)
	}
	shown.Unlisted, shown.LastGood = len(past.Cases)-len(shown.Trends), past.LastGood
	built.Body = shown
	return built, err
}
