package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Layout fixes which cases run in which cells, so that a change of the rack does not change what a run counts.
type Layout struct {
	Cells []run.Cell `json:"cells"`
	// Empty lists the cells that no phone fitted.
	Empty []int `json:"empty,omitempty"`
	// Places has, for each distinct selector of the cases, the cells that it fits.
	Places map[string][]Place `json:"places"`
	// Unfit has, by a case's name, the cells in which it is meant to run and cannot.
	Unfit map[string][]int `json:"unfit,omitempty"`
}

// A Place is a cell, narrowed by a case's own selector.
type Place struct {
	Cell int               `json:"cell"`
	On   map[string]string `json:"on,omitempty"`
}

type selector = map[string]string

var errTooLarge = fmt.Errorf("the run has more than %d executions (cases times cells times repeats); split it into several", run.MaxExecutions)

// Lay works out a run's cells. Its errors are bad input.
func Lay(spec run.Spec, rack Rack) (Layout, error) {
	cells, err := cellsOf(spec, rack)
	if err != nil {
		return Layout{}, err
	}
	layout := Layout{Cells: cells, Places: map[string][]Place{}}
	members := make([][]Phone, len(cells))
	for i, cell := range cells {
		if members[i], err = rack.pick(cell.On, rack.Phones); err != nil {
			return Layout{}, err
		}
		if len(members[i]) == 0 {
			layout.Empty = append(layout.Empty, i)
		}
	}
	executions := 0
	for _, c := range spec.Cases {
		own := ownSelector(c.Task)
		key := written(own)
		if _, seen := layout.Places[key]; !seen {
			fitting, err := rack.fitting(own)
			if err != nil {
				return Layout{}, fmt.Errorf("case %q: %w", c.Name, err)
			}
			layout.Places[key] = placesOf(own, fitting, cells, members)
		}
		if executions += len(layout.placesOf(spec, c)) * max(1, spec.Repeat); executions > run.MaxExecutions {
			return Layout{}, errTooLarge
		}
	}
	idle := layout.idleCells(spec)
	if executions+len(idle)*len(spec.Cases) > run.MaxExecutions {
		return Layout{}, errTooLarge
	}
	for _, cell := range idle {
		for _, c := range spec.Cases {
			layout.markUnfit(c.Name, cell)
		}
	}
	layout.markUnfitReruns(spec)
	return layout, nil
}

func placesOf(own selector, fitting map[string]bool, cells []run.Cell, members [][]Phone) []Place {
	places := []Place{}
	for i, cell := range cells {
		both := slices.DeleteFunc(slices.Clone(members[i]), func(p Phone) bool { return !fitting[p.ID] })
		if len(both) > 0 || len(members[i]) == 0 {
			places = append(places, Place{Cell: i, On: intersect(cell.On, own, both)})
		}
	}
	return places
}

func (l Layout) placesOf(spec run.Spec, c run.Case) []Place {
	places := l.Places[written(ownSelector(c.Task))]
	if only, limited := spec.Only[c.Name]; limited {
		return slices.DeleteFunc(slices.Clone(places), func(p Place) bool { return !slices.Contains(only, l.Cells[p.Cell].Name) })
	}
	return places
}

func cellsOf(spec run.Spec, rack Rack) ([]run.Cell, error) {
	narrow, err := task.TidySelector(spec.On)
	if err != nil {
		return nil, err
	}
	allowed, err := rack.pick(narrow, rack.Phones)
	if err != nil {
		return nil, err
	}
	rows := spec.Matrix
	if len(rows) == 0 {
		rows = []selector{nil}
	}
	var cells, excluded []run.Cell
	named := map[string]bool{}
	for _, row := range rows {
		if row, err = task.TidySelector(row); err != nil {
			return nil, err
		}
		all, err := rack.pick(row, rack.Phones)
		if err != nil {
			return nil, err
		}
		phones, err := rack.pick(row, allowed)
		if err != nil {
			return nil, err
		}
		cell := run.Cell{Name: written(row), On: intersect(row, narrow, phones)}
		if len(phones) == 0 && (spec.Partial || len(spec.Matrix) == 0) && (len(all) > 0 || clash(row, narrow)) {
			// The user has narrowed the run to other cells.
			excluded = append(excluded, cell)
			continue
		}
		for _, part := range split(cell, row, spec.Each, phones) {
			if part.Name = cmp.Or(part.Name, "any"); !named[part.Name] {
				named[part.Name], cells = true, append(cells, part)
			}
		}
		if len(cells) > run.MaxCells {
			return nil, fmt.Errorf("the matrix has more than %d cells; narrow it with --on", run.MaxCells)
		}
	}
	if len(cells) == 0 {
		return nil, fmt.Errorf("no phone fits both %s and %s; loosen --on, and see `fleetctl devices`", written(narrow), cmp.Or(excluded[0].Name, "the matrix"))
	}
	return cells, nil
}

