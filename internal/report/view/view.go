// Package view has the templates, view models and stylesheet that show runs, in the static report and on any other page.
//
// The templates need no script and no inline style. Each takes one value:
//
//	summary, facts   *run.Run
//	groups           Groups
//	grid             Grid
//	timeline         Timeline
//	result           *Result
//	attempt          Attempt
//	filmstrip        []Frame
//	badge            Mark
package view

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

//go:embed *.html
var files embed.FS

// Stylesheet styles the templates.
//
//go:embed phonefleet.css
var Stylesheet string

// A Link gives the address that belongs to an index, such as that of one of a run's cases, or nothing if there is none.
type Link func(index int) string

// Templates returns a new set, to which the caller adds its pages.
func Templates() *template.Template {
	return template.Must(template.New("view").Funcs(template.FuncMap{
		"plain": Plain, "count": Count, "span": span, "took": Took, "clip": func(limit int, text string) string { return Clip(text, limit) },
		"markOf": markOf, "statusMark": statusMark, "shares": shares, "blame": blameLabel, "bytes": byteSize,
		"cell": func(name string) string { return cmp.Or(Plain(name), "any phone") },
		"when": func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05") },
	}).ParseFS(files, "*.html"))
}

// A Mark shows an outcome by a sign and a word, as well as by the colour of its class.
type Mark struct{ Class, Sign, Label string }

var (
	passedMark = Mark{"pass", "✓", "Passed"}
	flakyMark  = Mark{"flaky", "~", "Flaky"}
	failedMark = Mark{"fail", "✕", "Failed"}
	knownMark  = Mark{"known", "⚑", "Known failure"}
	fleetMark  = Mark{"fleet", "!", "Fleet error"}
	notRunMark = Mark{"idle", "–", "Not run"}
	gatingMark = Mark{"fail", "~", "Flaky, fails the run"}

	// worstFirst is the order of rows and legends.
	worstFirst = []Mark{failedMark, gatingMark, fleetMark, flakyMark, knownMark, notRunMark, passedMark}
)

func markOf(result *run.Result) Mark {
	switch {
	case result.Verdict == run.Passed:
		return passedMark
	case result.Verdict == run.Flaky && result.Gates:
		return gatingMark
	case result.Verdict == run.Flaky:
		return flakyMark
	case result.Verdict == run.Failed && result.Gates:
		return failedMark
	case result.Verdict == run.Failed:
		return knownMark
	case result.Verdict == run.FleetError:
		return fleetMark
	}
	return notRunMark
}

func statusMark(status task.Status) Mark {
	switch status {
	case task.Succeeded:
		return passedMark
	case task.Failed:
		return failedMark
	case task.Cancelled:
		return Mark{"idle", "–", "Cancelled"}
	}
	return Mark{"idle", "…", sentence(string(status))}
}

func attemptMark(a run.Attempt) Mark {
	switch {
	case a.Status == task.Failed && a.Failure != nil && a.Failure.Fault == task.FleetFault:
		return fleetMark
	case a.Status == task.Succeeded && a.Repaired:
		return Mark{"flaky", "~", "Repaired"}
	}
	return statusMark(a.Status)
}

func sentence(code string) string {
	words := strings.ReplaceAll(code, "_", " ")
	return strings.ToUpper(words[:min(1, len(words))]) + words[min(1, len(words)):]
}

func blameLabel(blame run.Blame) string {
	return cmp.Or(map[run.Blame]string{
		run.BlamePhone: "the phone", run.BlameModel: "the phone model", run.BlameBuild: "the build",
		run.BlameFlakyTest: "a flaky test", run.BlameFleet: "the fleet", run.Unsettled: "not settled",
	}[blame], string(blame))
}

type share struct {
	Mark
	Count    int
	Known    int // of Count
	X, Width string
}

func shares(c run.Counts) []share {
	list := []share{
		{Mark: passedMark, Count: c.Passed}, {Mark: flakyMark, Count: c.Flaky}, {Mark: failedMark, Count: c.Failed, Known: c.KnownFailures},
		{Mark: fleetMark, Count: c.FleetError}, {Mark: notRunMark, Count: c.NotRun},
	}
	before, total := 0, float64(max(1, c.Total))
	for i := range list {
		list[i].X, list[i].Width = percent(float64(before)/total), percent(float64(list[i].Count)/total)
		before += list[i].Count
	}
	return list
}

func percent(fraction float64) string { return fmt.Sprintf("%.2f%%", 100*fraction) }

func byteSize(n int64) string {
	if n < 1<<20 {
		return fmt.Sprintf("%d KiB", (n+1023)>>10)
	}
	return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
}
