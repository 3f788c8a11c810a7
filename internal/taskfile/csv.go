package taskfile

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

const maxRowsBytes = 32 << 20

// A table is a file of data rows. Every row has a cell for each column.
type table struct {
	path   string
	header row
	rows   []row
}

type row struct {
	name  string
	line  int
	cells []string
}

var (
	lineEnds      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	separatorLine = regexp.MustCompile(`(?i)^"?sep=(.)"?[,;\t]*\n`)
)

func readTable(from source, path string) (*table, error) {
	file, err := from.open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; give the rows' path from this file's folder", err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxRowsBytes+1))
	if err != nil {
		return nil, err
	}
	t, err := parseTable(lineEnds.Replace(string(data)))
	t.path = path
	return &t, inFile(path, err)
}

func parseTable(text string) (t table, err error) {
	if len(text) > maxRowsBytes {
		return t, fmt.Errorf("it is larger than %d MiB; split it", maxRowsBytes>>20)
	}
	if bad := strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 }); bad >= 0 {
		return t, fmt.Errorf("line %d: it is not UTF-8 text; in the spreadsheet, save it as \"CSV UTF-8\"", 1+strings.Count(text[:bad], "\n"))
	}
	var separator rune
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		separator, text = []rune(match[1])[0], text[len(match[0])-1:]
	} else if separator, err = separatorOf(text); err != nil {
		return t, err
	}
	all, err := records(text, separator, run.MaxCases+2)
	switch {
	case err != nil:
		return t, err
	case len(all) < 2:
		return t, errors.New("it has no data row; put the columns' names on the first line, and a row of values on each further one")
	case len(all) > run.MaxCases+1:
		return t, fmt.Errorf("it has more than %d rows; split it", run.MaxCases)
	}
	t.header, t.rows = all[0], all[1:]
	if err := t.dropEmptyColumns(); err != nil {
		return t, err
	}
	t.nameRows()
	return t, nil
}

var (
	quoted     = regexp.MustCompile(`"[^"]*"`)
	headerLine = regexp.MustCompile(`(?m)^.*[^\s,;].*$`)
)

// separatorOf goes by the header, since values hold commas more often than names do.
func separatorOf(text string) (rune, error) {
	header := strings.TrimSpace(headerLine.FindString(quoted.ReplaceAllString(text[:min(len(text), 1<<16)], "x")))
	found := slices.DeleteFunc([]rune(",;\t"), func(r rune) bool { return !strings.ContainsRune(header, r) })
	switch {
	case len(found) > 1:
		return 0, fmt.Errorf("the header holds both %q and %q, so its separator is unclear; add a first line such as sep=;", found[0], found[1])
	case len(found) == 1:
		return found[0], nil
	case strings.Contains(text, "\t"):
		return '\t', nil
	default:
		return ',', nil
	}
}

// records reads the rows that hold anything. Spaces are data, unless the header shows that they are only layout.
func records(text string, separator rune, most int) (all []row, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separator, -1
	header := headerLine.FindString(text)
	padded := strings.Contains(header, string(separator)+" ")
	reader.TrimLeadingSpace = padded && separator != '\t'
	for len(all) < most {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf(`line %d: %w; put the whole value in quotes, and write a quote inside it as ""`, broken.StartLine, broken.Err)
		} else if err != nil {
			return nil, err
		}
		if line, _ := reader.FieldPos(0); !blank(strings.Join(cells, "")) {
			all = append(all, row{line: line, cells: cells})
		}
	}
	return all, nil
}

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }

func (t *table) dropEmptyColumns() error {
	var named []int
	for i, name := range t.header.cells {
		if !blank(name) {
			named = append(named, i)
		}
	}
	if len(named) > task.MaxListLength {
		return fmt.Errorf("it has more than %d columns; remove some", task.MaxListLength)
	}
	keep := func(r *row) error {
		if width := named[len(named)-1] + 1; len(r.cells) < width {
			return fmt.Errorf("line %d: the row has %d of the header's %d cells; add the others, even if empty", r.line, len(r.cells), width)
		}
		var kept []string
		for i, cell := range r.cells {
			if slices.Contains(named, i) {
				kept = append(kept, cell)
			} else if !blank(cell) {
				return fmt.Errorf("line %d: %.40q is in column %d, which the header on line %d does not name; name it, quote a value that holds the separator, or remove a title above the header",
					r.line, cell, i+1, t.header.line)
			}
		}
		r.cells = kept
		return nil
	}
	for i := range t.rows {
		if err := keep(&t.rows[i]); err != nil {
			return err
		}
	}
	return keep(&t.header)
}
