package web

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// maxAttempts bounds the attempts of one result whose evidence is read.
const maxAttempts = 10

func (d *dashboard) runs(r *http.Request) (page, error) {
	runs, err := d.Service.ListRuns(r.Context(), wire.Filter{Suite: field(r, "suite"), Limit: maxRows})
	return page{Template: "runs", Title: "Runs", Section: "runs", Live: true, Body: runs}, err
}

type runView struct {
	*run.Run
	Groups   view.Groups
	Grid     view.Grid
	Timeline view.Timeline
	// Rerun is the nonce of a rerun, if there is something to run again.
	Rerun string
}

func (d *dashboard) run(r *http.Request) (page, error) {
	found, err := d.Service.Run(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	result := func(i int) string { return fmt.Sprintf("%s/cases/%d", runPath(found.ID), i) }
	screen := func(i int) string {
		if attempts := found.Cases[i].Attempts; len(attempts) > 0 {
			return Root + "last-screen?task=" + url.QueryEscape(attempts[view.Telling(found.Cases[i])].Task)
		}
		return ""
	}
	shown := runView{Run: &found, Groups: view.NewGroups(found, result, screen), Timeline: view.NewTimeline(found, result)}
	if grids := view.NewGrids(found, result, func(n int) string { return fmt.Sprintf("%s?page=%d", runPath(found.ID), n+1) }); len(grids) > 0 {
		number, _ := strconv.Atoi(field(r, "page"))
		shown.Grid = grids[min(max(number, 1), len(grids))-1]
	}
	if found.Status.Final() && found.Counts.Failed+found.Counts.FleetError+found.Counts.NotRun > 0 {
		shown.Rerun = rand.Text()
	}
	return page{Template: "run", Title: found.Suite, Section: "runs", Live: !found.Status.Final(), Body: shown}, nil
}

type resultView struct {
	Run    *run.Run
	Result *view.Result
}

func (d *dashboard) result(r *http.Request) (page, error) {
	found, err := d.Service.Run(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	i, err := strconv.Atoi(r.PathValue("case"))
	if err != nil || i < 0 || i >= len(found.Cases) {
		return page{}, wire.NotFound("%s has no such result; its grid shows them all", found.ID)
	}
	result := view.NewResult(found, i)
	for n := range result.Shown {
		attempt := &result.Shown[n]
		if attempt.Page = taskPath(attempt.Task); n >= maxAttempts && n != view.Telling(found.Cases[i]) {
			attempt.Missing = []string{"Its evidence is on the task's own page."}
		} else if of, err := d.Service.Task(r.Context(), attempt.Task); err != nil {
			attempt.Missing = []string{fmt.Sprintf("Missing: its evidence: %v", err)}
		} else {
			d.addEvidence(r.Context(), attempt, of)
		}
	}
	return page{Template: "case", Title: result.Name, Section: "runs", Live: !found.Status.Final(), Body: resultView{&found, &result}}, nil
}

func (d *dashboard) cancelRun(r *http.Request) (string, error) {
	_, err := d.Service.CancelRun(r.Context(), r.PathValue("id"))
	return runPath(r.PathValue("id")), err
}

func (d *dashboard) rerunFailed(r *http.Request) (string, error) {
	started, _, err := d.Service.RerunFailed(r.Context(), r.PathValue("id"), field(r, "nonce"))
	return runPath(started.ID), err
}

func (d *dashboard) schedules(r *http.Request) (page, error) {
	schedules, err := d.Service.Schedules(r.Context())
	return page{Template: "schedules", Title: "Schedules", Section: "schedules", Live: true, Body: schedules}, err
}

func (d *dashboard) pauseSchedule(paused bool) func(*http.Request) (string, error) {
	return func(r *http.Request) (string, error) {
		changed, err := d.Service.PauseSchedule(r.Context(), field(r, "name"), paused)
		noteName(r, changed.Name)
		return Root + "schedules", err
	}
}

func (d *dashboard) triggerSchedule(r *http.Request) (string, error) {
	fired, err := d.Service.TriggerSchedule(r.Context(), field(r, "name"))
	if fired.Run != "" {
		return runPath(fired.Run), err
	}
	return Root + "schedules", err
}
