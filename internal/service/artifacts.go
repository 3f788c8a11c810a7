package service

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Artifacts lists the evidence that a task has left so far.
func (s *Service) Artifacts(ctx context.Context, id string) ([]task.Artifact, error) {
	if _, err := s.record(ctx, id); err != nil {
		return nil, err
	}
	exhibits, err := s.Tasks.Store.Exhibits(ctx, id)
	artifacts := []task.Artifact{}
	for _, exhibit := range exhibits {
		artifacts = append(artifacts, exhibit.Artifact)
	}
	return artifacts, err
}

// Artifact opens one of a task's artifacts.
func (s *Service) Artifact(ctx context.Context, id, name string) (task.Artifact, io.ReadCloser, error) {
	record, err := s.record(ctx, id)
	if err != nil {
		return task.Artifact{}, nil, err
	}
	exhibit, err := store.Exhibit{}, store.ErrNotFound
	if task.IsArtifactName(name) {
		exhibit, err = s.Tasks.Store.Exhibit(ctx, task.Call{Task: id, Attempt: record.Task.Attempt}, name)
	}
	if errors.Is(err, store.ErrNotFound) { // the task's last attempt may never have had a phone
		var exhibits []store.Exhibit
		exhibits, err = s.Tasks.Store.Exhibits(ctx, id)
		if at := slices.IndexFunc(exhibits, func(listed store.Exhibit) bool { return listed.Name == name }); at >= 0 {
			exhibit = exhibits[at]
		} else if err == nil {
			err = wire.NotFound("%s has no artifact %.80q; `fleetctl artifacts %[1]s` lists them", id, name)
		}
	}
	if err != nil {
		return task.Artifact{}, nil, err
	}
	content, err := s.Tasks.Store.OpenArtifact(ctx, exhibit.Ref)
	return exhibit.Artifact, content, err
}
