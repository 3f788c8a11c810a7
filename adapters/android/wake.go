package android

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

const unlockLooks = 5

var (
	wakefulness = regexp.MustCompile(`\b(?:mWakefulness|getWakefulnessLocked\(\))=(Awake|Asleep|Dozing|Dreaming)`)
	lockedLine  = regexp.MustCompile(`\b(?:m(?:Showing|Dreaming)Lockscreen|isStatusBarKeyguard)=true|KeyguardServiceDelegate\s+showing=true`)
)

func (p *performance) wake(ctx context.Context) error {
	asleep, err := p.isAsleep(ctx)
	if err != nil {
		return err
	}
	if asleep {
		// Unlike the power key, this one never turns the screen off.
		if err := p.input(ctx, keyEvents(keyWakeUp)); err != nil {
			return err
		}
	} else if locked, err := p.isLocked(ctx); err != nil || !locked {
		return err
	}
	return p.unlock(ctx)
}

func (p *performance) unlock(ctx context.Context) error {
	// A phone that lacks the command is fine as long as it ends up unlocked.
	_, err := p.change(ctx, adb.Cmd("wm dismiss-keyguard"))
	if err != nil && !errors.Is(err, adapters.ErrUnsupported) && !errors.Is(err, adb.ErrRefused) {
		return err
	}
	if locked, err := p.staysLocked(ctx); err != nil || !locked {
		return err
	}
	return fmt.Errorf("%w: the lock screen stays up: set the phone's screen lock to None or Swipe", adapters.ErrOutOfService)
}

func (d *device) checkAwake(ctx context.Context) error {
	if asleep, err := d.isAsleep(ctx); err != nil {
		return err
	} else if asleep {
		return fmt.Errorf("%w: the screen is off: wake the phone", adapters.ErrAsleep)
	}
	locked, err := d.isLocked(ctx)
	if locked {
		return fmt.Errorf("%w: the lock screen is up: wake the phone", adapters.ErrAsleep)
	}
	return err
}

// isAsleep is false if the phone will not tell.
func (d *device) isAsleep(ctx context.Context) (bool, error) {
	report, err := d.ask(ctx, adb.Cmd("dumpsys power"))
	// Later blocks of the report repeat the key with earlier values.
	state := wakefulness.FindStringSubmatch(report)
	return state != nil && state[1] != "Awake", err
}

// isLocked is false if the phone will not tell.
func (d *device) isLocked(ctx context.Context) (bool, error) {
	report, err := d.ask(ctx, adb.Cmd("dumpsys window"))
	return lockedLine.MatchString(report), err
}

// staysLocked gives the lock screen a moment to go. A phone that will not tell counts as open.
func (d *device) staysLocked(ctx context.Context) (bool, error) {
	for range unlockLooks {
		if locked, err := d.isLocked(ctx); err != nil || !locked {
			return false, err
		}
		if err := pause(ctx, d.pace.settle); err != nil {
			return false, err
		}
	}
	return true, nil
}
