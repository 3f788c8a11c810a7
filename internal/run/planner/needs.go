package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/internal/run"
)

// AccountForNeeds looks at the cells that cases have lost to what they need of a phone. asked is the spec as it was
// written, and spec has those needs in its selectors. A case's platforms and locale choose its cells as `on` does, which
// earns a warning. But a missing capability is the fleet's fault, and a cell of the matrix must not pass with nothing run in it.
func (l *Layout) AccountForNeeds(asked, spec run.Spec, rack Rack) (warnings []string, _ error) {
	if slices.EqualFunc(asked.Cases, spec.Cases, func(a, b run.Case) bool { return maps.Equal(a.Task.On, b.Task.On) }) {
		return nil, nil
	}
	chosen := withCapabilitiesOf(asked, spec)
	asAsked, askedErr := Lay(asked, rack)
	asChosen, chosenErr := Lay(chosen, rack)
	if err := cmp.Or(askedErr, chosenErr); err != nil {
		return nil, err
	}
	wanted, leftOut := make([]int, len(l.Cells)), make([][]string, len(l.Cells))
	for i, c := range spec.Cases {
		meant, able := asChosen.placesOf(chosen, chosen.Cases[i]), l.placesOf(spec, c)
		for _, place := range asAsked.placesOf(asked, asked.Cases[i]) {
			if wanted[place.Cell]++; !holds(meant, place.Cell) {
				leftOut[place.Cell] = append(leftOut[place.Cell], c.Name)
			} else if !holds(able, place.Cell) {
				l.markUnfit(c.Name, place.Cell)
			}
		}
	}
	for cell, names := range leftOut {
		if len(names) == wanted[cell] && len(spec.Matrix) > 0 && len(spec.Each) == 0 {
			for _, name := range names {
				l.markUnfit(name, cell)
			}
		} else if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf(
				"%d of %d cases, such as %.80q, are left out of the cell %s: they have no app or checks for its platform, or its phones lack their locale",
				len(names), wanted[cell], names[0], l.Cells[cell].Name))
		}
	}
	return warnings, nil
}

// withCapabilitiesOf returns spec, asking only for the capabilities that were written.
func withCapabilitiesOf(asked, spec run.Spec) run.Spec {
	spec.Cases = slices.Clone(spec.Cases)
	for i := range spec.Cases {
		on := cloned(spec.Cases[i].Task.On)
		if on["can"] = ownSelector(asked.Cases[i].Task)["can"]; on["can"] == "" {
			delete(on, "can")
		}
		spec.Cases[i].Task.On = on
	}
	return spec
}

// holds searches places that are in the order of their cells.
func holds(places []Place, cell int) bool {
	_, found := slices.BinarySearchFunc(places, cell, func(p Place, cell int) int { return p.Cell - cell })
	return found
}

func (l *Layout) markUnfit(name string, cell int) {
	if l.Unfit == nil {
		l.Unfit = map[string][]int{}
	}
	if at, marked := slices.BinarySearch(l.Unfit[name], cell); !marked {
		l.Unfit[name] = slices.Insert(l.Unfit[name], at, cell)
	}
}

// idleCells are those of a whole suite's matrix that no case fits.
func (l *Layout) idleCells(spec run.Spec) (idle []int) {
	if spec.Partial || len(spec.Matrix) == 0 || len(spec.Each) > 0 {
		return nil
	}
	used := make([]bool, len(l.Cells))
	for _, places := range l.Places {
		for _, place := range places {
			used[place.Cell] = true
		}
	}
	for cell := range l.Cells {
		if !used[cell] {
			idle = append(idle, cell)
		}
	}
	return idle
}

// markUnfitReruns keeps a rerun from passing without a case that it was to repeat.
func (l *Layout) markUnfitReruns(spec run.Spec) {
	byName := map[string]int{}
	for i, cell := range l.Cells {
		byName[cell.Name] = i
	}
	for _, c := range spec.Cases {
		places := l.Places[written(ownSelector(c.Task))]
		for _, name := range spec.Only[c.Name] {
			if cell, laid := byName[name]; laid && !holds(places, cell) {
				l.markUnfit(c.Name, cell)
			}
		}
	}
}
