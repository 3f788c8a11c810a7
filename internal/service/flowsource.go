package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/trigger"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxLintWarnings = 50

// A checkedFlow has passed lint, and the caller may run it.
type checkedFlow struct {
	bundle   flow.Bundle
	warnings []string
	// setup and teardown are those of the flow's task.
	setup, teardown *checkedFlow
}

// checkFlow gathers and checks a spec's flow, and leaves only its name in the spec.
func (s *Service) checkFlow(ctx context.Context, spec *task.Spec) (checked checkedFlow, err error) {
	given := *spec.Flow
	switch {
	case given.Stored():
		checked.bundle, err = s.recall(ctx, spec)
	case given.SHA256 != "":
		checked.bundle, err = s.bundle(ctx, given.SHA256)
	default:
		checked.bundle, err = s.gather(ctx, flow.Bundle{Name: given.Name, Source: given.Source, Called: given.Called})
	}
	if err == nil && given.SHA256 != "" { // anyone may upload a file, so it may lack what it calls
		checked.bundle, err = s.gather(ctx, checked.bundle)
	}
	if err != nil {
		return checked, err
	}
	findings := trigger.Lint(checked.bundle, nodes.Catalogue())
	if err := flow.Refusal(findings); err != nil {
		return checked, wire.Invalid("%v", err)
	}
	for _, finding := range findings[:min(len(findings), maxLintWarnings)] {
		checked.warnings = append(checked.warnings, finding.Error())
	}
	if more := len(findings) - maxLintWarnings; more > 0 {
		checked.warnings = append(checked.warnings, fmt.Sprintf("and %d more, which `fleetctl flow lint` shows", more))
	}
	spec.Flow = &task.Flow{Name: cmp.Or(given.Name, checked.bundle.Name)}
	return checked, mayRunNodes(ctx, checked.bundle)
}

func mayRunNodes(ctx context.Context, bundle flow.Bundle) error {
	program, err := bundle.Program()
	if err != nil {
		return wire.Invalid("%v", err)
	}
	if dangerous := program.Dangerous(nodes.Catalogue()); len(dangerous) > 0 {
		return access.Require(ctx, access.Admin, fmt.Sprintf("run a flow with a dangerous node (%s at line %d)", dangerous[0].Type, dangerous[0].Line))
	}
	return nil
}

// mayRunAgain is mayRun for a spec that was stored, whose flow is known by its digest.
func (s *Service) mayRunAgain(ctx context.Context, spec task.Spec) error {
	for _, stored := range []*task.Flow{spec.Flow, spec.Setup, spec.Teardown} {
		if stored == nil {
			continue
		}
		bundle, err := s.bundle(ctx, stored.SHA256)
		if err != nil {
			return err
		}
		if err := mayRunNodes(ctx, bundle); err != nil {
			return err
		}
	}
	return mayRun(ctx, spec)
}

func (s *Service) bundle(ctx context.Context, digest string) (flow.Bundle, error) {
	bundle, err := s.Tasks.Store.Bundle(ctx, digest)
	if errors.Is(err, store.ErrNoBundle) {
		err = wire.Invalid("no flow has the digest %s; send the flow's text as source", digest)
	}
	return bundle, err
}

// recall puts a stored flow's settings under the spec's own, and returns its text.
func (s *Service) recall(ctx context.Context, spec *task.Spec) (flow.Bundle, error) {
	saved, err := s.savedFlow(ctx, spec.Flow.Name)
	if err != nil {
		return flow.Bundle{}, err
	}
	bundle, err := s.ownFiles(ctx, saved)
	if err != nil {
		return bundle, err
	}
	if *spec, err = overlay(saved.Spec, *spec); err != nil {
		return bundle, err
	}
	if err := spec.Validate(); err != nil {
		return bundle, wire.Invalid("%v", err)
	}
	return s.gather(ctx, bundle)
}

// ownFiles leaves out the stored flows that one called when it was saved, so that their present versions are taken.
func (s *Service) ownFiles(ctx context.Context, saved store.Flow) (flow.Bundle, error) {
	bundle, err := s.bundle(ctx, saved.Spec.Flow.SHA256)
	maps.DeleteFunc(bundle.Called, func(name, _ string) bool { return !slices.Contains(saved.Files, name) })
	return bundle, err
}

// overlay returns base with what top sets. Lists add up, so that no check is dropped.
func overlay(base, top task.Spec) (task.Spec, error) {
	top.Expect, top.Tags = slices.Concat(base.Expect, top.Expect), slices.Concat(base.Tags, top.Tags)
	top.Allow, top.Install = slices.Concat(base.Allow, top.Allow), slices.Concat(base.Install, top.Install)
	base.Expect, base.Tags, base.Allow, base.Install, base.Flow = nil, nil, nil, nil, nil
	for name, input := range top.Inputs {
		base.SetInput("", name, input)
	}
	for platform, inputs := range top.PlatformInputs {
		for name, input := range inputs {
			base.SetInput(platform, name, input)
		}
	}
	top.Inputs, top.PlatformInputs = nil, nil
	top.Setup, top.Teardown = cmp.Or(top.Setup, base.Setup), cmp.Or(top.Teardown, base.Teardown)
	base.Setup, base.Teardown = nil, nil
	if on, err := task.TidySelector(top.On); err == nil { // a bad one is refused later
		top.On = on
	}
	set, err := json.Marshal(top)
	if err == nil {
		err = json.Unmarshal(set, &base)
	}
	return base, err
}

// gather adds the stored flows that a bundle calls, and drops what it does not call.
func (s *Service) gather(ctx context.Context, given flow.Bundle) (flow.Bundle, error) {
	sources := map[string]string{}
	maps.Copy(sources, given.Called)
	var outage error
	bundle, err := flow.Gather(given.Name, []byte(given.Source), nodes.Catalogue(), func(name string) ([]byte, error) {
		if source, known := sources[name]; known {
			return []byte(source), nil
		}
		if flow.IsPath(name) {
			return nil, errors.New("the file was not sent; add it to the flow's `called`")
		}
		source, err := s.addStored(ctx, name, sources)
		if _, refused := errors.AsType[*wire.Refusal](err); !refused {
			outage = err
		}
		return []byte(source), err
	})
	if err != nil {
		return bundle, cmp.Or(outage, wire.Invalid("%v", err))
	}
	return bundle, nil
}

// addStored returns a stored flow's text, and adds the files that it calls to sources.
func (s *Service) addStored(ctx context.Context, name string, sources map[string]string) (string, error) {
	saved, err := s.savedFlow(ctx, name)
	if err != nil {
		return "", err
	}
	called, err := s.ownFiles(ctx, saved)
	for _, file := range slices.Sorted(maps.Keys(called.Called)) {
		if other, taken := sources[file]; taken && other != called.Called[file] {
			return "", wire.Invalid("it calls a file %.200q, and so does another of these flows, with other content; rename one of the files", file)
		}
		sources[file] = called.Called[file]
	}
	return called.Source, err
}

func (s *Service) savedFlow(ctx context.Context, name string) (store.Flow, error) {
	saved, err := s.Tasks.Store.Flow(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		err = wire.NotFound("no stored flow is named %.80q; `fleetctl flow list` shows them, and a file's name ends in .json", name)
	}
	return saved, err
}
