package report

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/run"
)

//go:embed pages.html
var pageTemplates string

const (
	indexPage = "index.html"
	ourMark   = `<meta name="generator" content="Phonefleet">`
)

type site struct {
	run       run.Run
	from      *fetcher
	to        *folder
	templates *template.Template
	// entries parallels run.Cases. Each is written by one goroutine.
	entries []entry
}

type entry struct {
	page, screen string
	evidence     bool
	incomplete   bool
}

type page struct {
	Run   *run.Run
	Title string
	Root  string // the way from the page to the index

	Notes    []string
	Groups   view.Groups
	Grid     view.Grid
	Timeline view.Timeline
	Result   *view.Result
}

func writeHTML(ctx context.Context, from *fetcher, r run.Run, dir string) error {
	templates, err := view.Templates().Parse(pageTemplates)
	if err != nil {
		return err
	}
	to, err := openFolder(dir)
	if err != nil {
		return err
	}
	if index, err := to.root.ReadFile(indexPage); err == nil && len(index) > 0 && !bytes.Contains(index, []byte(ourMark)) {
		return errors.Join(errors.New("it has an "+indexPage+" that is not a Phonefleet report, which would be lost"), to.root.Close())
	}
	s := site{run: r, from: from, to: to, templates: templates, entries: make([]entry, len(r.Cases))}
	return errors.Join(s.write(ctx), to.close())
}

func (s *site) write(ctx context.Context) error {
	if err := s.to.write("phonefleet.css", strings.NewReader(view.Stylesheet)); err != nil {
		return err
	}
	index := page{Title: s.run.Suite}
	if len(s.run.Cases) == 1 {
		s.entries[0].evidence = true
		index.Title, index.Result = s.run.Cases[0].Name, s.result(ctx, 0, "")
		return s.render(indexPage, "index", index)
	}
	order, rule := s.choose()
	// The index comes first too, in case the job is killed while evidence is being fetched.
	if err := s.writeIndex(index, "This report was cut short, so some of its links lead nowhere. Write it again with: "+s.again()); err != nil {
		return err
	}
	if err := inParallel(order, func(i int) error {
		result := s.result(ctx, i, "../")
		return s.render(s.entries[i].page, "case", page{Title: result.Name, Root: "../", Result: result})
	}); err != nil {
		return err
	}
	return s.writeIndex(index, s.whatIsMissing(), rule)
}

// choose decides which results get a page, and which of those get evidence. If some get none, rule says so.
func (s *site) choose() (order []int, rule string) {
	troubled, passed := troubled(s.run), passed(s.run)
	order = slices.Concat(first(troubled, maxTroubled), first(passed, maxPassed))
	for _, i := range order {
		s.entries[i].evidence = true
	}
	for i, result := range s.run.Cases {
		if result.Verdict != run.Passed && !s.entries[i].evidence {
			order = append(order, i)
		}
	}
	names := uniqueNames{}
	for _, i := range order {
		s.entries[i].page = "cases/" + names.take(slug(s.run.Cases[i].Name, s.run.Cases[i].Cell)) + ".html"
	}
	if len(troubled) > maxTroubled || len(passed) > maxPassed {
		rule = fmt.Sprintf("To stay small, this report has the evidence of %d of the %d results that were tried and did not pass, and of %d of the %d passes. "+
			"Point at any other mark in the grid for its task; fleetctl report TASK shows that in full.",
			min(len(troubled), maxTroubled), len(troubled), min(len(passed), maxPassed), len(passed))
	}
	return order, rule
}

func (s *site) again() string { return fmt.Sprintf("fleetctl report %s --report DIR", s.run.ID) }

func (s *site) whatIsMissing() string {
	incomplete := 0
	for _, e := range s.entries {
		if e.incomplete {
			incomplete++
		}
	}
	if incomplete == 0 {
		return ""
	}
	why := cmp.Or(s.from.gone, errors.New("their pages say what and why"))
	return fmt.Sprintf("Evidence is missing for %s: %v. The verdicts are complete. Try again with: %s", view.Count(incomplete, "result"), why, s.again())
}

func (s *site) writeIndex(index page, notes ...string) error {
	link := func(i int) string { return s.entries[i].page }
	gridPage := func(n int) string {
		if n == 0 {
			return indexPage
		}
		return fmt.Sprintf("grid-%d.html", n+1)
	}
	for n, grid := range view.NewGrids(s.run, link, gridPage) {
		if n == 0 {
			index.Grid = grid
		} else if err := s.render(gridPage(n), "more", page{Title: s.run.Suite, Grid: grid}); err != nil {
			return err
		}
	}
	index.Notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
	index.Groups = view.NewGroups(s.run, link, func(i int) string { return s.entries[i].screen })
	index.Timeline = view.NewTimeline(s.run, link)
	return s.render(indexPage, "index", index)
}

func (s *site) render(name, layout string, p page) error {
	var content bytes.Buffer
	p.Run = &s.run
	if err := s.templates.ExecuteTemplate(&content, layout, p); err != nil {
		return err
	}
	return s.to.write(name, &content)
}