func clash(a, b selector) bool {
	for key, value := range a {
		if other, both := b[key]; both && !strings.EqualFold(value, other) {
			return true
		}
	}
	return false
}

// split makes a cell for each combination of values that the phones have.
func split(cell run.Cell, row selector, keys []string, phones []Phone) []run.Cell {
	if len(keys) == 0 || len(phones) == 0 {
		return []run.Cell{cell}
	}
	parts := map[string]run.Cell{}
	for _, phone := range phones {
		name, on := cloned(row), cloned(cell.On)
		for _, key := range keys {
			key = strings.ToLower(strings.TrimSpace(key))
			if value := phone.field(key); value == "" {
				name[key], on[key] = "(none)", "!*"
			} else {
				name[key], on[key] = value, literal(value)
			}
		}
		// Selectors ignore letter case, so cells must too.
		folded := strings.ToLower(written(name))
		if earlier, seen := parts[folded]; !seen || written(name) < earlier.Name {
			parts[folded] = run.Cell{Name: written(name), On: on}
		}
	}
	return slices.SortedFunc(maps.Values(parts), func(a, b run.Cell) int { return cmp.Compare(a.Name, b.Name) })
}

// intersect joins two selectors. A key can have one value only, so where they differ it lists what the phones that fit both have.
func intersect(a, b selector, both []Phone) selector {
	joined := cloned(a)
	for key, value := range b {
		earlier, twice := joined[key]
		switch {
		case !twice:
			joined[key] = value
		case key == "can":
			joined[key] = earlier + "," + value
		case strings.EqualFold(earlier, value) || key == "device" || len(both) == 0:
		default:
			values := map[string]bool{}
			for _, phone := range both {
				values[literal(phone.field(key))] = true
			}
			if joined[key] = strings.Join(slices.Sorted(maps.Keys(values)), ","); values[""] {
				// Only exclusions fit a phone that lacks the key, and they add up.
				joined[key] = earlier + "," + value
			}
		}
	}
	return joined
}

func (p Phone) field(key string) string {
	switch key {
	case "id":
		return p.ID
	case "model":
		return p.Model
	case "platform":
		return p.Platform
	}
	return p.Fields[key]
}

func (r Rack) fitting(on selector) (map[string]bool, error) {
	ids, err := r.Fit(on)
	fits := map[string]bool{}
	for _, id := range ids {
		fits[id] = true
	}
	return fits, err
}

func (r Rack) pick(on selector, among []Phone) ([]Phone, error) {
	fits, err := r.fitting(on)
	return slices.DeleteFunc(slices.Clone(among), func(p Phone) bool { return !fits[p.ID] }), err
}

func ownSelector(spec task.Spec) selector {
	on := selector{}
	for key, value := range spec.On {
		on[strings.ToLower(strings.TrimSpace(key))] = value
	}
	if spec.Device != "" {
		on["device"] = spec.Device
	}
	return on
}

func cloned(on selector) selector {
	clone := selector{}
	maps.Copy(clone, on)
	return clone
}

func pairs(on selector) []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(on)) {
		pairs = append(pairs, key+"="+on[key])
	}
	return pairs
}

func written(on selector) string { return strings.Join(pairs(on), " ") }

// A selector has no escapes, so its signs are matched by the wildcard for one character.
var literal = strings.NewReplacer(",", "?", "*", "?", "!", "?", "..", "??").Replace
