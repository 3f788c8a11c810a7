package taskfile

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/task"
)

func (l *loader) rows(into **table, dir string) func(*yaml.Node) error {
	return func(node *yaml.Node) (err error) {
		var path string
		if err := given(&path)(node); err != nil {
			return err
		}
		*into, err = readTable(l.from, beside(dir, path))
		return at(node, err)
	}
}

// oneLine makes a short name of any text.
func oneLine(text string, longest int) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if cut := fmt.Sprintf("%.*s", longest, text); cut != text {
		return cut + "…"
	}
	return text
}

// nameRows names each row by its content and not its place, so that its history survives sorting and new rows.
// Only rows that would share a name get a longer one.
func (t *table) nameRows() {
	label := max(0, slices.IndexFunc(t.header.cells, func(name string) bool { return plain(name) == "case" }))
	short := func(r row) string { return cmp.Or(oneLine(r.cells[label], 40), "empty") }
	whole := func(r row) string { return oneLine(strings.Join(r.cells, ", "), 80) }
	hashed := func(r row) string {
		return fmt.Sprintf("%s %.4x", short(r), sha256.Sum256([]byte(strings.Join(r.cells, "\x00"))))
	}
	uses := map[string]int{}
	for _, name := range []func(row) string{short, whole, hashed} {
		now := map[string]int{}
		for i, r := range t.rows {
			if r.name == "" || uses[r.name] > 1 {
				t.rows[i].name = name(r)
			}
			now[t.rows[i].name]++
		}
		uses = now
	}
	clear(uses)
	for i, r := range t.rows {
		if uses[r.name]++; uses[r.name] > 1 {
			t.rows[i].name = fmt.Sprintf("%s #%d", r.name, uses[r.name])
		}
	}
}

var (
	reference = regexp.MustCompile(`\$\{([\pL\pM\pN_.-]+)\}`)
	notInName = regexp.MustCompile(`[^\pL\pM\pN_.]+`)
	camelCase = regexp.MustCompile(`^\p{Ll}[\pL\pN_]*$`)
)

// inputNames gives each column the spelling that the task uses for it, or else one like first_name.
func (t *table) inputNames(spec task.Spec) (names []string, err error) {
	used := spellings(spec)
	for _, title := range t.header.cells {
		name := strings.Trim(notInName.ReplaceAllString(title, "_"), "_")
		if !camelCase.MatchString(strings.TrimSpace(title)) {
			name = strings.ToLower(name)
		}
		name = cmp.Or(used[plain(name)], name)
		switch {
		case name == "" || unicode.IsDigit([]rune(name)[0]):
			return nil, fmt.Errorf("%s: line %d: %.40q cannot name an input; begin the file with a header, such as user,query", t.path, t.header.line, title)
		case slices.ContainsFunc(names, func(other string) bool { return plain(other) == plain(name) }):
			return nil, fmt.Errorf("%s: line %d: two columns are named %.40q; rename one", t.path, t.header.line, name)
		}
		names = append(names, name)
	}
	return names, nil
}

// spellings holds the names that a task declares or reads, by their plain form.
func spellings(spec task.Spec) map[string]string {
	texts := []string{spec.Title()}
	for _, used := range []*task.Flow{spec.Setup, spec.Teardown, spec.Flow} {
		if used != nil {
			for _, name := range slices.Sorted(maps.Keys(used.Called)) {
				texts = append(texts, used.Called[name])
			}
			texts = append(texts, used.Source)
		}
	}
	found := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(spec.Inputs)) {
		found[plain(name)] = name
	}
	for _, match := range reference.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		found[plain(match[1])] = match[1]
	}
	return found
}

// fill makes a row's cells the task's inputs, and writes them into its checks.
func fill(spec *task.Spec, names, cells []string) (err error) {
	values := map[string]string{}
	for i, name := range names {
		values[plain(name)] = cells[i]
		spec.SetInput("", name, task.InputValue{Value: cells[i], Description: spec.Inputs[name].Description})
		if cells[i] != "" || spec.Flow != nil {
			continue
		}
		if delete(spec.Inputs, name); strings.Contains(spec.Title(), "${"+name+"}") {
			return fmt.Errorf("the goal uses ${%s}, and its cell is empty; fill it in", name)
		}
	}
	if spec.Expect, err = fillChecks(spec.Expect, values, spec.Resources); err != nil {
		return err
	}
	spec.Subtasks = slices.Clone(spec.Subtasks)
	for i, subtask := range spec.Subtasks {
		if spec.Subtasks[i].Expect, err = fillChecks(subtask.Expect, values, spec.Resources); err != nil {
			return err
		}
	}
	return nil
}

func fillChecks(checks []task.Check, values, resources map[string]string) (filled []task.Check, err error) {
	for _, check := range checks {
		for _, text := range []*string{&check.Text, &check.NoText, &check.Exact, &check.ID, &check.Regex} {
			*text = reference.ReplaceAllStringFunc(*text, func(written string) string {
				if name, _, isField := strings.Cut(written[2:], "."); isField && resources[name] != "" {
					return written // filled in once the item is leased
				}
				value := values[plain(written[2:len(written)-1])]
				if blank(value) { // a check for nothing, or for the reference itself, could not fail
					err = fmt.Errorf("a check uses %s, and the row has no value for it; add the column, or fill in the cell", written)
				}
				if text == &check.Regex {
					return regexp.QuoteMeta(value)
				}
				return value
			})
		}
		filled = append(filled, check)
	}
	return filled, err
}
