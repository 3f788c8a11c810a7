package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/health"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// selected returns the ids of at least one phone, so that no change reaches the whole rack, or none of it, by accident.
func (s *Service) selected(chosen wire.Selection) (ids []string, _ error) {
	if (len(chosen.Devices) == 0) == (len(chosen.On) == 0) {
		return nil, wire.Invalid("name the phones either by id or with --on; for all of them, write --on 'id=*'")
	}
	for _, name := range chosen.Devices {
		phone, err := s.Device(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		ids = append(ids, phone.ID)
	}
	if len(ids) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(ids))), nil
	}
	on, err := task.TidySelector(chosen.On)
	if err != nil {
		return nil, wire.Invalid("%v", err)
	}
	phones, err := s.Devices(on)
	for _, phone := range phones {
		ids = append(ids, phone.ID)
	}
	if err == nil && len(ids) == 0 {
		err = wire.Invalid("no phone fits %s, so nothing was changed; `fleetctl devices` lists them", devicepool.Selector(on))
	}
	return ids, err
}

func (s *Service) devicesByID(ids []string) []devicepool.Phone {
	return slices.DeleteFunc(s.Tasks.Pool.Phones(), func(p devicepool.Phone) bool { return !slices.Contains(ids, p.ID) })
}

// Drain keeps new work off phones that are wanted for something else.
func (s *Service) Drain(ctx context.Context, asked wire.HoldRequest) ([]devicepool.Phone, error) {
	return s.changeHolds(ctx, asked, s.Tasks.Pool.Drain)
}

// Quarantine keeps new work off phones that are thought to be sick.
func (s *Service) Quarantine(ctx context.Context, asked wire.HoldRequest) ([]devicepool.Phone, error) {
	return s.changeHolds(ctx, asked, s.Tasks.Pool.Quarantine)
}

// EnableDevices ends the holds that people and runs put on phones.
func (s *Service) EnableDevices(ctx context.Context, asked wire.HoldRequest) ([]devicepool.Phone, error) {
	return s.changeHolds(ctx, asked, func(ctx context.Context, phone, _ string, by devicepool.Actor) error {
		return s.Tasks.Pool.Enable(ctx, phone, by)
	})
}

// Reboot has phones restarted, each once its task has ended.
func (s *Service) Reboot(ctx context.Context, asked wire.HoldRequest) ([]devicepool.Phone, error) {
	ids, err := s.selected(asked.Selection)
	if err != nil {
		return nil, err
	}
	for _, phone := range s.devicesByID(ids) {
		switch {
		case phone.State == devicepool.Offline || phone.State == devicepool.Unauthorized:
			return nil, wire.Conflict("no phone was restarted, because %s is %s: %s", phone.ID, phone.State, phone.Reason)
		case len(phone.Capabilities) > 0 && !slices.Contains(phone.Capabilities, adapters.Capability(adapters.Reboot)):
			return nil, wire.Conflict("no phone was restarted, because %s refuses that; restart it by hand", phone.ID)
		}
	}
	asked.Selection = wire.Selection{Devices: ids}
	return s.changeHolds(ctx, asked, func(ctx context.Context, id, reason string, by devicepool.Actor) error {
		if _, already := health.Rebooting(s.devicesByID([]string{id})[0]); already {
			return nil
		}
		by.Kind = devicepool.ByReboot
		return s.Tasks.Pool.Drain(ctx, id, reason, by)
	})
}

func (s *Service) changeHolds(ctx context.Context, asked wire.HoldRequest, change func(ctx context.Context, phone, reason string, by devicepool.Actor) error) ([]devicepool.Phone, error) {
	ids, err := s.selected(asked.Selection)
	if err != nil {
		return nil, err
	}
	reason := strings.Join(strings.Fields(asked.Reason), " ")
	access.Note(ctx, strings.TrimSuffix(brief(ids)+": "+reason, ": "))
	for _, id := range ids {
		if err := change(context.WithoutCancel(ctx), id, reason, devicepool.Actor{Kind: devicepool.ByPerson, Name: access.From(ctx).Name}); err != nil {
			return nil, poolRefusal(err)
		}
	}
	return s.devicesByID(ids), nil
}

// Label makes all of the changes, or refuses and makes none.
func (s *Service) Label(ctx context.Context, labellings []wire.Labelling) ([]devicepool.Phone, error) {
	changes, keys := map[string]map[string]string{}, map[string]bool{}
	for _, labelling := range labellings {
		ids, err := s.selected(labelling.Selection)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			if changes[id] == nil {
				changes[id] = map[string]string{}
			}
			for _, typed := range slices.Sorted(maps.Keys(labelling.Labels)) {
				key, value := strings.ToLower(strings.TrimSpace(typed)), strings.TrimSpace(labelling.Labels[typed])
				if earlier, twice := changes[id][key]; twice && earlier != value {
					return nil, wire.Invalid("the label %.70s of %s is given as both %.60q and %.60q; keep one", key, id, earlier, value)
				}
				changes[id][key], keys[key+"="+value] = value, true
			}
		}
	}
	if len(keys) == 0 {
		return nil, wire.Invalid("no label is given; write key=value to set one, or key- to remove it")
	}
	ids := slices.Sorted(maps.Keys(changes))
	access.Note(ctx, brief(ids)+": "+brief(slices.Sorted(maps.Keys(keys))))
	if err := s.Tasks.Pool.Label(context.WithoutCancel(ctx), changes); err != nil {
		return nil, poolRefusal(err)
	}
	return s.devicesByID(ids), nil
}

// brief writes a list that may be long.
func brief(names []string) string {
	const shown = 6
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func poolRefusal(err error) error {
	if errors.Is(err, devicepool.ErrRefused) {
		return wire.Invalid("%v", err)
	}
	return err
}
