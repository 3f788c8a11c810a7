package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
)

// attached is what a test case says beyond its run.Result.
type attached struct {
	lines  []string // markers, then what is missing
	detail string
}

// attach copies the evidence of each result's telling attempt into a folder beside the JUnit file.
func attach(ctx context.Context, from *fetcher, r run.Run, junitPath string) map[int]*attached {
	dir := strings.TrimSuffix(junitPath, filepath.Ext(junitPath)) + "-attachments"
	wanted, all := first(troubled(r), maxTroubled), map[int]*attached{}
	if _, err := os.Stat(dir); err != nil && len(wanted) == 0 {
		return all
	}
	for _, i := range wanted {
		all[i] = &attached{}
	}
	to, err := openFolder(dir)
	if err != nil {
		for _, a := range all {
			a.lines = []string{"Missing: the attachments: " + err.Error()}
		}
		return all
	}
	defer func() { _ = to.close() }() // The verdicts matter more than the list of attachments.
	marked := fromWorkspace(dir)
	_ = inParallel(wanted, func(i int) error {
		attempt := r.Cases[i].Attempts[view.Telling(r.Cases[i])]
		copied, err := copyAttachments(ctx, from, attempt.Task, to)
		for _, name := range copied {
			all[i].lines = append(all[i].lines, fmt.Sprintf("[[ATTACHMENT|%s/%s]]", marked, name))
		}
		t, taskErr := from.task(ctx, attempt.Task)
		if err = cmp.Or(err, taskErr); err != nil {
			all[i].lines = append(all[i].lines, fmt.Sprintf("Missing: evidence of %s: %v", attempt.Task, err))
		}
		all[i].detail = detail(t)
		return nil
	})
	return all
}

// copyAttachments puts the last screen first, because GitLab shows only one.
func copyAttachments(ctx context.Context, from *fetcher, id string, to *folder) (copied []string, failed error) {
	artifacts, err := from.artifacts(ctx, id)
	if err != nil {
		return nil, err
	}
	var screens, others []task.Artifact
	for _, artifact := range artifacts {
		if artifact.Kind == task.ScreenshotArtifact {
			screens = append(screens, artifact)
		} else {
			others = append(others, artifact)
		}
	}
	for _, artifact := range slices.Concat(screens[max(0, len(screens)-1):], others) {
		if err := from.download(ctx, id, artifact, to, artifactPath(id, artifact)); err != nil {
			failed = errors.Join(failed, fmt.Errorf("%s: %w", artifact.Name, err))
			continue
		}
		copied = append(copied, artifactPath(id, artifact))
	}
	return copied, failed
}

func detail(t task.Task) string {
	var lines []string
	for _, evidence := range t.Evidence {
		if !evidence.Satisfied {
			lines = append(lines, fmt.Sprintf("Expected: %s\nObserved: %s", evidence.Requirement, evidence.Observed))
		}
	}
	for _, test := range t.Tests {
		if test.Status == "failed" {
			lines = append(lines, fmt.Sprintf("%s#%s: %s", test.Class, test.Method, test.Message))
		}
	}
	if t.Repair != nil {
		lines = append(lines, t.Repair.Diff)
	}
	return strings.Join(lines, "\n")
}

// fromWorkspace spells a path as CI servers resolve it: from the job's workspace, wherever the command was run.
func fromWorkspace(name string) string {
	resolved := func(name string) string {
		name, _ = filepath.Abs(name)
		target, _ := filepath.EvalSymlinks(name)
		return cmp.Or(target, name)
	}
	name = resolved(name)
	for _, workspace := range []string{os.Getenv("CI_PROJECT_DIR"), os.Getenv("GITHUB_WORKSPACE"), os.Getenv("WORKSPACE"), "."} {
		if relative, err := filepath.Rel(resolved(workspace), name); workspace != "" && err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return filepath.ToSlash(name)
}
