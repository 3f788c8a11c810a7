package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/redact"
	"github.com/phonefleet/phonefleet/internal/secrets"
	"github.com/phonefleet/phonefleet/internal/task"
)

// maxLeftovers is how many secrets a phone's worker goes on masking after their tasks.
const maxLeftovers = 32

// heldSecrets live only in a worker's memory.
type heldSecrets struct {
	task   string // whose these are
	opened secrets.Opened
	// app, unless it is empty, is the only one that a secret may be typed into.
	app string
	// leftovers belonged to earlier tasks, and may still be on the phone's screen.
	leftovers []string
	redactor  redact.Redactor
}

// forget ends the task's use of its secrets.
func (h *heldSecrets) forget() {
	for _, value := range h.opened.Values {
		h.leftovers = append(slices.DeleteFunc(h.leftovers, func(old string) bool { return old == value }), value)
	}
	h.leftovers = h.leftovers[max(0, len(h.leftovers)-maxLeftovers):]
	h.task, h.app, h.opened.Values, h.redactor = "", "", nil, redact.New(nil, h.leftovers, h.opened.Salt)
}

// take returns an input's secret for typing.
func (h *heldSecrets) take(input string) (string, error) {
	value, declared := h.opened.Values[input]
	if !declared {
		return "", task.Fail(task.SafetyBlocked, "SECRET_NOT_DECLARED", "the task has no secret input %q; declare it with --secret", input)
	}
	return value, nil
}

// reveal puts the task's secrets in the place of their handles.
func (h *heldSecrets) reveal(text string) string {
	var pairs []string
	for input, value := range h.opened.Values {
		pairs = append(pairs, task.SecretMask(input), value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (h *heldSecrets) mayTypeIn(app string) error {
	if h.app != "" && app != h.app {
		return task.Fail(task.SafetyBlocked, "SECRET_OUTSIDE_APP", "a secret is only typed into the task's app, %s, and %s is in front; check how the task gets there", h.app, app)
	}
	return nil
}

// fetchSecrets comes before any look at a leased phone, so that no screen is read unmasked.
func (p *phone) fetchSecrets(ctx context.Context, holder string, about devicepool.Phone) error {
	h := &p.secrets
	if h.task == holder {
		return nil
	}
	record, err := p.store.Task(ctx, holder)
	if err != nil {
		return err
	}
	spec, platform := record.Task.Equipped(), string(about.Platform)
	opened, hasSecrets, written := secrets.Opened{Salt: h.opened.Salt}, false, spec.Title()
	for _, input := range spec.InputsOn(platform) {
		hasSecrets, written = hasSecrets || input.Secret != "", written+"\n"+input.Value
	}
	if hasSecrets {
		if opened, err = secrets.Fetch(ctx, p.conn, task.Call{Task: holder, Lease: task.Lease{Phone: p.id, Host: about.Host}}); err != nil {
			return err
		}
	}
	h.forget()
	// A task must be able to read back what it gives in the clear itself.
	earlier := slices.DeleteFunc(slices.Clone(h.leftovers), func(value string) bool { return strings.Contains(written, value) })
	h.task, h.app, h.opened, h.redactor = holder, spec.App[platform], opened, redact.New(opened.Values, earlier, opened.Salt)
	return nil
}

// unmaskedField returns what the focused field really holds, since clearing it takes a key for each character.
func unmaskedField(ctx context.Context, device adapters.Device) (string, error) {
	screen, err := device.Observe(ctx)
	if at := slices.IndexFunc(screen.Elements, func(e adapters.Element) bool { return e.Role == adapters.RoleField && e.Focused }); at >= 0 {
		return screen.Elements[at].Text, err
	}
	return "", err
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
	if err != nil || !slices.Equal(after.Elements, before.Elements) || !slices.ContainsFunc(after.Elements, isLabelled) {
		return nil, errors.Join(errors.New("the screen may show a secret, and was moving or unreadable"), err)
	}
	return p.secrets.redactor.Image(image, after)
}
