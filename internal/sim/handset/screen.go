package handset

import "image"

// Widget is something on the screen. Bounds are not clipped: a row can lie
// partly outside the list that shows it.
type Widget struct {
	Label         string
	Bounds        image.Rectangle
	LongPressable bool
	onTap         func()
}

// Tappable reports whether a tap does anything.
func (w Widget) Tappable() bool { return w.onTap != nil }

// Field is the focused text field. Its label is its hint.
type Field struct {
	Widget
	Text string
}

// Item is a row or a home screen icon, in place. Parts it lacks are empty.
type Item struct {
	Widget
	Summary string
	Control Control
	Checked bool

	IconBounds, LabelBounds, SummaryBounds, ControlBounds image.Rectangle
}

// DialogBox is a dialog, in place.
type DialogBox struct {
	Bounds                          image.Rectangle
	Title, Message, Cancel, Confirm Widget
	dismiss                         func()
}

// Screen is the display at one instant. Parts that the page lacks are nil.
type Screen struct {
	Spec   Spec
	App    string
	Asleep bool
	Style  Style
	// Nested is true for any page but the app's first.
	Nested bool

	// Content is the display less the system bars, shared by Header and List.
	Content, Header, List image.Rectangle
	Title                 Widget
	Up, SearchBar, Clear  *Widget
	Field                 *Field
	// Items holds only what is at least partly visible.
	Items  []Item
	Dialog *DialogBox

	scroll, maxScroll int
}

// Bounds is the whole display.
func (s Screen) Bounds() image.Rectangle { return image.Rect(0, 0, s.Spec.Width, s.Spec.Height) }

// Scrollable reports whether the page is longer than the display.
func (s Screen) Scrollable() bool { return s.maxScroll > 0 }

// Screen lays out what the phone shows now.
func (h *Handset) Screen() Screen {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.screenLocked()
}

// hit returns what is under a finger, or the zero Widget.
func (s Screen) hit(at image.Point) Widget {
	if !at.In(s.Content) {
		return Widget{}
	}
	candidates := []*Widget{s.Up, s.SearchBar, s.Clear}
	switch {
	case s.Dialog != nil && !at.In(s.Dialog.Bounds):
		return Widget{onTap: s.Dialog.dismiss}
	case s.Dialog != nil:
		candidates = []*Widget{&s.Dialog.Cancel, &s.Dialog.Confirm}
	case at.In(s.List):
		for i := range s.Items {
			candidates = append(candidates, &s.Items[i].Widget)
		}
	}
	if s.Field != nil {
		candidates = append(candidates, &s.Field.Widget)
	}
	for _, w := range candidates {
		if w != nil && at.In(w.Bounds) {
			return *w
		}
	}
	return Widget{}
}
