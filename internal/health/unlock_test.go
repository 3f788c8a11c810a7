package health

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/devicepool"
)

// onePhone is a pool that stores holds.
type onePhone struct{ devicepool.Phone }

func (p *onePhone) Phones() []devicepool.Phone { return []devicepool.Phone{p.Phone} }

func (p *onePhone) Quarantine(_ context.Context, _, _ string, by devicepool.Actor) error {
	p.Holds = append(p.Holds, devicepool.Hold{By: by})
	return nil
}

func (p *onePhone) Enable(context.Context, string, devicepool.Actor) error {
	p.Holds = nil
	return nil
}

func TestPINGoesOnlyToTheHoldersHostAndOnceUntilItWorks(t *testing.T) {
	pool := &onePhone{devicepool.Phone{ID: "A", Host: "rack"}}
	warden := Warden{Pool: pool, Secret: func(_ context.Context, name string) (string, bool, error) {
		value, stored := map[string]string{"UNLOCK_PIN": "4711", "UNLOCK_PIN_LAB": "0815", "UNLOCK_PIN_ODD": "47 11", "SHOP": "hunter2"}[name]
		return value, stored, nil
	}}
	want := func(host, answer string) {
		t.Helper()
		if got := fmt.Sprint(warden.handPIN(t.Context(), host, "A")); !strings.HasPrefix(got, answer) {
			t.Errorf("%s got %q, want %q", host, got, answer)
		}
	}
	want("rack", "it has no lease")
	pool.Holder = "task-1"
	want("other", "fleetd does not have it")
	for label, answer := range map[string]string{"SHOP": "its label", "UNLOCK_PIN_GONE": "none is stored", "UNLOCK_PIN_ODD": "the secret UNLOCK_PIN_ODD is not"} {
		pool.Labels = map[string]string{PINLabel: label}
		want("rack", answer)
	}
	pool.Labels = nil
	want("rack", "4711")
	want("rack", "the last try")
	if warden.noteUnlocked(t.Context(), "other", "A") == nil || warden.noteUnlocked(t.Context(), "rack", "A") != nil {
		t.Error("only the phone's host may report its success")
	}
	pool.Labels = map[string]string{PINLabel: "UNLOCK_PIN_LAB"}
	want("rack", "0815")
}
