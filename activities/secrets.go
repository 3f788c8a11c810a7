package activities

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/internal/redact"
	"github.com/phonefleet/phonefleet/internal/secrets"
	"github.com/phonefleet/phonefleet/internal/task"
)

// maxLeftovers is how many typed secrets a phone's worker goes on masking after their tasks.
const maxLeftovers = 32

// heldSecrets live only in a worker's memory.
type heldSecrets struct {
	epoch  uint64 // of the lease that opened and app belong to
	opened secrets.Opened
	// app, unless it is empty, is the only one that a secret may be typed into.
	app string
	// leftovers were typed on this phone, and may still be on its screen for the next task to read.
	leftovers []map[string]string
	redactor  redact.Redactor
}

func (h *heldSecrets) hold(epoch uint64, app string, opened secrets.Opened) {
	if opened.Salt == nil {
		opened.Salt = h.opened.Salt
	}
	h.epoch, h.app, h.opened, h.redactor = epoch, app, opened, redact.Redactor{}
	for _, values := range h.leftovers {
		h.redactor = h.redactor.With(values, opened.Salt)
	}
	h.redactor = h.redactor.With(opened.Values, opened.Salt)
}

func (h *heldSecrets) forget() { h.hold(0, "", secrets.Opened{}) }

// take returns an input's secret for typing.
func (h *heldSecrets) take(input string) (string, error) {
	value, declared := h.opened.Values[input]
	if !declared {
		return "", task.Fail(task.SafetyBlocked, "SECRET_NOT_DECLARED", "the task has no secret input %q; declare it with --secret", input)
	}
	typed := map[string]string{input: value}
	h.leftovers = append(slices.DeleteFunc(h.leftovers, func(old map[string]string) bool { return maps.Equal(old, typed) }), typed)
	h.leftovers = h.leftovers[max(0, len(h.leftovers)-maxLeftovers):]
	return value, nil
}

// fetchSecrets comes before a lease's first look, so that no screen is read unmasked.
func (p *phone) fetchSecrets(ctx context.Context, v visit) error {
	if p.secrets.epoch == v.lease.Epoch {
		return nil
	}
	record, err := p.store.Task(ctx, v.call.Task)
	if err != nil {
		return err
	}
	spec, platform := record.Task.Spec, v.call.Lease.Platform
	var opened secrets.Opened
	if slices.ContainsFunc(slices.Collect(maps.Values(spec.InputsOn(platform))), func(input task.InputValue) bool { return input.Secret != "" }) {
		if opened, err = secrets.Fetch(ctx, p.conn, v.call); err != nil {
			return err
		}
	}
	p.secrets.hold(v.lease.Epoch, spec.App[platform], opened)
	return nil
}

// screenshot pictures the screen with its secrets blanked. If it cannot tell where they are, it gives no picture.
func (p *phone) screenshot(ctx context.Context, v visit) ([]byte, error) {
	if !p.secrets.redactor.Active() {
		return v.device.Screenshot(ctx)
	}
	before, err := read(ctx, v.device)
	if err != nil {
		return nil, fmt.Errorf("the screen may show a secret, and could not be read: %w", err)
	}
	image, err := v.device.Screenshot(ctx)
	if err != nil {
		return nil, err
	}
	after, err := read(ctx, v.device)
	if err != nil || after.Fingerprint != before.Fingerprint || !slices.ContainsFunc(after.Elements, isLabelled) {
		return nil, errors.Join(errors.New("the screen may show a secret, and was moving or unreadable"), err)
	}
	return p.secrets.redactor.Image(image, before, after)
}
