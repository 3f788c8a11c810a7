package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/run/planner"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const maxRunWarnings = 100

// A runCheck makes each case a complete task. What cases share, it looks up and checks once.
type runCheck struct {
	*Service
	given run.Spec
	// dry turns a selector that fits no phone into a warning.
	dry bool

	flows    map[string]*runFlow
	builds   map[[2]string]task.Build // by the name and digest that were asked for
	files    map[string]bool          // that are known to be uploaded
	warnings []string
}

// A runFlow is a flow that has passed its checks. All its cases point to its one Flow, which gets its digest when it is stored.
type runFlow struct {
	*task.Flow
	bundle flow.Bundle
	// settings is the JSON of the task that a stored flow was saved with.
	settings []byte
}

func (s *Service) newRunCheck(spec run.Spec, dry bool) *runCheck {
	return &runCheck{Service: s, given: spec, dry: dry, flows: map[string]*runFlow{}, builds: map[[2]string]task.Build{}, files: map[string]bool{}}
}

// input checks the whole spec, and stores nothing.
func (k *runCheck) input(ctx context.Context) (input store.RunInput, err error) {
	spec := k.given
	if err := spec.Validate(); err != nil {
		return input, wire.Invalid("%v", err)
	}
	spec.Cases, spec.Flows = slices.Clone(spec.Cases), nil
	for i, c := range spec.Cases {
		if spec.Cases[i].Task, err = k.complete(ctx, c); err != nil {
			return input, within(c.Where(), err)
		}
	}
	if input.Layout, err = k.lay(spec); err != nil {
		return input, wire.Invalid("%v", err)
	}
	k.warnOfLeftOut(spec, input.Layout)
	input.Spec, input.Warnings, input.LastGood = spec, k.warnings, map[string]task.Build{}
	for _, build := range planner.Builds(spec) {
		if good, err := k.Tasks.Store.LastGoodBuild(ctx, build.Name, spec.Name); err == nil {
			input.LastGood[build.Name] = good
		} else if !errors.Is(err, store.ErrNotFound) {
			return input, err
		}
	}
	return input, nil
}

func within(where string, err error) error {
	if refusal, refused := errors.AsType[*wire.Refusal](err); refused {
		return &wire.Refusal{Status: refusal.Status, Detail: where + ": " + refusal.Detail}
	}
	return err
}

func (k *runCheck) lay(spec run.Spec) (planner.Layout, error) {
	rack := k.Runs.Rack()
	for _, key := range spec.Each {
		if len(rack.Phones) > 0 && !slices.ContainsFunc(rack.Phones, func(p planner.Phone) bool {
			_, has := p.Fields[strings.ToLower(strings.TrimSpace(key))]
			return has
		}) {
			return planner.Layout{}, fmt.Errorf("cannot make a cell for each %.60q; use a label, or one of %s",
				key, strings.Join(slices.Sorted(maps.Keys(rack.Phones[0].Fields)), ", "))
		}
	}
	layout, err := planner.Lay(spec, rack)
	if err != nil || k.dry {
		return layout, err
	}
	for _, empty := range layout.Empty {
		// A run with no selector may wait for the first phone, as a task may.
		if cell := layout.Cells[empty]; len(cell.On) > 0 {
			return layout, fmt.Errorf("no phone ever seen fits the cell %s; `fleetctl devices` lists them", devicepool.Selector(cell.On))
		}
	}
	if len(layout.Empty) > 0 && len(spec.Each) > 0 {
		return layout, errors.New("no phone has been seen yet, so there are none to make cells of; attach one")
	}
	layout.Empty = nil
	return layout, nil
}

// warnOfLeftOut names the cells that lose cases to what those need of a phone, and not to their own selectors.
func (k *runCheck) warnOfLeftOut(spec run.Spec, layout planner.Layout) {
	rack := k.Runs.Rack()
	asked, err := planner.Lay(k.given, rack)
	if err != nil || len(asked.Cells) != len(layout.Cells) {
		return
	}
	wanted := planner.Plan(planner.Input{Spec: k.given, Layout: asked}, rack).Cells
	for i, cell := range planner.Plan(planner.Input{Spec: spec, Layout: layout}, rack).Cells {
		if lost := wanted[i].Cases - cell.Cases; lost > 0 {
			k.warnings = append(k.warnings, fmt.Sprintf(
				"%d of %d cases are left out of the cell %s: they have no app or checks for its platform, or its phones lack their locale or a capability",
				lost, wanted[i].Cases, cell.Name))
		}
	}
}

