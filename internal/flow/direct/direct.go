// Package direct runs a flow on a device that the caller holds, with no server. Nothing is stored, and nobody can be asked.
package direct

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/policy"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A Host implements flow.Host.
type Host struct {
	Device adapters.Device
	Allow  []task.Risk
	// OnVisit may be nil.
	OnVisit func(flow.Visited)
}

// Environment returns one with no secrets, and a Shelf in memory.
func (h *Host) Environment(platform adapters.Platform, types flow.Catalogue) flow.Environment {
	same := func(text string) string { return text }
	return flow.Environment{Host: h, Types: types, Platform: platform, Device: h.Device, Shelf: &shelf{files: map[string][]byte{}}, Reveal: same, Mask: same}
}

// Look implements flow.Host.
func (h *Host) Look(ctx context.Context) (adapters.Screen, error) {
	screen, err := h.Device.Observe(ctx)
	if errors.Is(err, adapters.ErrAsleep) {
		if err = h.Device.Perform(ctx, adapters.Action{Kind: adapters.Wake}); err == nil {
			return h.Device.Observe(ctx)
		}
	}
	return screen, err
}

// Screenshot implements flow.Host.
func (h *Host) Screenshot(ctx context.Context) ([]byte, error) { return h.Device.Screenshot(ctx) }

// Act implements flow.Host.
func (h *Host) Act(ctx context.Context, key flow.MoveKey, choose func() (*flow.Move, error)) (flow.Outcome, error) {
	move, err := choose()
	if move == nil || err != nil {
		return flow.Outcome{}, err
	}
	classes, err := move.Classes(ctx, h, nil)
	if err != nil {
		return flow.Outcome{}, err
	}
	if risk := key.Needs(classes, h.Allow); risk != "" {
		return flow.Outcome{}, policy.Blocked(move.Summary, risk)
	}
	outcome := flow.Outcome{Summary: move.Summary, Risk: cmp.Or(classes...)}
	if move.Action != nil {
		err = h.Device.Perform(ctx, *move.Action)
	} else {
		outcome.Output, err = move.Do(ctx, h.Device)
	}
	switch unanswered := move.Unanswered(err); {
	case err == nil:
	case ctx.Err() != nil && len(classes) == 0: // the engine tells a node's timeout from the caller's
		return outcome, ctx.Err()
	case unanswered && (move.Outside || len(classes) > 0):
		return outcome, flow.OutcomeUnknown(move.Summary, err.Error())
	case errors.Is(err, adapters.ErrUnreachable) && !unanswered:
		return outcome, err
	default:
		outcome.Problem = err.Error()
	}
	return outcome, nil
}

// Checkpoint implements flow.Host.
func (*Host) Checkpoint(context.Context, *flow.State) error { return nil }

// Report implements flow.Host.
func (h *Host) Report(_ context.Context, visited flow.Visited) error {
	if h.OnVisit != nil {
		h.OnVisit(visited)
	}
	return nil
}

type shelf struct {
	mu    sync.Mutex
	files map[string][]byte
}

func (s *shelf) Get(_ context.Context, name string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.files[name]), nil
}

func (s *shelf) Put(_ context.Context, name string, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[name] = append([]byte{}, data...)
	return nil
}

func (s *shelf) Delete(_ context.Context, name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.files, name)
	return nil
}

func (s *shelf) Names(_ context.Context, prefix string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.files)), func(name string) bool { return !strings.HasPrefix(name, prefix) }), nil
}
