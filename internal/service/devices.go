package service

import (
	"context"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/deciding"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/remote"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Devices lists the phones that fit a selector.
func (s *Service) Devices(on devicepool.Selector) ([]devicepool.Phone, error) {
	phones, err := on.Filter(s.Tasks.Pool.Phones())
	if err != nil {
		return nil, wire.Invalid("%v", err)
	}
	return orEmpty(phones), nil
}

// Device finds a phone by its id, or else by its serial.
func (s *Service) Device(name string) (devicepool.Phone, error) {
	phones := s.Tasks.Pool.Phones()
	if at := slices.IndexFunc(phones, func(p devicepool.Phone) bool { return p.ID == name }); at >= 0 {
		return phones[at], nil
	}
	switch phones = slices.DeleteFunc(phones, func(p devicepool.Phone) bool { return p.Serial != name || name == "" }); len(phones) {
	case 0:
		return devicepool.Phone{}, wire.NotFound("no phone has the id or serial %.80q; `fleetctl devices` lists them", name)
	case 1:
		return phones[0], nil
	default:
		return devicepool.Phone{}, wire.Conflict("%d phones have the serial %q; name one by its id, such as %s", len(phones), name, phones[0].ID)
	}
}

// Screen reads what a phone shows now.
func (s *Service) Screen(ctx context.Context, name string) (adapters.Screen, error) {
	_, view, err := s.look(ctx, name, false)
	view.Screen.Elements = orEmpty(view.Screen.Elements)
	return view.Screen, err
}

func (s *Service) look(ctx context.Context, name string, withApps bool) (phone devicepool.Phone, view remote.View, err error) {
	if phone, err = s.Device(name); err != nil {
		return phone, view, err
	}
	if !health.Answers(phone) || phone.State == devicepool.Quarantined && len(phone.Holds) == 0 {
		return phone, view, wire.Unavailable("%s is %s: %s", phone.ID, phone.State, phone.Reason)
	}
	if view, err = remote.Screen(ctx, s.NATS, phone.Host, remote.Look{Phone: phone.ID, Holder: phone.Holder, WithApps: withApps}); err != nil {
		err = wire.Unavailable("host %s could not read the screen of %s: %v", phone.Host, phone.ID, err)
	}
	return phone, view, err
}

// Decide says what a task's first step would be on a phone, without touching it.
func (s *Service) Decide(ctx context.Context, name string, spec task.Spec) (wire.Decision, error) {
	if spec.Flow != nil {
		return wire.Decision{}, wire.Invalid("a flow decides nothing; give a goal, or check the flow with `fleetctl submit --dry-run`")
	}
	plan, err := s.Plan(ctx, spec)
	if err != nil {
		return wire.Decision{}, err
	}
	phone, view, err := s.look(ctx, name, true)
	if err != nil {
		return wire.Decision{}, err
	}
	turn := deciding.Turn{Spec: plan.Spec, Profile: deciding.Profile{Phone: phone, Apps: view.Apps}, Seen: view.Screen}
	turn.Step = 1
	chosen, err := s.Agent.Decide(ctx, turn)
	decision := wire.Decision{
		Package: view.Screen.Package, Provider: plan.Spec.Provider, ModelCalls: chosen.ProviderCalls,
		Candidates: orEmpty(chosen.Considered), Question: chosen.Ask, Failure: chosen.Failure,
	}
	if chosen.Move != nil {
		decision.Choice = chosen.Move.Summary
	} else if chosen.Finish != nil {
		decision.Choice = "Finish"
	}
	return decision, err
}

// ReleaseDevice frees a phone whose host never confirmed the end of its last lease.
func (s *Service) ReleaseDevice(ctx context.Context, name string) (devicepool.Phone, error) {
	phone, err := s.Device(name)
	if err != nil {
		return phone, err
	}
	if phone.Holder != "" {
		return phone, wire.Conflict("%s is held by %s; run `fleetctl cancel %s` first", phone.ID, phone.Holder, phone.Holder)
	}
	if err := s.Tasks.Pool.Force(ctx, phone.ID); err != nil {
		return phone, err
	}
	return s.Device(phone.ID)
}