// complete does for a case what Plan does for a task.
func (k *runCheck) complete(ctx context.Context, c run.Case) (spec task.Spec, err error) {
	spec = c.Task
	if spec.Flow, err = k.flow(ctx, c.Task.Flow, &spec); err != nil {
		return spec, err
	}
	if spec.Setup, err = k.flow(ctx, spec.Setup, nil); err != nil {
		return spec, within("setup", err)
	}
	if spec.Teardown, err = k.flow(ctx, spec.Teardown, nil); err != nil {
		return spec, within("teardown", err)
	}
	spec.Screenshots = cmp.Or(spec.Screenshots, "steps")
	if err := spec.Validate(); err != nil {
		return spec, wire.Invalid("%v", err)
	}
	if err := k.pin(ctx, &spec); err != nil {
		return spec, err
	}
	own := spec
	if k.dry && len(spec.On)+len(spec.Device) > 0 {
		if ids, err := k.Runs.Rack().Fit(lifecycle.SelectorOf(spec)); err == nil && len(ids) == 0 {
			spec.On, spec.Device = nil, "" // the planner warns that it has nowhere to run
			defer func() { spec.On, spec.Device = own.On, own.Device }()
		}
	}
	plan, err := k.plan(ctx, spec)
	for _, doubt := range plan.Warnings {
		k.warn(c.Where() + ": " + doubt)
	}
	return plan.Spec, err
}

func (k *runCheck) warn(warning string) {
	if len(k.warnings) < maxRunWarnings {
		k.warnings = append(k.warnings, warning)
	} else if len(k.warnings) == maxRunWarnings {
		k.warnings = append(k.warnings, "and more, which are left out")
	}
}

// flow returns the checked form of a flow. If it is a stored one, its settings go under those of owner, which may be nil.
func (k *runCheck) flow(ctx context.Context, given *task.Flow, owner *task.Spec) (*task.Flow, error) {
	if given == nil {
		return nil, nil
	}
	key, err := json.Marshal(given)
	if err != nil {
		return nil, err
	}
	known := k.flows[string(key)]
	if known == nil {
		if known, err = k.checkNewFlow(ctx, *given); err != nil {
			return nil, err
		}
		k.flows[string(key)] = known
	}
	if owner != nil && known.settings != nil {
		var base task.Spec
		if err = json.Unmarshal(known.settings, &base); err == nil {
			*owner, err = overlay(base, *owner)
		}
	}
	return known.Flow, err
}

func (k *runCheck) checkNewFlow(ctx context.Context, given task.Flow) (*runFlow, error) {
	if sent, has := k.given.Flows[given.Name]; has && given.Stored() {
		sent.Name = cmp.Or(sent.Name, given.Name)
		given = sent
	}
	alone := task.Spec{Flow: &given}
	if err := alone.Validate(); err != nil {
		return nil, wire.Invalid("%v", err)
	}
	checked, err := k.checkFlow(ctx, &alone)
	if err != nil {
		return nil, err
	}
	for _, warning := range checked.warnings {
		k.warn(warning)
	}
	known := &runFlow{Flow: alone.Flow, bundle: checked.bundle}
	// Until it is stored, it must not pass for the name of a stored flow.
	known.SHA256 = strings.Repeat("0", 64)
	if given.Stored() {
		known.settings, err = json.Marshal(alone)
	}
	return known, err
}

func (k *runCheck) storeFlows(ctx context.Context) (err error) {
	for _, known := range k.flows {
		if known.SHA256, err = k.Tasks.Store.PutBundle(ctx, known.bundle); err != nil {
			return err
		}
	}
	return nil
}

// pin resolves each build's name once, so that a push in the meantime cannot split the run between two builds.
func (k *runCheck) pin(ctx context.Context, spec *task.Spec) (err error) {
	var pinned []task.Package
	for _, app := range spec.Install {
		if len(app.Files) > 0 {
			pinned = append(pinned, app)
			continue
		}
		asked := [2]string{app.Build, app.Digest}
		build, known := k.builds[asked]
		if known && app.MaxAge > 0 && time.Since(build.PushedAt) > time.Duration(app.MaxAge) {
			app.Digest, known = build.Digest, false // for the refusal
		}
		if !known {
			if build, err = k.findBuild(ctx, app); err != nil {
				return err
			}
			k.builds[asked] = build
		}
		pinned = append(pinned, build.Packages()...)
	}
	spec.Install = pinned
	for _, app := range pinned {
		for _, file := range app.Files {
			if !k.dry && !k.files[file.SHA256] {
				if err := k.CheckFile(ctx, file.SHA256); err != nil {
					return err
				}
				k.files[file.SHA256] = true
			}
		}
	}
	return nil
}
