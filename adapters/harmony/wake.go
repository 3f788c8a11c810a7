package harmony

import (
	"context"
	"errors"
	"fmt"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

const (
	wakeLooks     = 5
	unlockSwipes  = 2
	looksPerSwipe = 3
)

func (p *performance) wake(ctx context.Context) error {
	state, err := p.wakefulness(ctx)
	if err != nil {
		return err
	}
	suspected := p.lockSuspected.Swap(false) || state.dark == yes
	if state.dark != no {
		if state, err = p.light(ctx, state.dark); err != nil {
			return err
		}
	}
	if state.locked == no {
		return nil
	}
	return p.unlock(ctx, suspected)
}

func (p *performance) light(ctx context.Context, dark answer) (wakefulness, error) {
	// Unlike the power key, this never turns the screen off. Its effect is what counts.
	_, err := p.change(ctx, hdc.Cmd("power-shell wakeup"), 0)
	if errors.Is(err, adapters.ErrUnsupported) && dark == yes {
		err = p.input(ctx, keyEvent(keyCodes[adapters.KeyPower]), 0)
	}
	if err != nil && !errors.Is(err, adapters.ErrUnsupported) {
		return wakefulness{}, err
	}
	for range wakeLooks {
		if state, err := p.wakefulness(ctx); err != nil || state.dark != yes {
			return state, err
		}
		if err := hdc.Pause(ctx, settlePause); err != nil {
			return wakefulness{}, err
		}
	}
	return wakefulness{}, fmt.Errorf("%w: its screen stays dark: open its cover, charge it, or restart it", adapters.ErrOutOfService)
}

// unlock swipes a lock screen away. If one is suspected, it also swipes once
// at a screen that it cannot identify, but never at an app or the desktop.
func (p *performance) unlock(ctx context.Context, suspected bool) error {
	for look := 0; ; look++ {
		seen, err := p.capture(ctx)
		if isFatal(ctx, err) {
			return err
		}
		unidentified := seen.locked == unknown && (err != nil || seen.layout.mayBeLock())
		if seen.locked != yes && (look > 0 || !suspected || !unidentified) {
			return nil
		}
		if look == unlockSwipes*looksPerSwipe {
			return fmt.Errorf("%w: the lock screen stays up: unlock the phone and turn its lock screen password off", adapters.ErrOutOfService)
		}
		if look%looksPerSwipe == 0 {
			if err := p.swipeUp(ctx); err != nil {
				return err
			}
		}
		if err := hdc.Pause(ctx, settlePause); err != nil {
			return err
		}
	}
}

func (p *performance) swipeUp(ctx context.Context) (err error) {
	size := p.display.get()
	if area(size).Empty() {
		if size, err = p.measure(ctx); err != nil {
			return err
		}
	}
	if area(size).Empty() {
		return errors.New("the phone tells no screen size to swipe its lock screen by, as happens while it starts: try again shortly")
	}
	from, to := adapters.Point{X: size.Right / 2, Y: size.Bottom * 4 / 5}, adapters.Point{X: size.Right / 2, Y: size.Bottom / 5}
	return p.slide(ctx, from, to, scrollSpeed, false)
}
