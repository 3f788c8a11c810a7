package report

import (
	"context"
	"fmt"
	"io"
	"path"

	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/task"
)

// result gathers what is known of one result, for a page that reaches the index through root.
func (s *site) result(ctx context.Context, i int, root string) *view.Result {
	result, e := view.NewResult(s.run, i), &s.entries[i]
	telling, fetched := view.Telling(s.run.Cases[i]), 0
	for n := range result.Shown {
		attempt := &result.Shown[n]
		if !e.evidence || fetched >= maxAttempts && n != telling {
			attempt.Missing = []string{fmt.Sprintf("Its evidence is left out to keep the report small. See it with: fleetctl report %s --report DIR", attempt.Task)}
			continue
		}
		fetched++
		lastScreen := s.gather(ctx, attempt, root)
		if e.incomplete = e.incomplete || len(attempt.Missing) > 0; n == telling {
			e.screen = lastScreen
		}
	}
	return &result
}

func (s *site) gather(ctx context.Context, attempt *view.Attempt, root string) (lastScreen string) {
	have := func(what string, err error) bool {
		if err != nil {
			attempt.Missing = append(attempt.Missing, fmt.Sprintf("Missing: %s: %v", what, err))
		}
		return err == nil
	}
	if t, err := s.from.task(ctx, attempt.Task); have("its checks and tests", err) {
		attempt.SetTask(t)
	}
	if events, err := s.from.events(ctx, attempt.Task); have("its steps", err) {
		attempt.SetEvents(events)
	}
	artifacts, err := s.from.artifacts(ctx, attempt.Task)
	have("its screenshots and logs", err)
	for _, artifact := range artifacts {
		name := path.Join("evidence", artifactPath(attempt.Task, artifact))
		if have(artifact.Name, s.from.download(ctx, attempt.Task, artifact, s.to, name)) &&
			have(artifact.Name, s.show(attempt, artifact, name, root)) && artifact.Kind == task.ScreenshotArtifact {
			lastScreen = name
		}
	}
	return lastScreen
}

func (s *site) show(attempt *view.Attempt, artifact task.Artifact, name, root string) error {
	file, err := s.to.root.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return attempt.AddArtifact(artifact, root+name, io.NewSectionReader(file, 0, info.Size()))
}
