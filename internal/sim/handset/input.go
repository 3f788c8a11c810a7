package handset

import (
	"cmp"
	"context"
	"errors"
	"image"
	"slices"
	"time"
	"unicode/utf8"
)

const (
	longPressTime = 400 * time.Millisecond
	// A finger that moves less than touchSlopDp has not swiped.
	touchSlopDp = 8
)

// ErrNoField means that the screen shows no such text field.
var ErrNoField = errors.New("no such text field")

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
	KeyEnter         Key = "ENTER"
	KeyTab           Key = "TAB"
	KeyEscape        Key = "ESCAPE"
	KeyMenu          Key = "MENU"
	KeySelectAll     Key = "CTRL_LEFT+A"
)

// Touch puts a finger down at from and lifts it at to. Distance and duration
// decide whether that is a tap, a long press or a swipe.
func (h *Handset) Touch(ctx context.Context, from, to image.Point, duration time.Duration) error {
	return h.receive(ctx, func() (Input, func()) {
		screen := h.touchableLocked()
		var in Input
		var effect func()
		if moved := to.Sub(from); max(abs(moved.X), abs(moved.Y)) > h.spec.Px(touchSlopDp) {
			in, effect = h.aimSwipeLocked(screen, from, moved)
		} else {
			in, effect = aimTap(screen, from, duration)
		}
		in.X, in.Y = from.X, from.Y
		return in, h.unlessHungLocked(effect)
	})
}

// touchableLocked is the screen that inputs meet. A raw dump has nothing on it.
func (h *Handset) touchableLocked() Screen {
	if h.rawDump != nil {
		return Screen{}
	}
	return h.screenLocked()
}

// unlessHungLocked turns an input for a hung app into the system's complaint.
func (h *Handset) unlessHungLocked(effect func()) func() {
	p := h.processes[h.front.ID]
	if !p.hung || p.top().dialog != nil || h.asleep || h.lockScreen != nil {
		return effect
	}
	return func() { p.top().dialog = h.anrDialog(h.front) }
}

func aimTap(screen Screen, at image.Point, duration time.Duration) (Input, func()) {
	hit := screen.hit(at)
	in := Input{Kind: KindTap, Target: hit.Label, ID: hit.ID}
	if duration >= longPressTime {
		in.Kind = KindLongPress
	}
	switch {
	case hit.onSlide != nil:
		return in, func() { hit.onSlide(at.X) }
	// A widget with no long-press action takes the release as a click.
	case in.Kind == KindLongPress && hit.LongPressable:
		return in, hit.onLongPress
	}
	return in, hit.onTap
}

func (h *Handset) aimSwipeLocked(screen Screen, from, moved image.Point) (Input, func()) {
	in := Input{Kind: KindSwipe, Target: direction(moved)}
	switch hit := screen.hit(from); {
	case screen.Locked && in.Target == "up":
		return in, h.dismissLockLocked
	case screen.Dialog != nil || !from.In(screen.Content):
		return in, nil
	case abs(moved.X) <= abs(moved.Y):
		return in, func() { h.topLocked().scroll = max(0, min(screen.scroll-moved.Y, screen.maxScroll)) }
	case hit.onSlide != nil:
		in.ID = hit.ID
		return in, func() { hit.onSlide(from.X + moved.X) }
	}
	return in, nil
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
		h.sleepLocked(!h.asleep)
	case key == KeySleep, key == KeyWake:
		h.sleepLocked(key == KeySleep)
	case h.pressMediaLocked(key), h.asleep:
	case h.lockScreen != nil && key == KeyMenu:
		h.dismissLockLocked()
	case h.lockScreen != nil:
		h.editLocked(key)
	case key == KeyHome:
		h.launchLocked(h.home)
	case key == KeyBack, key == KeyEscape && h.topLocked().dialog != nil:
		h.unlessHungLocked(h.backLocked)()
	default:
		h.unlessHungLocked(func() { h.editLocked(key) })()
	}
}

func (h *Handset) editLocked(key Key) {
	screen, top := h.touchableLocked(), h.topLocked()
	switch field := screen.Field; {
	case key == KeyTab:
		screen.focusNext()
	case field == nil:
	case key != KeyEnter:
		top.field(field.ID).press(key)
	case field.Multiline:
		top.field(field.ID).insert("\n")
	case field.onSubmit != nil:
		field.onSubmit()
	default:
		screen.focusNext()
	}
}

func (s Screen) focusNext() {
	if fields := s.Fields(); len(fields) > 0 {
		focused := slices.IndexFunc(fields, func(f *Field) bool { return f.Focused })
		fields[(focused+1)%len(fields)].onTap()
	}
}

// Type enters text at the cursor of the focused field, in place of a selection.
// With no such field the text is lost.
func (h *Handset) Type(ctx context.Context, text string) error {
	return h.TypeUnheard(ctx, text, len(text))
}

// TypeUnheard types faster than the app listens: the field shows all of the
// text, but until the next edit the app has only its first heard runes.
func (h *Handset) TypeUnheard(ctx context.Context, text string, heard int) error {
	return h.receive(ctx, func() (Input, func()) {
		in := Input{Kind: KindText, Text: text}
		field := h.touchableLocked().Field
		if field == nil {
			return in, nil
		}
		in.Target, in.ID = field.Label, field.ID
		return in, h.unlessHungLocked(func() {
			editor := h.topLocked().field(field.ID)
			editor.insert(text)
			editor.unheard = max(0, utf8.RuneCountInString(text)-heard)
		})
	})
}

// SetText focuses a visible field and replaces its content in one step, as an
// accessibility service does. An empty id means the focused field. It is
// recorded as typing, and fails with ErrNoField.
func (h *Handset) SetText(ctx context.Context, id, text string) error {
	refusal := ErrNoField
	err := h.receive(ctx, func() (Input, func()) {
		for _, field := range h.touchableLocked().Fields() {
			if field.ID == id || id == "" && field.Focused {
				refusal = nil
				return Input{Kind: KindText, Target: field.Label, ID: field.ID, Text: text}, h.unlessHungLocked(func() {
					field.onTap()
					h.topLocked().field(field.ID).replace(text)
				})
			}
		}
		return Input{Kind: KindText, Text: text}, nil
	})
	return cmp.Or(err, refusal)
}

// Launch brings an app to the front, behind the lock screen if that shows, and
// reports whether it resumed where it was left. If page is not empty, that page
// is opened instead. It fails with ErrNotInstalled.
func (h *Handset) Launch(ctx context.Context, app *App, page string) (resumed bool, err error) {
	err = h.attempt(ctx, KindLaunch, app.ID, func() error {
		// The caller's app may have been replaced or removed since it was looked up.
		switch current := find(h.installedLocked(), app.ID); {
		case current == nil:
			return ErrNotInstalled
		case current.Pages[page] == nil:
			resumed = h.launchLocked(current)
		default:
			h.pushLocked(current, page, "")
		}
		return nil
	})
	return resumed, err
}
