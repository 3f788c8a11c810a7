package health

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/clock"
)

const (
	// pinSecret is the secret that unlocks a phone with no PINLabel.
	pinSecret = "UNLOCK_PIN"
	// PINLabel can name only secrets that begin as pinSecret does, because a host gives labels too and must reach no other.
	PINLabel = "unlock"

	reportAttempts = 3
)

var (
	typablePIN = regexp.MustCompile(`^[0-9A-Za-z]{4,64}$`)
	unlocking  = devicepool.Actor{Kind: devicepool.ByUnlock, Name: "its lock screen"}
)

// PINSecretOf names the secret that unlocks a phone.
func PINSecretOf(phone devicepool.Phone) (string, error) {
	name, labelled := phone.Labels[PINLabel]
	if !labelled {
		return pinSecret, nil
	}
	if !strings.HasPrefix(name, pinSecret) {
		return "", fmt.Errorf("its label %s=%.80s names no PIN; name a secret that begins with %s", PINLabel, name, pinSecret)
	}
	return name, nil
}

// An unlocker is a Device that can pass a lock screen.
type unlocker interface {
	// Unlock calls pin only once the lock screen asks for one, and types it at most once.
	// After an error that matches ErrNotPerformed, it was not typed.
	Unlock(ctx context.Context, pin func(context.Context) (string, error)) error
}

// Wake wakes a leased phone, and passes its lock screen if the server has a PIN for it.
func (l Line) Wake(ctx context.Context, phone string, device adapters.Device) error {
	locked := device.Perform(ctx, adapters.Action{Kind: adapters.Wake})
	lock, can := device.(unlocker)
	if !can || !errors.Is(locked, adapters.ErrOutOfService) {
		return locked
	}
	var asked bool
	var refusal error
	err := lock.Unlock(ctx, func(ctx context.Context) (pin string, _ error) {
		asked = true
		pin, refusal = askServer[string](ctx, l, pinKind, phone)
		return pin, refusal
	})
	if !asked {
		return locked
	}
	if refusal != nil {
		return fmt.Errorf("%w: the lock screen asks for a PIN, and %w", adapters.ErrOutOfService, refusal)
	}
	if err == nil || errors.Is(err, adapters.ErrNotPerformed) {
		l.clearTry(ctx, phone)
	}
	return err
}

// clearTry tells the server that the PIN cost the phone no failed try.
func (l Line) clearTry(ctx context.Context, phone string) {
	var err error
	for range reportAttempts {
		if _, err = askServer[none](ctx, l, unlockedKind, phone); err == nil {
			return
		}
		if !clock.Pause(ctx, time.Second) {
			break
		}
	}
	slog.Warn("a phone stays quarantined, though its PIN did not fail", "phone", phone, "error", err)
}

// handPIN quarantines the phone first, and only its host's word of success ends that. So
// whatever crashes, a wrong PIN is typed once, and never until the phone locks up or wipes itself.
func (w *Warden) handPIN(ctx context.Context, host, id string) (string, error) {
	phone, err := w.phoneOn(host, id)
	if err != nil {
		return "", err
	}
	if phone.Holder == "" {
		return "", errors.New("it has no lease")
	}
	if _, tried := holdBy(phone, devicepool.ByUnlock); tried {
		return "", fmt.Errorf("the last try did not open it; unlock it by hand, correct its secret, and run `fleetctl device enable %s`", id)
	}
	name, err := PINSecretOf(phone)
	if err != nil {
		return "", err
	}
	pin, stored, err := w.Secret(ctx, name)
	switch {
	case err != nil:
		return "", err
	case !stored:
		return "", fmt.Errorf("none is stored; set its screen lock to None or Swipe, or run `fleetctl secret set %s`", name)
	case !typablePIN.MatchString(pin):
		return "", fmt.Errorf("the secret %s is not 4 to 64 digits or ASCII letters; set it again", name)
	}
	reason := fmt.Sprintf("the PIN in %s has not opened it, and is not tried twice; if this lasts, unlock it by hand and correct the secret", name)
	if err := w.Pool.Quarantine(ctx, id, reason, unlocking); err != nil {
		return "", err
	}
	return pin, nil
}

func (w *Warden) noteUnlocked(ctx context.Context, host, id string) error {
	if _, err := w.phoneOn(host, id); err != nil {
		return err
	}
	return w.Pool.Enable(ctx, id, unlocking)
}
