package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/trigger"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// SaveFlow stores a flow and its tasks' settings under a name. It checks all that submitting would.
func (s *Service) SaveFlow(ctx context.Context, name string, spec task.Spec) (wire.StoredFlow, error) {
	if err := task.ValidateFlowName(name); err != nil {
		return wire.StoredFlow{}, wire.Invalid("%v", err)
	}
	if spec.Flow == nil || spec.Flow.Source == "" {
		return wire.StoredFlow{}, wire.Invalid("there is no flow to save; give a flow file, or a task file whose `flow` is the path of one")
	}
	s.changingFlows.Lock()
	defer s.changingFlows.Unlock()
	if earlier, err := s.Tasks.Store.Flow(ctx, name); err == nil {
		if err := s.mayRunAgain(ctx, earlier.Spec); err != nil {
			return wire.StoredFlow{}, err
		}
	} else if !errors.Is(err, store.ErrNotFound) {
		return wire.StoredFlow{}, err
	}
	plan, checked, err := s.planWithFlow(ctx, spec)
	if err == nil {
		err = s.checkUploaded(ctx, spec, newFindings())
	}
	if err != nil {
		return wire.StoredFlow{}, err
	}
	saved := store.Flow{Name: name, Spec: spec, Files: slices.Sorted(maps.Keys(spec.Flow.Called)), SavedBy: access.From(ctx).Name, SavedAt: time.Now().UTC()}
	saved.Spec.Flow = &task.Flow{Name: name}
	saved.Spec.On, _ = task.TidySelector(spec.On) // checked above; spelled as a later one will be, so that their keys replace each other
	if armed, err := trigger.Of(checked.bundle); err == nil {
		saved.Trigger = armed.String()
	}
	saved.Spec.Setup, saved.Spec.Teardown = plan.Spec.Setup, plan.Spec.Teardown
	if err := s.storeFlows(ctx, &saved.Spec, checked); err != nil {
		return wire.StoredFlow{}, err
	}
	return s.viewFlow(saved, plan.Warnings...), s.Tasks.Store.PutFlow(ctx, saved)
}

func (s *Service) viewFlow(saved store.Flow, warnings ...string) wire.StoredFlow {
	view := wire.StoredFlow{
		Name: saved.Name, Spec: saved.Spec, Trigger: saved.Trigger, SavedBy: saved.SavedBy, SavedAt: saved.SavedAt,
		Running: []string{}, Latest: []wire.TriggerEvent{}, Warnings: orEmpty(warnings),
	}
	if s.Triggers.Describe(&view); view.Enabled && view.SavedAt.After(view.EnabledAt) {
		view.Warnings = append(view.Warnings, "its trigger still runs the version that was enabled; run `fleetctl flow enable` again to switch to this one")
	}
	return view
}

// Flows lists the stored flows by name.
func (s *Service) Flows(ctx context.Context) ([]wire.StoredFlow, error) {
	stored, err := s.Tasks.Store.Flows(ctx)
	listed := []wire.StoredFlow{}
	for _, saved := range stored {
		listed = append(listed, s.viewFlow(saved))
	}
	slices.SortFunc(listed, func(a, b wire.StoredFlow) int { return strings.Compare(a.Name, b.Name) })
	return listed, err
}

// Flow returns a stored flow with its text.
func (s *Service) Flow(ctx context.Context, name string) (wire.StoredFlow, error) {
	saved, err := s.savedFlow(ctx, name)
	var bundle flow.Bundle
	if err == nil {
		bundle, err = s.ownFiles(ctx, saved)
	}
	view := s.viewFlow(saved)
	view.Source, view.Called = bundle.Source, bundle.Called
	return view, err
}

// DeleteFlow disables a flow and forgets it. Only a role that may run it may.
func (s *Service) DeleteFlow(ctx context.Context, name string) error {
	s.changingFlows.Lock()
	defer s.changingFlows.Unlock()
	saved, err := s.savedFlow(ctx, name)
	if err != nil {
		return err
	}
	if err := s.mayRunAgain(ctx, saved.Spec); err != nil {
		return err
	}
	if err := s.Triggers.Disable(ctx, name); err != nil {
		return err
	}
	return s.Tasks.Store.DeleteFlow(ctx, name)
}

// DisableFlow ends a flow's trigger, and cancels the runs that it started.
func (s *Service) DisableFlow(ctx context.Context, name string) (wire.StoredFlow, error) {
	saved, err := s.savedFlow(ctx, name)
	if err == nil {
		err = s.Triggers.Disable(ctx, name)
	}
	return s.viewFlow(saved), err
}
