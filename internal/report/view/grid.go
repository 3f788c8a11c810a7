package view

import (
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/internal/run"
)

// maxSlots bounds a page of the grid: 400 cases in 12 cells.
const maxSlots = 4800

// A Grid is one page of cases by cell, for the template "grid".
type Grid struct {
	Cells  []string
	Rows   []Row
	Legend []Mark
	Pages  []GridPage // empty if there is only one
}

// A Row has a Slot for each of its Grid's cells.
type Row struct {
	Name  string
	Slots []Slot
}

// A Slot is zero where the case does not run.
type Slot struct {
	Mark
	Link, Title string
}

// A GridPage is a link to one page of the grid.
type GridPage struct {
	Number  int
	Link    string
	Current bool
}

type caseResults struct {
	name    string
	worst   int
	results []int
}

// NewGrids lays out the results, the worst cases first. A page has only the cells that its cases run in.
func NewGrids(r run.Run, result, page Link) []Grid {
	order := map[string]int{}
	place := func(cell string) {
		if _, known := order[cell]; !known {
			order[cell] = len(order)
		}
	}
	for _, cell := range r.Cells {
		place(cell.Name)
	}
	for i := range r.Cases {
		place(r.Cases[i].Cell)
	}
	var grids []Grid
	for rest := byCase(r); len(rest) > 0; {
		cells, taken := map[string]bool{}, 0
		for ; taken < len(rest) && (taken == 0 || (taken+1)*len(cells) <= maxSlots); taken++ {
			for _, i := range rest[taken].results {
				cells[r.Cases[i].Cell] = true
			}
		}
		columns := slices.SortedFunc(maps.Keys(cells), func(a, b string) int { return order[a] - order[b] })
		grids, rest = append(grids, newGrid(r, rest[:taken], columns, result)), rest[taken:]
	}
	for n := range grids {
		for other := 0; other < len(grids) && len(grids) > 1; other++ {
			const near = 10
			if other == 0 || other == len(grids)-1 || max(other-n, n-other) <= near {
				grids[n].Pages = append(grids[n].Pages, GridPage{other + 1, page(other), other == n})
			}
		}
	}
	return grids
}

func byCase(r run.Run) []*caseResults {
	var cases []*caseResults
	named := map[string]*caseResults{}
	for i := range r.Cases {
		c := named[r.Cases[i].Name]
		if c == nil {
			c = &caseResults{name: r.Cases[i].Name, worst: len(worstFirst)}
			named[c.name], cases = c, append(cases, c)
		}
		c.results, c.worst = append(c.results, i), min(c.worst, slices.Index(worstFirst, markOf(&r.Cases[i])))
	}
	slices.SortStableFunc(cases, func(a, b *caseResults) int { return a.worst - b.worst })
	return cases
}

func newGrid(r run.Run, cases []*caseResults, cells []string, link Link) Grid {
	grid, column, used := Grid{Cells: cells}, map[string]int{}, map[Mark]bool{}
	for n, cell := range cells {
		column[cell] = n
	}
	for _, c := range cases {
		row := Row{Name: c.name, Slots: make([]Slot, len(cells))}
		for _, i := range c.results {
			result := &r.Cases[i]
			slot := Slot{Mark: markOf(result), Link: link(i)}
			if slot.Title = slot.Label; result.Reason != "" {
				slot.Title += ": " + Clip(Plain(result.Reason), 160)
			}
			if slot.Link == "" && len(result.Attempts) > 0 {
				slot.Title += ", " + result.Attempts[len(result.Attempts)-1].Task
			}
			row.Slots[column[result.Cell]], used[slot.Mark] = slot, true
		}
		grid.Rows = append(grid.Rows, row)
	}
	grid.Legend = slices.DeleteFunc(slices.Clone(worstFirst), func(m Mark) bool { return !used[m] })
	return grid
}
