package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
)

// A view's joined label is its first texts within a few levels.
const (
	joinedTexts  = 3
	joinedLevels = 3
	joinedLength = 80
	maxRows      = 20
)

// rowsLabelled finds the rows whose joined label fits, so that "Bluetooth On" names a row of two lines.
// Habitat takes the outermost such view, which may be the whole list, whose centre is another row.
// This goes no further out than a control.
func rowsLabelled(s adapters.Screen, fits func(string) bool) (rows []adapters.Element) {
	var paths []string
	texts := map[string][]adapters.Element{}
	for _, e := range s.Elements {
		if e.Text == "" && e.Description == "" {
			continue
		}
		for path, level := e.Path, 0; path != "" && level <= joinedLevels; level++ {
			if texts[path] == nil {
				paths = append(paths, path)
			}
			if len(texts[path]) < joinedTexts {
				texts[path] = append(texts[path], e)
			}
			path = path[:max(0, strings.LastIndexByte(path, '.'))]
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !fits(joined(path, texts[path]).Label) })
	for _, path := range paths {
		if slices.ContainsFunc(paths, func(other string) bool { return isBelow(other, path) }) {
			continue
		}
		row := joined(path, texts[path])
		if control := controlOf(s, row); slices.Contains(paths, control.Path) {
			row = control
		}
		if rows = slices.Compact(append(rows, row)); len(rows) == maxRows {
			break
		}
	}
	return rows
}

// joined stands for a view that holds the texts. It lies where the first does, so a tap hits nothing between them.
func joined(path string, texts []adapters.Element) adapters.Element {
	parts := make([]string, len(texts))
	for i, e := range texts {
		parts[i] = strings.TrimSpace(cmp.Or(e.Text, e.Description))
	}
	label := fmt.Sprintf("%.*s", joinedLength, strings.Join(parts, " "))
	return adapters.Element{Path: path, Role: adapters.RoleText, Label: label, Package: texts[0].Package, Bounds: texts[0].Bounds}
}
