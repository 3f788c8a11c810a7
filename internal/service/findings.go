package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/secrets"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// findings are what one request has learned of the fleet, so that a run's many cases ask each thing once.
type findings struct {
	secrets map[string]bool // that can be opened
	files   map[string]bool // that are uploaded
	places  map[string]placement
}

type placement struct {
	on     map[string]string
	phones []devicepool.Phone
}

func newFindings() findings {
	return findings{secrets: map[string]bool{}, files: map[string]bool{}, places: map[string]placement{}}
}

func (s *Service) checkSecrets(ctx context.Context, spec task.Spec, known findings) error {
	for _, platform := range task.Platforms {
		inputs := spec.InputsOn(platform)
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			input := inputs[name]
			if input.Secret == "" || known.secrets[input.Secret] {
				continue
			}
			if _, err := s.Vault.Open(ctx, map[string]task.InputValue{name: input}); errors.Is(err, secrets.ErrUnusable) {
				return wire.Invalid("%v", err)
			} else if err != nil {
				return err
			}
			known.secrets[input.Secret] = true
		}
	}
	return nil
}

func (s *Service) checkUploaded(ctx context.Context, spec task.Spec, known findings) error {
	for _, app := range spec.Install {
		for _, file := range app.Files {
			if known.files[file.SHA256] {
				continue
			}
			if err := s.CheckFile(ctx, file.SHA256); err != nil {
				return err
			}
			known.files[file.SHA256] = true
		}
	}
	return nil
}

// placeOnce is place. Its key must hold all that place reads of a spec.
func (s *Service) placeOnce(spec *task.Spec, known findings) ([]devicepool.Phone, error) {
	key := fmt.Sprintf("%q %q %q %q", spec.On, spec.Device, spec.Settings.Locale, needsOf(*spec))
	if placed, seen := known.places[key]; seen {
		spec.On = maps.Clone(placed.on)
		return placed.phones, nil
	}
	phones, err := s.place(spec)
	if err == nil {
		known.places[key] = placement{on: maps.Clone(spec.On), phones: phones}
	}
	return phones, err
}
