package mcp

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Placement is the arguments of every tool that asks for phones.
type Placement struct {
	Selector       map[string]string `json:"selector,omitempty" doc:"Which phones may be used: a field or label that list_devices shows, and a value, a glob, a,b or !x. For example {\"platform\": \"android\", \"api\": \"30..\"}."`
	IdempotencyKey *string           `json:"idempotency_key,omitempty" pattern:"\\S" doc:"Up to 160 bytes. The same key and arguments give the first result again, so repeating a call is safe."`
}

func (p Placement) read() (on map[string]string, key string, err error) {
	if on, err = task.TidySelector(p.Selector); err != nil {
		return nil, "", invalid("selector", err)
	}
	if p.IdempotencyKey != nil {
		key = strings.TrimSpace(*p.IdempotencyKey)
	}
	return on, key, checkKey(key)
}

func checkKey(key string) error {
	if len(key) > task.MaxIdempotencyKeyLength {
		return wire.Invalid("idempotency_key: it is longer than %d bytes; shorten it", task.MaxIdempotencyKeyLength)
	}
	return nil
}

// Terms are the arguments that a goal and a flow share.
type Terms struct {
	Placement
	App     string            `json:"app,omitempty" doc:"The package or bundle to open first. Its crash fails the task."`
	Inputs  map[string]string `json:"inputs,omitempty" doc:"Texts that may be typed, by name, as ${name}."`
	Secrets map[string]string `json:"secrets,omitempty" doc:"Further inputs, each with the name of a secret that fleetd stores."`
	Expect  []task.Check      `json:"expect,omitempty" doc:"What code must find on the last screen."`
	Allow   []task.Risk       `json:"allow,omitempty" enum:"money,destruction,account,consent,send,credentials" doc:"Risk classes approved beforehand. Needs the approver role."`
	Timeout string            `json:"timeout,omitempty" doc:"The limit of time on the phone, such as 10m."`
}

// A part is what one argument puts into a spec.
type part struct {
	field string
	set   func(*task.Spec)
}

func (t Terms) parts() (parts []part, key string, err error) {
	on, key, err := t.read()
	if err != nil {
		return nil, "", err
	}
	timeout, err := durationOf("timeout", t.Timeout)
	if err != nil {
		return nil, "", err
	}
	for _, name := range slices.Sorted(maps.Keys(t.Secrets)) {
		if _, twice := t.Inputs[name]; twice {
			return nil, "", wire.Invalid("secrets: %.80q is among the inputs too; keep one", name)
		}
	}
	return []part{
		{"selector", func(s *task.Spec) { s.On = on }},
		{"app", func(s *task.Spec) {
			if t.App != "" {
				s.App = map[string]string{}
				for _, platform := range task.Platforms {
					s.App[platform] = t.App
				}
			}
		}},
		{"inputs", func(s *task.Spec) {
			for name, value := range t.Inputs {
				s.SetInput("", name, task.InputValue{Value: value})
			}
		}},
		{"secrets", func(s *task.Spec) {
			for name, secret := range t.Secrets {
				s.SetInput("", name, task.InputValue{Secret: secret})
			}
		}},
		{"expect", func(s *task.Spec) { s.Expect = t.Expect }},
		{"allow", func(s *task.Spec) { s.Allow = t.Allow }},
		{"timeout", func(s *task.Spec) { s.Timeout = timeout }},
	}, key, nil
}

func durationOf(field, text string) (duration task.Duration, err error) {
	if text != "" {
		err = duration.UnmarshalText([]byte(text))
	}
	if err != nil {
		return 0, invalid(field, err)
	}
	return duration, nil
}

// specOf leaves out the part of one field, or of none.
func specOf(parts []part, without string) (spec task.Spec) {
	for _, p := range parts {
		if p.field != without {
			p.set(&spec)
		}
	}
	return spec
}

type taskState struct {
	ID     string      `json:"task_id"`
	Status task.Status `json:"status"`
}

// submit starts the task that does work on these terms.
func (f front) submit(ctx context.Context, work part, terms Terms) (taskState, error) {
	parts, key, err := terms.parts()
	if err != nil {
		return taskState{}, err
	}
	parts = append([]part{work}, parts...)
	accepted, _, err := f.Service.Submit(ctx, specOf(parts, ""), key)
	refusal, refused := errors.AsType[*wire.Refusal](err)
	switch {
	case refused && refusal.Status == http.StatusConflict:
		err = culprits{refusal.Status: "idempotency_key"}.name(err)
	case refused && refusal.Status != http.StatusForbidden && refusal.Status < http.StatusInternalServerError:
		err = culprits{refusal.Status: f.culprit(ctx, parts, refusal)}.name(err)
	}
	return taskState{accepted.ID, accepted.Status}, err
}

// culprit finds the argument without which a refusal would not be made. The service judges a spec as a whole, and knows no arguments.
func (f front) culprit(ctx context.Context, parts []part, refusal *wire.Refusal) string {
	for _, p := range parts[1:] {
		if _, err := f.Service.Plan(ctx, specOf(parts, p.field)); err == nil || err.Error() != refusal.Error() {
			return p.field
		}
	}
	return parts[0].field
}
