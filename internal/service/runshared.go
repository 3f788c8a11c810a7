package service

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// A runFlow is a flow that has passed its checks. All its cases point to its one Flow, which gets its digest when it is stored.
type runFlow struct {
	*task.Flow
	bundle flow.Bundle
	// settings is the JSON of the task that a stored flow was saved with.
	settings []byte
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

// findBuildOnce keeps a push in the meantime from splitting the run between two builds.
func (k *runCheck) findBuildOnce(ctx context.Context, app task.Package) (build task.Build, err error) {
	asked := [2]string{app.Build, app.Digest}
	if known, has := k.builds[asked]; has {
		return known, checkAge(known, app)
	}
	if build, err = k.findBuild(ctx, app); err == nil {
		k.builds[asked] = build
	}
	return build, err
}
