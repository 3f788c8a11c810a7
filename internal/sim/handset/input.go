package handset

import (
	"context"
	"image"
	"time"
)

const (
	longPressTime = 400 * time.Millisecond
	// A finger that moves less than touchSlopDp has not swiped.
	touchSlopDp = 8
)

// Key is the name of a key. Keys not listed here are recorded and do nothing.
type Key string

// The keys that have an effect.
const (
	KeyHome          Key = "HOME"
	KeyBack          Key = "BACK"
	KeyPower         Key = "POWER"
	KeySleep         Key = "SLEEP"
	KeyWake          Key = "WAKEUP"
	KeyDelete        Key = "DEL"
	KeyForwardDelete Key = "FORWARD_DEL"
	KeyLeft          Key = "DPAD_LEFT"
	KeyRight         Key = "DPAD_RIGHT"
	KeyLineStart     Key = "MOVE_HOME"
	KeyLineEnd       Key = "MOVE_END"
	KeySpace         Key = "SPACE"
	KeySelectAll     Key = "CTRL_LEFT+A"
)

// Touch puts a finger down at from and lifts it at to. Distance and duration
// decide whether that is a tap, a long press or a swipe.
func (h *Handset) Touch(ctx context.Context, from, to image.Point, duration time.Duration) error {
	return h.receive(ctx, func() (Input, func()) {
		screen := h.screenLocked()
		moved := to.Sub(from)
		if max(abs(moved.X), abs(moved.Y)) > h.spec.Px(touchSlopDp) {
			return h.aimSwipeLocked(screen, from, moved)
		}
		in := Input{Kind: KindTap}
		if duration >= longPressTime {
			in.Kind = KindLongPress
		}
		hit := screen.hit(from)
		in.Target = hit.Label
		// A widget with no long-press action takes the release as a click.
		if in.Kind == KindLongPress && hit.LongPressable {
			return in, nil
		}
		return in, hit.onTap
	})
}

func (h *Handset) aimSwipeLocked(screen Screen, from, moved image.Point) (Input, func()) {
	in := Input{Kind: KindSwipe, Target: direction(moved)}
	if screen.Asleep || screen.Dialog != nil || !from.In(screen.Content) || abs(moved.X) > abs(moved.Y) {
		return in, nil
	}
	return in, func() { h.topLocked().scroll = max(0, min(screen.scroll-moved.Y, screen.maxScroll)) }
}

func direction(moved image.Point) string {
	horizontal := abs(moved.X) > abs(moved.Y)
	switch {
	case horizontal && moved.X < 0:
		return "left"
	case horizontal:
		return "right"
	case moved.Y < 0:
		return "up"
	default:
		return "down"
	}
}

func abs(n int) int { return max(n, -n) }

// Press presses and releases a key.
func (h *Handset) Press(ctx context.Context, key Key) error {
	return h.receive(ctx, func() (Input, func()) {
		return Input{Kind: KindKey, Target: string(key)}, func() { h.pressLocked(key) }
	})
}

func (h *Handset) pressLocked(key Key) {
	switch {
	case key == KeyPower:
		h.asleep = !h.asleep
	case key == KeySleep, key == KeyWake:
		h.asleep = key == KeySleep
	case h.asleep:
	case key == KeyHome:
		h.launchLocked(h.home)
	case key == KeyBack:
		h.backLocked()
	case h.screenLocked().Field != nil:
		h.topLocked().field.press(key)
	}
}

// Type enters text in the focused field. With no such field the text is lost.
func (h *Handset) Type(ctx context.Context, text string) error {
	return h.receive(ctx, func() (Input, func()) {
		in := Input{Kind: KindText, Text: text}
		field := h.screenLocked().Field
		if field == nil {
			return in, nil
		}
		in.Target = field.Label
		return in, func() { h.topLocked().field.insert(text) }
	})
}

// Launch brings an app to the front, and reports whether it resumed where it
// was left. If page is not empty, that page is opened instead.
func (h *Handset) Launch(ctx context.Context, app *App, page string) (resumed bool, err error) {
	err = h.receive(ctx, func() (Input, func()) {
		return Input{Kind: KindLaunch, Target: app.ID}, func() {
			if page == "" {
				resumed = h.launchLocked(app)
				return
			}
			h.pushLocked(app, page)
		}
	})
	return resumed, err
}
