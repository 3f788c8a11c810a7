package harmony

import (
	"context"
	"image"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const (
	keyboardBundle = "com.huawei.hmos.inputmethod"
	// The keyboard starts this far down the display, in percent.
	keyboardTop   = 63
	minKeyboardDp = 90
)

var keyRows = []string{"qwertyuiop", "asdfghjkl", "zxcvbnm"}

func focusName(screen handset.Screen) string {
	if screen.Field == nil {
		return ""
	}
	return screen.App + "/" + screen.Page + "/" + screen.Field.ID
}

// keyboard is the part of the display that the keyboard covers, if it is up.
// A phone would move a low field out of its way; here the keyboard gives way.
func (s *System) keyboard(screen handset.Screen) image.Rectangle {
	s.mu.Lock()
	defer s.mu.Unlock()
	if focusName(screen) == s.keyboardHiddenFor {
		return image.Rectangle{}
	}
	s.keyboardHiddenFor = ""
	if screen.Field == nil || screen.Locked || s.handset.RawDump() != nil {
		return image.Rectangle{}
	}
	top := max(s.spec.Height*keyboardTop/100, screen.Field.Bounds.Max.Y)
	if screen.Dialog != nil {
		top = max(top, screen.Dialog.Bounds.Max.Y)
	}
	if s.spec.Height-top < s.spec.Px(minKeyboardDp) {
		return image.Rectangle{}
	}
	return image.Rect(0, top, s.spec.Width, s.spec.Height)
}

func (s *System) hideKeyboard(screen handset.Screen) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keyboardHiddenFor = focusName(screen)
}

func (s *System) showKeyboard() { s.hideKeyboard(handset.Screen{}) }

func keyCaps(keyboard image.Rectangle) []handset.Widget {
	var caps []handset.Widget
	width, height := keyboard.Dx()/len(keyRows[0]), keyboard.Dy()/(len(keyRows)+1)
	for row, letters := range keyRows {
		for column, letter := range letters {
			corner := keyboard.Min.Add(image.Pt((keyboard.Dx()-width*len(letters))/2+column*width, row*height))
			caps = append(caps, handset.Widget{Label: string(letter), Bounds: image.Rect(0, 0, width, height).Add(corner)})
		}
	}
	return caps
}

func (s *System) touchKeyboard(ctx context.Context, keyboard image.Rectangle, from, to image.Point, duration time.Duration) error {
	for _, key := range keyCaps(keyboard) {
		if from == to && from.In(key.Bounds) {
			return s.handset.Type(ctx, key.Label)
		}
	}
	return s.touchNothing(ctx, from, to, duration)
}

func keyboardWindow(keyboard image.Rectangle) window {
	keys := group("RelativeContainer", keyboard)
	for _, key := range keyCaps(keyboard) {
		button := group("Stack", key.Bounds, text(key.Label, key.Bounds))
		button.clickable = true
		keys.children = append(keys.children, button)
	}
	return window{id: 3, bundle: keyboardBundle, shown: keyboard, root: group("root", keyboard, keys)}
}
