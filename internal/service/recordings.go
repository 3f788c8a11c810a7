package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/recording"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Recordings lists the goals that have been learned, the oldest first.
func (s *Service) Recordings(ctx context.Context) ([]wire.Recording, error) {
	all, err := s.Tasks.Store.Recordings(ctx)
	listed := []wire.Recording{}
	for _, current := range all {
		version, err := s.Tasks.Store.Version(ctx, current.Version)
		if err != nil {
			return nil, err
		}
		listed = append(listed, wire.Recording{
			Key: current.Key, Goal: version.Title(), App: version.App, Platform: version.Platform, Language: version.Language,
			Version: current.Version, Task: current.Task, Device: current.Phone, Since: current.Since,
		})
	}
	return listed, err
}

// ForgetRecording has the goal learned afresh by its next task.
func (s *Service) ForgetRecording(ctx context.Context, key string) error {
	if _, err := s.Tasks.Store.Recording(ctx, key); errors.Is(err, store.ErrNotFound) {
		return wire.NotFound("no recording has the key %.80q; `fleetctl flow recordings` shows them", key)
	} else if err != nil {
		return err
	}
	return s.Tasks.Store.DeleteRecording(ctx, key)
}

// AcceptRepair makes what a task proposed the recording of its goals. Asking again is harmless.
func (s *Service) AcceptRepair(ctx context.Context, id string) (task.Task, error) {
	record, err := s.record(ctx, id)
	if err != nil {
		return task.Task{}, err
	}
	stores, ended := s.Tasks.Store, record.Task
	repairs := slices.DeleteFunc(slices.Clone(ended.Recordings), func(r task.Recorded) bool { return r.Use != task.Repaired })
	if len(repairs) == 0 {
		return task.Task{}, wire.Conflict("%s is %s and proposes no repair; `fleetctl get %s` shows what it did", id, ended.Status, id)
	}
	outdated := func(key string) error {
		return wire.Conflict("%s was replaced or forgotten after %s ran; submit the task again with --replay repair, and judge that diff", key, id)
	}
	for _, repair := range repairs { // all or none, as far as that can be known beforehand
		current, err := stores.Recording(ctx, repair.Key)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return task.Task{}, err
		}
		if current.Version != repair.Replaces && current.Version != repair.Version {
			return task.Task{}, outdated(repair.Key)
		}
	}
	now := time.Now().UTC()
	for _, repair := range repairs {
		err := stores.ReplaceRecording(ctx, repair.Replaces, store.Current{Key: repair.Key, Version: repair.Version, Task: id, Phone: ended.Device, Since: now})
		if errors.Is(err, store.ErrChanged) {
			err = outdated(repair.Key)
		}
		if err != nil {
			return task.Task{}, err
		}
	}
	record, err = s.Tasks.NoteAccepted(ctx, id, access.From(ctx).Name, now)
	return s.view(record), err
}

// ExportFlow returns a task's own flow, or else one made of its recordings, as repaired, and its checks.
func (s *Service) ExportFlow(ctx context.Context, id string) (wire.ExportedFlow, error) {
	record, err := s.record(ctx, id)
	if err != nil {
		return wire.ExportedFlow{}, err
	}
	shown, spec := record.Task, record.Task.Spec
	switch {
	case spec.Flow != nil:
		bundle, err := s.Tasks.Store.Bundle(ctx, spec.Flow.SHA256)
		return wire.ExportedFlow{Source: bundle.Source, Called: bundle.Called}, err
	case !spec.Replays():
		return wire.ExportedFlow{}, wire.Conflict("%s ran with replay off, so nothing was recorded; submit it again with --replay repair", id)
	case !shown.Status.Final():
		return wire.ExportedFlow{}, wire.Conflict("%s is still %s; wait for it to end", id, shown.Status)
	case len(shown.Recordings) < len(spec.Goals()):
		return wire.ExportedFlow{}, wire.Conflict("%s has a recording for %d of its %d goals; `fleetctl get %s` shows why", id, len(shown.Recordings), len(spec.Goals()), id)
	}
	var recordings []recording.Recording
	var checks [][]task.Check
	for _, recorded := range shown.Recordings {
		version, err := s.Tasks.Store.Version(ctx, recorded.Version)
		if err != nil {
			return wire.ExportedFlow{}, err
		}
		recordings = append(recordings, version.Recording)
		checks = append(checks, spec.ChecksOn(version.Platform, spec.Goals()[recorded.Subtask].Expect))
	}
	return wire.ExportedFlow{Source: recording.Export(recordings, checks)}, nil
}
