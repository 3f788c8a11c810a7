package taskfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/wire"
)

// readSheet returns a CSV file's rows, and its columns' names in lower case with _ for spaces.
func readSheet(path string) (columns []string, _ []row, _ error) {
	t, err := readTable(disk{}, path)
	if err != nil {
		return nil, nil, err
	}
	for _, title := range t.header.cells {
		name := strings.ToLower(strings.Join(strings.Fields(title), "_"))
		if slices.Contains(columns, name) {
			return nil, nil, fmt.Errorf("%s: line %d: two columns are named %.40q; rename one", path, t.header.line, name)
		}
		columns = append(columns, name)
	}
	return columns, t.rows, nil
}

// ReadLabels reads a phone from each row, and a label from each other column. An empty cell changes nothing, and "-" removes the label.
func ReadLabels(path string) (changes []wire.Labelling, _ error) {
	columns, lines, err := readSheet(path)
	if err != nil {
		return nil, err
	}
	naming := []string{"id", "device", "serial"}
	if !slices.ContainsFunc(columns, func(column string) bool { return slices.Contains(naming, column) }) {
		return nil, fmt.Errorf("%s: no column names the phones; begin the file with a header, such as serial,pool,owner", path)
	}
	for _, line := range lines {
		labels, phone := map[string]string{}, ""
		for i, cell := range line.cells {
			if cell = strings.TrimSpace(cell); cell == "-" {
				labels[columns[i]] = ""
			} else if cell != "" {
				labels[columns[i]] = cell
			}
		}
		for _, column := range naming {
			phone = cmp.Or(phone, labels[column])
			delete(labels, column)
		}
		if phone == "" {
			return nil, fmt.Errorf("%s: line %d: the row names no phone; fill in its id or serial", path, line.line)
		}
		changes = append(changes, wire.Labelling{Selection: wire.Selection{Devices: []string{phone}}, Labels: labels})
	}
	return changes, nil
}

// ReadItems reads an item of a resource pool from each row, on top of shared. A column "secret:FIELD" holds names of stored secrets.
func ReadItems(path string, shared wire.NewItem) (items []wire.NewItem, _ error) {
	columns, lines, err := readSheet(path)
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		item := wire.NewItem{Fields: map[string]string{}, Secrets: map[string]string{}}
		maps.Copy(item.Fields, shared.Fields)
		maps.Copy(item.Secrets, shared.Secrets)
		for i, cell := range line.cells {
			switch field, secret := strings.CutPrefix(columns[i], "secret:"); {
			case blank(cell):
			case secret:
				item.Secrets[strings.TrimPrefix(field, "_")] = strings.TrimSpace(cell)
			default:
				item.Fields[field] = strings.TrimSpace(cell)
			}
		}
		items = append(items, item)
	}
	return items, nil
}
