package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // a container may have no zone files

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/lifecycle"
	"github.com/phonefleet/phonefleet/internal/phonewatch"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/trigger"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// EnableFlow arms a stored flow's trigger, or runs it once if it has none. The flow and all that it
// calls are fixed as they are now, so that nobody can later have other nodes run with the caller's rights.
func (s *Service) EnableFlow(ctx context.Context, name string, options wire.Enable) (wire.StoredFlow, error) {
	s.changingFlows.Lock()
	defer s.changingFlows.Unlock()
	saved, err := s.savedFlow(ctx, name)
	if err != nil {
		return wire.StoredFlow{}, err
	}
	plan, checked, err := s.planWithFlow(ctx, task.Spec{Flow: &task.Flow{Name: name}})
	if err != nil {
		return wire.StoredFlow{}, err
	}
	wanted := store.Enabling{Flow: name, Spec: saved.Spec, By: access.From(ctx).Name, Watch: lifecycle.SelectorOf(plan.Spec)}
	delete(wanted.Watch, "state") // a phone is watched while it is leased too
	if wanted.Trigger, err = trigger.Of(checked.bundle); err != nil {
		return wire.StoredFlow{}, wire.Invalid("%v", err)
	}
	if err := canWatch(wanted.Trigger, plan.Devices); err != nil {
		return wire.StoredFlow{}, wire.Invalid("%v", err)
	}
	if wanted.Zone, err = s.zoneFor(ctx, wanted.Trigger, options.TimeZone, plan.Devices); err != nil {
		return wire.StoredFlow{}, err
	}
	if err = s.storeFlows(ctx, &wanted.Spec, checked); err == nil {
		err = s.Triggers.Enable(ctx, wanted)
	}
	return s.viewFlow(saved), err
}

// canWatch refuses a trigger that none of the phones could ever set off.
func canWatch(armed trigger.Trigger, phones []devicepool.Phone) (err error) {
	for _, phone := range phones {
		if err = phonewatch.Supports(phone.Platform, string(armed.Type)); err == nil || !armed.OnPhone() {
			return nil
		}
	}
	return err
}

func isZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != "" && name != "Local"
}

// zoneFor returns the given time zone, or else the one on which the phones agree.
func (s *Service) zoneFor(ctx context.Context, armed trigger.Trigger, given string, phones []devicepool.Phone) (string, error) {
	const remedy = "give one with --time-zone, such as Asia/Shanghai or UTC"
	switch {
	case given != "" && !armed.ByClock():
		return "", wire.Invalid("only a timer with `at` has a time zone; leave --time-zone out")
	case given != "" && !isZone(given):
		return "", wire.Invalid("%.60q is not a time zone; %s", given, remedy)
	case given != "" || !armed.ByClock():
		return given, nil
	}
	zones, failures := make([]string, len(phones)), make([]error, len(phones))
	var asking sync.WaitGroup
	for i, phone := range phones {
		if phone.State == devicepool.Ready || phone.State == devicepool.Leased {
			asking.Go(func() { zones[i], failures[i] = s.Triggers.ZoneOf(ctx, phone) })
		}
	}
	asking.Wait()
	zones = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(zones, func(zone string) bool { return !isZone(zone) }))))
	switch len(zones) {
	case 0:
		return "", wire.Invalid("the timer needs a time zone, and no phone told its own (%v); %s", cmp.Or(cmp.Or(failures...), errors.New("none that fits is ready and has one set")), remedy)
	case 1:
		return zones[0], nil
	default:
		return "", wire.Invalid("the flow's phones are in several time zones, %v; %s", zones, remedy)
	}
}

// SubmitAs submits a trigger's task with the rights that the named token has now.
func (s *Service) SubmitAs(ctx context.Context, tokenName string, spec task.Spec, idempotencyKey string) error {
	ctx, err := s.actAs(ctx, tokenName, "which enabled the flow, is revoked or expired; enable the flow again with another")
	if err == nil {
		_, _, err = s.Submit(ctx, spec, idempotencyKey)
	}
	return err
}

// actAs returns a context that may submit with the rights that the named token has now. ifEnded completes the refusal of one that has none.
func (s *Service) actAs(ctx context.Context, tokenName, ifEnded string) (context.Context, error) {
	caller := access.Caller{Name: tokenName, Role: access.Admin}
	if tokenName != adminName {
		token, err := s.Tasks.Store.Token(ctx, store.TokenID(tokenName))
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return ctx, err
		}
		if caller.Role = token.Role; err != nil || stateOf(token) != wire.TokenActive {
			return ctx, unauthorized("the token %q, %s", tokenName, ifEnded)
		}
	}
	ctx = access.With(ctx, caller)
	return ctx, access.Require(ctx, access.Submitter, "submit a task")
}
