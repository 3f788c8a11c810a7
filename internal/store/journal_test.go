package store

import (
	"testing"

	"github.com/phonefleet/phonefleet/internal/task"
)

func TestASetUpsSignInHidesNoOtherOutsideEffect(t *testing.T) {
	signIn, pay := Entry{Summary: "Sign in", Risk: task.Credentials, SignsIn: true}, Entry{Summary: "Pay", Risk: task.Money}
	for _, c := range []struct {
		journal []Entry
		action  string
		only    bool
	}{
		{[]Entry{signIn, {Summary: "Tap Basket"}, signIn}, "Sign in (credentials)", true},
		{[]Entry{signIn, pay, signIn}, "Pay (money)", false},
		{[]Entry{pay, signIn}, "Pay (money)", false},
		{[]Entry{signIn, {Summary: "POST", Outside: true}, pay}, "POST", false},
	} {
		var effects task.Effects
		for _, entry := range c.journal {
			effects = entry.AddTo(effects)
		}
		if want := (task.Effects{ChangedPhone: true, OutsideEffects: true, OutsideAction: c.action, OnlySignedIn: c.only}); effects != want {
			t.Errorf("%v gives %+v, want %+v", c.journal, effects, want)
		}
	}
}
