package taskfile

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// addItem adds one entry of `cases`: a mapping, a path or a glob.
func (c *collector) addItem(defaults draft, suitePath string, item *yaml.Node) error {
	if item.Kind == yaml.MappingNode {
		d := defaults.clone()
		if err := c.overlay(&d, item, filepath.Dir(suitePath), nil); err != nil {
			return err
		}
		return at(item, c.add(d, NameOf(d.Spec), suitePath, item.Line))
	}
	var pattern string
	if err := given(&pattern)(item); err != nil {
		return err
	}
	paths, err := expand(c.from, suitePath, pattern)
	if err != nil {
		return at(item, err)
	}
	for _, path := range paths {
		root, bare, err := c.open(path)
		if err == nil {
			err = c.addFile(defaults, path, root, bare)
		}
		if err != nil {
			return at(item, err)
		}
	}
	return nil
}

// expand lists the files that an entry names. A glob leaves out the suite itself, hidden files and other kinds of file.
func expand(from source, suitePath, entry string) (paths []string, err error) {
	dir := filepath.Dir(suitePath)
	if exists(from, beside(dir, entry)) || !strings.ContainsAny(entry, "*?[{") {
		if !IsPath(strings.TrimSpace(entry)) {
			return nil, fmt.Errorf("%.80q is no .yaml or .json file; write a goal as {goal: ...}, and a folder as FOLDER/*.yaml", entry)
		}
		return []string{beside(dir, entry)}, nil
	}
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(beside("", entry)))
	base = beside(dir, base)
	found, err := from.glob(base, pattern)
	if err != nil {
		return nil, fmt.Errorf("%.80q: %w; write it like tasks/*.yaml", entry, err)
	}
	slices.Sort(found)
	for _, name := range found {
		if path := filepath.Join(base, name); IsPath(name) && !strings.Contains("/"+name, "/.") && path != filepath.Clean(suitePath) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%.80q matches no task or flow in %s; a path begins at the suite's folder", entry, base)
	}
	return paths, nil
}

// addFile adds a task file, or else the flow that the file is.
func (c *collector) addFile(defaults draft, path string, root *yaml.Node, bare *task.Flow) error {
	d := defaults.clone()
	if bare != nil {
		d.Goal, d.Subtasks, d.Flow, d.Instrumentation = "", nil, bare, nil
		return inFile(path, c.add(d, stem(path), path, 1))
	}
	if key := keyOf(root, "cases"); key != nil {
		return inFile(path, errorAt(key, "a suite cannot be a case of another; list its cases instead"))
	}
	if err := c.overlay(&d, root, filepath.Dir(path), nil); err != nil {
		return inFile(path, err)
	}
	return inFile(path, c.add(d, stem(path), path, root.Line))
}

// NameOf names a case that has no file of its own.
func NameOf(spec task.Spec) string {
	switch {
	case spec.Flow != nil && IsPath(spec.Flow.Name):
		return stem(spec.Flow.Name)
	case spec.Flow != nil:
		return spec.Flow.Name
	case spec.Instrumentation != nil:
		return cmp.Or(spec.Instrumentation.Package["android"], spec.Instrumentation.Package["harmonyos"])
	default:
		return oneLine(spec.Title(), 100)
	}
}

// baseName is a case's name without that of its row.
func baseName(c run.Case) string {
	name, _, _ := strings.Cut(c.Name, "[")
	return cmp.Or(name, c.Name)
}

// add adds a case, or one for each of its rows.
func (c *collector) add(d draft, unnamed, file string, line int) error {
	name := cmp.Or(oneLine(d.Name, task.MaxTextLength+1), unnamed)
	if d.rows == nil {
		return c.addOne(d, name, file, line)
	}
	columns, err := d.rows.inputNames(d.Spec)
	if err != nil {
		return err
	}
	for _, row := range d.rows.rows {
		filled := d.clone()
		err := fill(&filled.Spec, columns, row.cells)
		if err == nil {
			err = c.addOne(filled, name+"["+row.name+"]", file, line)
		}
		if err != nil {
			return fmt.Errorf("%s: line %d: %w", d.rows.path, row.line, err)
		}
	}
	return nil
}

func (c *collector) addOne(d draft, name, file string, line int) error {
	if !c.suite.Plain {
		d.Name = name
	}
	if err := d.Validate(); err != nil {
		return err
	}
	if earlier, twice := c.places[name]; twice {
		return fmt.Errorf("two cases are named %.80q, the other at %s:%d; give one another `name`", name, earlier.File, earlier.Line)
	}
	if len(c.suite.Cases) == run.MaxCases {
		return errors.New("the suite has more than 50,000 cases; split it")
	}
	added := run.Case{Name: name, File: filepath.ToSlash(file), Line: line}
	c.places[name] = added
	added.Task, added.Retries, added.KnownFailure = d.Spec, d.retries, d.knownFailure
	c.suite.Cases = append(c.suite.Cases, added)
	return nil
}
