package taskfile

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/task"
)

// ReadFlow reads a flow, in JSON or YAML, and the files that it calls. The stored flows that it calls are left to the server.
func ReadFlow(path string) (flow.Bundle, error) { return readFlow(disk{}, path) }

func readFlow(from source, path string) (flow.Bundle, error) {
	source, err := readFlowFile(from, path)
	if err != nil {
		return flow.Bundle{}, err
	}
	return gather(from, path, source)
}

func gather(from source, path string, source []byte) (flow.Bundle, error) {
	source, err := flowAsJSON(source)
	if err != nil {
		return flow.Bundle{}, fmt.Errorf("%s: %w", path, err)
	}
	return flow.Gather(path, source, nodes.Catalogue(), func(name string) ([]byte, error) {
		if !flow.IsPath(name) {
			return nil, flow.ErrLater
		}
		return readFlowFile(from, filepath.Join(filepath.Dir(path), filepath.FromSlash(name)))
	})
}

// readFlowFile reads just enough for a flow that is too large to be refused as such.
func readFlowFile(from source, path string) (data []byte, err error) {
	file, err := from.open(path)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, flow.MaxFileBytes+1))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("%w; check the path (a name that ends in .yaml, .yml or .json is always a file)", err)
	}
	return data, nil
}

// FlowNamed returns the flow in a file, or else a stored flow's name.
func FlowNamed(name string) (*task.Flow, error) { return flowNamed(disk{}, name) }

func flowNamed(from source, name string) (*task.Flow, error) {
	if !IsPath(name) {
		return &task.Flow{Name: name}, task.ValidateFlowName(name)
	}
	return runnable(readFlow(from, beside("", name)))
}

// beside resolves a path that a file in dir holds. A Windows user's backslashes work everywhere.
func beside(dir, path string) string {
	if path = filepath.FromSlash(strings.ReplaceAll(strings.TrimSpace(path), `\`, "/")); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// runnable refuses a flow with lint errors, so that no server need be asked.
func runnable(bundle flow.Bundle, err error) (*task.Flow, error) {
	if err == nil {
		findings := flow.Lint(bundle, nodes.Catalogue())
		if refusal := flow.Refusal(findings); refusal != nil {
			err = &refusedFlow{refusal, findings}
		}
	}
	return &task.Flow{Name: bundle.Name, Source: bundle.Source, Called: bundle.Called}, err
}
