package service

import (
	"context"

	"github.com/phonefleet/phonefleet/internal/task"
)

// checkFixture checks the set-up and the tear-down as the task's own flow is. A stored flow brings only its text.
func (s *Service) checkFixture(ctx context.Context, spec *task.Spec, checked *checkedFlow) (err error) {
	if spec.Setup, checked.setup, err = s.checkAround(ctx, "setup", spec.Setup); err != nil {
		return err
	}
	if spec.Teardown, checked.teardown, err = s.checkAround(ctx, "teardown", spec.Teardown); err != nil {
		return err
	}
	for _, around := range []*checkedFlow{checked.setup, checked.teardown} {
		if around != nil {
			checked.warnings = append(checked.warnings, around.warnings...)
		}
	}
	return nil
}

func (s *Service) checkAround(ctx context.Context, key string, given *task.Flow) (*task.Flow, *checkedFlow, error) {
	if given == nil {
		return nil, nil, nil
	}
	alone := task.Spec{Flow: given}
	checked, err := s.checkFlow(ctx, &alone)
	return alone.Flow, &checked, within(key, err)
}

// storeFlows stores the flow, set-up and tear-down that planWithFlow checked, and puts their digests into the planned spec.
func (s *Service) storeFlows(ctx context.Context, spec *task.Spec, checked checkedFlow) (err error) {
	for planned, text := range map[*task.Flow]*checkedFlow{spec.Flow: &checked, spec.Setup: checked.setup, spec.Teardown: checked.teardown} {
		if planned != nil && err == nil {
			planned.SHA256, err = s.Tasks.Store.PutBundle(ctx, text.bundle)
		}
	}
	return err
}
