// Package report writes a run as JUnit XML and as a static site. Both only show the run's verdicts; neither judges again.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Source holds the evidence of attempts. It is called from several goroutines.
type Source interface {
	Task(ctx context.Context, id string) (task.Task, error)
	Events(ctx context.Context, id string, after int) ([]task.Event, error)
	Artifacts(ctx context.Context, id string) ([]task.Artifact, error)
	Artifact(ctx context.Context, id, name string) (io.ReadCloser, error)
}

// Write writes the JUnit file and the HTML report; it leaves out one whose path is empty.
// It fails only if a file cannot be written. Evidence that cannot be had, as after ctx has ended, is named as missing in the reports.
func Write(ctx context.Context, source Source, r run.Run, junitPath, htmlDir string) error {
	var junitErr, htmlErr error
	from := &fetcher{source: source}
	if junitPath != "" {
		if err := writeJUnit(ctx, from, r, junitPath); err != nil {
			junitErr = fmt.Errorf("the JUnit file %s was not written: %w; write it elsewhere with `fleetctl report %s --junit FILE`", junitPath, err, r.ID)
		}
	}
	if htmlDir != "" {
		if err := writeHTML(ctx, from, r, htmlDir); err != nil {
			htmlErr = fmt.Errorf("the report in %s was not written: %w; write it elsewhere with `fleetctl report %s --report DIR`", htmlDir, err, r.ID)
		}
	}
	return errors.Join(junitErr, htmlErr)
}
