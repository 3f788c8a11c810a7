package service

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// PushBuild makes uploaded apps the newest build under a name. The same content is the same build.
func (s *Service) PushBuild(ctx context.Context, name string, apps []task.Package) (task.Build, error) {
	build := task.Build{Name: name, PushedBy: access.From(ctx).Name, PushedAt: time.Now().UTC()}
	for _, app := range apps {
		build.Apps = append(build.Apps, task.Package{Files: app.Files, App: app.App})
	}
	spec := task.Spec{InstallOnly: true, Install: build.Apps}
	for _, err := range []error{task.ValidateBuildName(name), spec.Validate()} {
		if err != nil {
			return build, wire.Invalid("%v", err)
		}
	}
	if err := s.checkUploaded(ctx, spec, newFindings()); err != nil {
		return build, err
	}
	build.Digest = task.DigestOf(build.Apps...)
	return build, s.Tasks.Store.PutBuild(ctx, build)
}

// Builds lists the builds under a name, or under every name if it is empty. The newest comes first.
func (s *Service) Builds(ctx context.Context, name string) ([]task.Build, error) {
	builds, err := s.buildsNamed(ctx, name)
	if err != nil {
		return nil, err
	}
	goods, err := s.Tasks.Store.GoodBuilds(ctx)
	for _, good := range goods {
		if at := slices.IndexFunc(builds, func(b task.Build) bool { return b.Name == good.Name && b.Digest == good.Digest }); at >= 0 {
			builds[at].LastGoodFor = append(builds[at].LastGoodFor, good.Suite)
			slices.Sort(builds[at].LastGoodFor)
		}
	}
	return orEmpty(builds), err
}

func (s *Service) buildsNamed(ctx context.Context, name string) ([]task.Build, error) {
	builds, err := s.Tasks.Store.Builds(ctx, name)
	if err == nil && name != "" && len(builds) == 0 {
		err = wire.NotFound("no build is named %.80q; `fleetctl build list` shows them, and `fleetctl build push` adds one", name)
	}
	return builds, err
}

// pinBuilds gives each package that only names a build that build's files and digest. Pinning again changes nothing.
func pinBuilds(ctx context.Context, spec *task.Spec, find func(context.Context, task.Package) (task.Build, error)) error {
	var pinned []task.Package
	for _, app := range spec.Install {
		if len(app.Files) > 0 {
			pinned = append(pinned, app)
			continue
		}
		build, err := find(ctx, app)
		if err != nil {
			return err
		}
		pinned = append(pinned, build.Packages()...)
	}
	spec.Install = pinned
	return nil
}

func (s *Service) findBuild(ctx context.Context, wanted task.Package) (task.Build, error) {
	if err := task.ValidateBuildName(wanted.Build); err != nil {
		return task.Build{}, wire.Invalid("%v", err)
	}
	builds, err := s.buildsNamed(ctx, wanted.Build)
	if err != nil {
		return task.Build{}, err
	}
	builds = slices.DeleteFunc(builds, func(b task.Build) bool { return !strings.HasPrefix(b.Digest, strings.ToLower(wanted.Digest)) })
	if len(builds) == 0 || wanted.Digest != "" && len(builds) > 1 {
		return task.Build{}, wire.NotFound("%d builds of %s have a digest that begins with %.64s; copy one from `fleetctl build list %[2]s`", len(builds), wanted.Build, wanted.Digest)
	}
	return builds[0], checkAge(builds[0], wanted)
}

func checkAge(build task.Build, wanted task.Package) error {
	if age := time.Since(build.PushedAt); wanted.MaxAge > 0 && age > time.Duration(wanted.MaxAge) {
		return wire.Invalid("build %s (%.12s) was pushed %s ago, and max_age is %s; push a new one, or raise max_age",
			wanted.Build, build.Digest, age.Round(time.Second), wanted.MaxAge)
	}
	return nil
}

// DeleteBuilds forgets every build under a name. Tasks and runs that were given one keep its files.
func (s *Service) DeleteBuilds(ctx context.Context, name string) error {
	if name == "" {
		return wire.Invalid("the build's name is empty; `fleetctl build list` shows the names")
	}
	if _, err := s.buildsNamed(ctx, name); err != nil {
		return err
	}
	access.Note(ctx, name)
	return s.Tasks.Store.DropBuilds(ctx, name)
}
