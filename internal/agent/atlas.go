package agent

import (
	"cmp"
	"slices"

	"github.com/phonefleet/phonefleet/internal/agent/page"
)

// nowhere is the number of no place. Places count from 1.
const nowhere = 0

// mostVisits is how often exploring takes one door.
const mostVisits = 3

// An atlas is the map of the pages seen in search of the current requirement.
type atlas struct {
	Places []*place `json:"places,omitempty"`
	Here   int      `json:"here,omitempty"`
	// Above holds the titles that led to the first place.
	Above []string `json:"above,omitempty"`
}

// A place is a page, however it is scrolled.
type place struct {
	Package string  `json:"package"`
	Title   string  `json:"title,omitempty"`
	Tab     string  `json:"tab,omitempty"`
	Heading string  `json:"heading,omitempty"` // seen at the top of a page with no title
	Entries []entry `json:"entries,omitempty"` // from top to bottom
	Parent  int     `json:"parent,omitempty"`
	Root    bool    `json:"root,omitempty"` // Back leaves the app
	// Barren places, such as a search page, have nothing to explore.
	Barren     bool `json:"barren,omitempty"`
	AtTop      bool `json:"at_top,omitempty"`
	SeenTop    bool `json:"seen_top,omitempty"`
	SeenBottom bool `json:"seen_bottom,omitempty"`
	HasSearch  bool `json:"has_search,omitempty"`
	Backs      int  `json:"backs,omitempty"`
	Scrolls    int  `json:"scrolls,omitempty"`
}

// An entry is a line of a place. It is a door if exploring may tap it.
type entry struct {
	Name  string `json:"name"`
	Door  bool   `json:"door,omitempty"`
	Tried int    `json:"tried,omitempty"`
	Leads int    `json:"leads,omitempty"`
}

func (a *atlas) place(number int) *place { return a.Places[number-1] }

func (a *atlas) here() *place { return a.place(a.Here) }

// find returns the place that the view shows, adding it if it is new. Titles
// scroll away and some apps have one for all pages, so the lines count too.
func (a *atlas) find(pkg string, view page.View) (number int, isNew bool) {
	names := lineNames(view)
	best, bestShare := nowhere, 0.0
	for i, p := range a.Places {
		titled := p.Title != "" && view.Title != ""
		if p.Package != pkg || p.Tab != view.Tab || titled && p.Title != view.Title {
			continue
		}
		shared := 0
		for _, name := range names {
			if p.index(name) >= 0 {
				shared++
			}
		}
		share := 1.0
		if fewer := min(len(names), len(p.Entries)); fewer > 0 {
			share = float64(shared) / float64(fewer)
		} else if len(names) != len(p.Entries) || p.Title != view.Title {
			continue
		}
		// One line in common may be a page's heading and the row that opens it.
		convincing := titled && share >= 0.4 || share > 0.6 && (shared > 1 || len(names) == len(p.Entries))
		if convincing && share > bestShare {
			best, bestShare = i+1, share
		}
	}
	if best != nowhere {
		return best, false
	}
	a.Places = append(a.Places, &place{Package: pkg, Title: view.Title, Tab: view.Tab})
	return len(a.Places), true
}

func lineNames(view page.View) []string {
	var names []string
	for _, row := range view.Rows {
		if row.Name != view.Title && !row.Clipped {
			names = append(names, row.Name)
		}
	}
	for _, control := range view.Switches {
		if !slices.Contains(names, control.Name) {
			names = append(names, control.Name)
		}
	}
	return names
}

// adopt records that Back leads from child to parent, unless that would make a circle.
func (a *atlas) adopt(parent, child int) {
	for above := parent; above != nowhere; above = a.place(above).Parent {
		if above == child {
			return
		}
	}
	if p := a.place(child); p.Parent == nowhere && !p.Root {
		p.Parent = parent
	}
}

// titles returns those of the current place and the places above it.
func (a *atlas) titles() []string {
	var titles []string
	top := a.Here
	for at := a.Here; at != nowhere; at = a.place(at).Parent {
		titles, top = append(titles, a.place(at).name()), at
	}
	if top == 1 {
		titles = append(titles, a.Above...)
	}
	return titles
}

// restart keeps only the current place: a dead end for one requirement may lead to the next.
func (a *atlas) restart() {
	if a.Here == nowhere {
		*a = atlas{}
		return
	}
	p := a.here()
	kept := &place{Package: p.Package, Title: p.Title, Tab: p.Tab, Root: p.Root, AtTop: p.AtTop, SeenTop: p.AtTop}
	*a = atlas{Places: []*place{kept}, Here: 1, Above: a.titles()[1:]}
}

// promising reports whether something behind an entry of a place is still unseen.
func (a *atlas) promising(number int, e entry) bool {
	if !e.Door || e.Tried >= mostVisits {
		return false
	}
	return e.Tried == 0 || e.Leads != nowhere && a.place(e.Leads).Parent == number && !a.exhausted(e.Leads)
}

func (a *atlas) exhausted(number int) bool {
	p := a.place(number)
	return p.Barren || p.SeenTop && p.SeenBottom && !slices.ContainsFunc(p.Entries, func(e entry) bool { return a.promising(number, e) })
}

func (p *place) name() string { return cmp.Or(p.Title, p.Heading) }

func (p *place) index(name string) int {
	return slices.IndexFunc(p.Entries, func(e entry) bool { return e.Name == name })
}

// merge adds the visible lines in their order, and reports whether any was new.
func (p *place) merge(names []string, scrolledUp bool) (grew bool) {
	next := len(p.Entries)
	if scrolledUp {
		next = 0
	}
	if known := slices.IndexFunc(names, func(name string) bool { return p.index(name) >= 0 }); known >= 0 && scrolledUp {
		next = p.index(names[known])
	}
	for _, name := range names {
		if at := p.index(name); at >= 0 {
			next = at + 1
			continue
		}
		p.Entries = slices.Insert(p.Entries, next, entry{Name: name})
		next, grew = next+1, true
	}
	return grew
}
