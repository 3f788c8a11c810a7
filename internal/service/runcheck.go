package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/devicepool"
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

	rack     planner.Rack
	known    findings
	fitsNone map[string]bool // by selector
	flows    map[string]*runFlow
	builds   map[[2]string]task.Build // by the name and digest that were asked for
	warnings []string
}

func (s *Service) newRunCheck(spec run.Spec, dry bool) *runCheck {
	for key, value := range spec.On {
		spec.Partial = spec.Partial || slices.ContainsFunc(spec.Cases, func(c run.Case) bool { return c.Task.On[key] != value })
	}
	return &runCheck{
		Service: s, given: spec, dry: dry, rack: s.Runs.Rack(), known: newFindings(),
		fitsNone: map[string]bool{}, flows: map[string]*runFlow{}, builds: map[[2]string]task.Build{},
	}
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
	leftOut, err := input.Layout.AccountForNeeds(k.given, spec, k.rack)
	if err != nil {
		return input, wire.Invalid("%v", err)
	}
	k.warnOfRepeats(spec)
	input.Spec, input.Warnings, input.LastGood = spec, slices.Concat(k.warnings, leftOut), map[string]task.Build{}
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
	rack := k.rack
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

// warnOfRepeats says beforehand what a repeated run does otherwise than its cases read.
func (k *runCheck) warnOfRepeats(spec run.Spec) {
	if spec.Repeat < 2 {
		return
	}
	for _, c := range spec.Cases {
		if at := slices.IndexFunc(c.Task.Allow, func(risk task.Risk) bool { return risk != task.Credentials }); at >= 0 {
			k.warn(fmt.Sprintf("%s allows %s, so its outside effects are repeated %d times in each cell", c.Where(), c.Task.Allow[at], spec.Repeat))
		}
	}
	if slices.ContainsFunc(spec.Cases, func(c run.Case) bool { return c.Retries > 0 }) {
		k.warn("retries are off under repeat, so that every failure is counted")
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
	spec.Screenshots = cmp.Or(spec.Screenshots, task.EveryStep)
	if err := spec.Validate(); err != nil {
		return spec, wire.Invalid("%v", err)
	}
	if err = pinBuilds(ctx, &spec, k.findBuildOnce); err == nil && !k.dry {
		err = k.checkUploaded(ctx, spec, k.known)
	}
	if err != nil {
		return spec, err
	}
	own, nowhere := spec, k.dry && k.fitsNoPhone(lifecycle.SelectorOf(spec))
	if nowhere { // the rest is still checked, and the planner warns that it will not run
		spec.On, spec.Device = nil, ""
	}
	plan, err := k.plan(ctx, spec, k.known)
	for _, doubt := range plan.Warnings {
		k.warn(c.Where() + ": " + doubt)
	}
	if nowhere {
		plan.Spec.On, plan.Spec.Device = own.On, own.Device
	}
	return plan.Spec, err
}

func (k *runCheck) fitsNoPhone(on devicepool.Selector) bool {
	key := on.String()
	if _, asked := k.fitsNone[key]; !asked {
		ids, err := k.rack.Fit(on)
		k.fitsNone[key] = err == nil && len(ids) == 0
	}
	return k.fitsNone[key]
}

func (k *runCheck) warn(warning string) {
	if len(k.warnings) < maxRunWarnings {
		k.warnings = append(k.warnings, warning)
	} else if len(k.warnings) == maxRunWarnings {
		k.warnings = append(k.warnings, "and more, which are left out")
	}
}
