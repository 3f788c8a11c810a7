// Package taskfile reads a task or a suite from a YAML or JSON file, as people really write and save one.
package taskfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
)

const maxFileBytes = 1 << 20

// IsPath reports whether an argument names a file, and not a goal.
func IsPath(argument string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(argument)))
}

// Load reads and validates a task file, or a flow. Its errors name the file and, where there is one, the line.
func Load(path string) (task.Spec, error) {
	files := newLoader()
	root, bare, err := files.open(path)
	if err != nil || bare != nil {
		return task.Spec{Flow: bare}, err
	}
	spec, err := files.single(root, filepath.Dir(path))
	return spec, inFile(path, err)
}

// A loader reads each flow once, however many cases name it.
type loader struct {
	from  source
	flows map[string]*task.Flow
	// inSuite has files to install looked for at once, while their line is known.
	inSuite bool
}

func newLoader() *loader { return &loader{from: disk{}, flows: map[string]*task.Flow{}} }

// open returns a file's document, or else the flow that it is.
func (l *loader) open(path string) (*yaml.Node, *task.Flow, error) {
	data, err := readFlowFile(l.from, path)
	if err != nil {
		return nil, nil, err
	}
	if flow.IsFlow(data) {
		bare, err := runnable(gather(l.from, path, data))
		return nil, bare, err
	}
	if len(data) > flow.MaxFileBytes {
		return nil, nil, fmt.Errorf("%s is larger than %d MiB; check that it is the right file", path, flow.MaxFileBytes>>20)
	}
	root, err := parseDocument(data)
	if len(data) > maxFileBytes && (err != nil || keyOf(root, "cases") == nil) {
		return nil, nil, fmt.Errorf("%s is larger than 1 MiB; check that it is a task file", path)
	}
	return root, nil, inFile(path, err)
}

func (l *loader) single(root *yaml.Node, dir string) (task.Spec, error) {
	if key := keyOf(root, runKeys...); key != nil {
		return task.Spec{}, errorAt(key, "%q makes a run of the file, and one task is needed here; remove it, or use `fleetctl submit`", key.Value)
	}
	var d draft
	if err := l.overlay(&d, root, dir, nil); err != nil {
		return d.Spec, err
	}
	return d.Spec, d.Validate()
}
