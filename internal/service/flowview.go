package service

import (
	"context"
	"errors"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/trigger"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// LintFlow returns all that is wrong with a flow and with the stored flows that it calls.
func (s *Service) LintFlow(ctx context.Context, given flow.Bundle) ([]flow.Finding, error) {
	bundle, err := s.gather(ctx, given)
	if refusal, ok := errors.AsType[*wire.Refusal](err); ok && refusal.Status == http.StatusUnprocessableEntity {
		return []flow.Finding{{Severity: flow.SeverityError, Message: refusal.Detail}}, nil
	} else if err != nil {
		return nil, err
	}
	return trigger.Lint(bundle, nodes.Catalogue()), nil
}

// TaskFlow returns the flow of a task that has one, and how far its latest attempt has come.
func (s *Service) TaskFlow(ctx context.Context, of task.Task) (*flow.Flow, *flow.State, error) {
	bundle, err := s.bundle(ctx, of.Spec.Flow.SHA256)
	if err != nil {
		return nil, nil, err
	}
	main, err := flow.Parse([]byte(bundle.Source))
	if err != nil {
		return nil, nil, err
	}
	checkpoint, err := s.Tasks.Store.Checkpoint(ctx, task.Call{Task: of.ID, Attempt: of.Attempt}, task.MainFlow)
	if errors.Is(err, store.ErrNotFound) {
		return main, &flow.State{}, nil
	} else if err != nil {
		return nil, nil, err
	}
	return main, checkpoint.State, nil
}
