package store

import (
	"context"
	"errors"
	"slices"

	"github.com/phonefleet/phonefleet/internal/task"
)

// buildsBucket holds builds, each suite's last good one, and what hosts must remember of their phones.
const buildsBucket = "builds"

// A GoodBuild is the last build under a name that a suite passed on.
type GoodBuild struct {
	Name   string `json:"name"`
	Suite  string `json:"suite"`
	Digest string `json:"digest"`
}

// PutBuild makes a build the newest under its name.
func (s *Store) PutBuild(ctx context.Context, build task.Build) error {
	return replace(ctx, s.builds, keyOf("build", build.Name)+"."+build.Digest, build)
}

// Build returns one build, or ErrNotFound.
func (s *Store) Build(ctx context.Context, name, digest string) (task.Build, error) {
	build, _, err := get[task.Build](ctx, s.builds, keyOf("build", name)+"."+digest)
	return build, err
}

// Builds returns the builds under a name, or under every name if it is empty. The newest comes first.
func (s *Store) Builds(ctx context.Context, name string) ([]task.Build, error) {
	kind := "build.*"
	if name != "" {
		kind = keyOf("build", name)
	}
	builds, err := all[task.Build](ctx, s.builds, kind)
	slices.Reverse(builds)
	return builds, err
}

// NoteGoodBuild records that a suite passed on a build. One that was pushed before the last good build does not replace it.
func (s *Store) NoteGoodBuild(ctx context.Context, name, suite, digest string) error {
	build, err := s.Build(ctx, name, digest)
	if err != nil {
		return err
	}
	last, err := s.LastGoodBuild(ctx, name, suite)
	if err != nil && !errors.Is(err, ErrNotFound) || last.PushedAt.After(build.PushedAt) {
		return err
	}
	return replace(ctx, s.builds, keyOf("good", name+"\n"+suite), GoodBuild{Name: name, Suite: suite, Digest: digest})
}

// LastGoodBuild returns what NoteGoodBuild recorded, or ErrNotFound.
func (s *Store) LastGoodBuild(ctx context.Context, name, suite string) (task.Build, error) {
	good, _, err := get[GoodBuild](ctx, s.builds, keyOf("good", name+"\n"+suite))
	if err != nil {
		return task.Build{}, err
	}
	return s.Build(ctx, name, good.Digest)
}

// GoodBuilds returns the last good build of every name and suite.
func (s *Store) GoodBuilds(ctx context.Context) ([]GoodBuild, error) {
	return all[GoodBuild](ctx, s.builds, "good")
}
