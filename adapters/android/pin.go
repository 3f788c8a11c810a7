package android

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

// pinField leaves out a SIM's PIN and PUK, where wrong tries cost the card.
var pinField = regexp.MustCompile(`^com\.android\.(?:systemui|keyguard):id/(?:pinEntry|passwordEntry)$`)

// Unlock types a PIN once, if the lock screen shows the field for it. Only then does it call pin.
// If the PIN was not typed, the error matches adapters.ErrNotPerformed.
func (d *device) Unlock(ctx context.Context, pin func(context.Context) (string, error)) error {
	digits, err := d.readyForPIN(ctx, pin)
	if err != nil {
		return fmt.Errorf("%w: %w", adapters.ErrNotPerformed, err)
	}
	p := performance{device: d}
	if err := p.input(ctx, adb.Cmd("input text", digits)); err != nil {
		if !p.mayHaveChanged {
			return fmt.Errorf("%w: %w", adapters.ErrNotPerformed, err)
		}
		return err
	}
	// Some phones open at the last digit, and Enter would then go to the app behind.
	if locked, err := d.staysLocked(ctx); err != nil || !locked {
		return err
	}
	if err := p.input(ctx, keyEvents(keyEnter)); err != nil {
		return err
	}
	if locked, err := d.staysLocked(ctx); err != nil || !locked {
		return err
	}
	return fmt.Errorf("%w: the lock screen stays up after its PIN: unlock the phone by hand, and correct the secret", adapters.ErrOutOfService)
}

// readyForPIN returns the PIN once its field shows, and is empty.
func (d *device) readyForPIN(ctx context.Context, pin func(context.Context) (string, error)) (string, error) {
	windows, err := d.dump(ctx)
	if err != nil {
		return "", err
	}
	screen := screenOf(windows)
	if !slices.ContainsFunc(slices.Concat(screen.Elements, screen.Bare), func(e adapters.Element) bool { return pinField.MatchString(e.ID) }) {
		return "", errors.New("the lock screen shows no field for a PIN")
	}
	digits, err := pin(ctx)
	if err != nil {
		return "", err
	}
	const longestLeftover = 16
	p := performance{device: d}
	return digits, p.input(ctx, keyEvents(slices.Repeat([]string{keyDelete}, longestLeftover)...))
}
