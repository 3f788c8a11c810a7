package handset

import (
	"image"
	"slices"
	"strings"
	"unicode/utf8"
)

// The ids of the fields that no row declares.
const (
	searchFieldID = "search"
	dialogFieldID = "dialog_edit"
)

// Widget is something on the screen. Bounds are not clipped: a row can lie
// partly outside the list that shows it.
type Widget struct {
	// ID is the app's own name for the widget, without a package. Many have none.
	ID            string
	Label         string
	Bounds        image.Rectangle
	LongPressable bool

	onTap, onLongPress func()
	onSlide            func(x int)
}

// Tappable reports whether a tap does anything.
func (w Widget) Tappable() bool { return w.onTap != nil }

// Field is a text field. Its label is its hint, and a long press selects its text.
type Field struct {
	Widget
	// Text is in clear even for a password; a dump should hold Shown.
	Text                         string
	Focused, Password, Multiline bool
	onSubmit                     func()
}

// Shown is the text as the display has it: a password is one bullet a character.
func (f Field) Shown() string {
	if f.Password {
		return strings.Repeat("•", utf8.RuneCountInString(f.Text))
	}
	return f.Text
}

// Item is a row or a home screen icon, in place. Parts it lacks are empty.
// A Button, TextField or Dropdown is one widget that fills Bounds. The bar of a
// Slider and the wheel of a Spinner are at ControlBounds.
type Item struct {
	Widget
	Kind     RowKind
	Disabled bool
	// Field is set for a TextField.
	Field *Field
	// Value and Max are set for a Slider.
	Value, Max int

	Summary string
	Control Control
	Checked bool

	IconBounds, LabelBounds, SummaryBounds, ControlBounds image.Rectangle
}

// DialogBox is a dialog, in place.
type DialogBox struct {
	Kind                            DialogKind
	Bounds                          image.Rectangle
	Title, Message, Cancel, Confirm Widget
	dismiss                         func()
}

// Screen is the display at one instant. Parts that the page lacks are nil.
type Screen struct {
	Spec   Spec
	App    string
	Asleep bool
	// Locked is true while the lock screen, a Form with no Up, hides App.
	Locked bool
	Style  Style
	// Page is the key of the page in its app's Pages, the same in every language.
	Page string
	// Nested is true for any page but the app's first.
	Nested bool

	// Content is the display less the system bars, shared by Header and List.
	Content, Header, List image.Rectangle
	Title                 Widget
	Up, SearchBar, Clear  *Widget
	// Field is the field that has the focus: a dialog's, a Search page's or a row's.
	Field *Field
	// Items holds only what is at least partly visible.
	Items  []Item
	Dialog *DialogBox

	scroll, maxScroll int
}

// Bounds is the whole display.
func (s Screen) Bounds() image.Rectangle { return image.Rect(0, 0, s.Spec.Width, s.Spec.Height) }

// Scrollable reports whether the page is longer than the display.
func (s Screen) Scrollable() bool { return s.maxScroll > 0 }

// Animating reports whether a Spinner shows, so that the screen is never idle.
func (s Screen) Animating() bool {
	return slices.ContainsFunc(s.Items, func(item Item) bool { return item.Kind == Spinner })
}

// Fields lists the text fields within reach, from the top.
func (s Screen) Fields() []*Field {
	var fields []*Field
	if s.Field != nil && (s.Dialog != nil || s.Style == Search) {
		fields = append(fields, s.Field)
	}
	for _, item := range s.Items {
		if item.Field != nil && s.Dialog == nil {
			fields = append(fields, item.Field)
		}
	}
	return fields
}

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
	if s.Field != nil && (s.Dialog != nil || s.Style == Search) {
		candidates = append(candidates, &s.Field.Widget)
	}
	for _, w := range candidates {
		if w != nil && at.In(w.Bounds) {
			return *w
		}
	}
	return Widget{}
}
