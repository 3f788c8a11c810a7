package handset

import (
	"image"
	"unicode/utf8"
)

// Sizes in density-independent units.
const (
	systemBarDp = 24
	toolbarDp   = 56
	bigTitleDp  = 120
	marginDp    = 24
	lineDp      = 24
	letterDp    = 10
	gridColumns = 4
)

func (h *Handset) screenLocked() Screen {
	top, px := h.topLocked(), h.spec.Px
	s := Screen{Spec: h.spec, App: h.front.ID, Asleep: h.asleep, Nested: top.page != h.front.Start}
	if h.asleep {
		return s
	}
	page := h.pageLocked()
	s.Style = page.Style
	s.Content = image.Rect(0, px(systemBarDp), h.spec.Width, h.spec.Height-px(systemBarDp))
	if page.Style == Grid {
		s.placeGrid(page.Rows)
	} else {
		s.placeList(page, top.scroll)
		s.placeHeader(page, &top.field, h.backLocked)
	}
	if top.dialog != nil {
		s.placeDialog(top)
	}
	return s
}

// revealLocked scrolls the page in front just enough to show a row whole.
func (h *Handset) revealLocked(row int) {
	s := h.screenLocked()
	bottom := s.List.Min.Y
	for _, r := range h.pageLocked().Rows[:row+1] {
		bottom += s.rowHeight(r)
	}
	h.topLocked().scroll = max(0, bottom-s.List.Max.Y)
}

func box(x, y, width, height int) image.Rectangle { return image.Rect(x, y, x+width, y+height) }

// line is the box of one line of text that may run as far as right.
func (s *Screen) line(text string, x, y, right int) image.Rectangle {
	width := s.Spec.Px(letterDp) * utf8.RuneCountInString(text)
	return box(x, y, min(width, right-x), s.Spec.Px(lineDp))
}

func (s *Screen) rowHeight(r Row) int {
	if r.Summary == "" {
		return s.Spec.Px(60)
	}
	return s.Spec.Px(84)
}

// placeList spends the scroll distance on collapsing the title first, and moves
// the rows under the toolbar with the rest.
func (s *Screen) placeList(page Page, scroll int) {
	toolbar, title := s.Spec.Px(toolbarDp), s.Spec.Px(bigTitleDp)
	if page.Style == Search {
		title = 0
	}
	length := toolbar + title
	for _, row := range page.Rows {
		length += s.rowHeight(row)
	}
	s.maxScroll = max(0, length-s.Content.Dy())
	s.scroll = min(scroll, s.maxScroll)
	s.Header = box(0, s.Content.Min.Y, s.Spec.Width, toolbar+max(0, title-s.scroll))
	s.List = image.Rect(0, s.Header.Max.Y, s.Spec.Width, s.Content.Max.Y)

	y := s.Content.Min.Y + toolbar + title - s.scroll
	for _, row := range page.Rows {
		bounds := box(0, y, s.Spec.Width, s.rowHeight(row))
		if bounds.Overlaps(s.List) {
			s.Items = append(s.Items, s.placeRow(row, bounds))
		}
		y = bounds.Max.Y
	}
}

func (s *Screen) placeRow(row Row, bounds image.Rectangle) Item {
	px := s.Spec.Px
	item := Item{
		Widget:  Widget{Label: row.Title, Bounds: bounds, onTap: row.OnTap},
		Summary: row.Summary, Control: row.Control, Checked: row.Checked,
	}
	left, right, middle := px(marginDp), bounds.Max.X-px(marginDp), bounds.Min.Y+bounds.Dy()/2
	if s.Style != List {
		item.IconBounds = box(left, middle-px(12), px(24), px(24))
		left += px(48)
	}
	if row.Control != NoControl {
		item.ControlBounds = box(right-px(52), middle-px(24), px(52), px(48))
		right -= px(68)
	}
	item.LabelBounds = s.line(row.Title, left, bounds.Min.Y+px(18), right)
	item.SummaryBounds = s.line(row.Summary, left, item.LabelBounds.Max.Y, right)
	return item
}

func (s *Screen) placeHeader(page Page, field *textField, back func()) {
	px := s.Spec.Px
	button, margin, width := px(toolbarDp), px(marginDp), s.Spec.Width
	if page.Style != Index {
		s.Up = &Widget{Label: "Navigate up", Bounds: box(0, s.Header.Min.Y, button, button), onTap: back}
	}
	switch page.Style {
	case Index:
		bar := image.Rect(margin, s.Header.Max.Y-button, width-margin, s.Header.Max.Y-px(4))
		s.SearchBar = &Widget{Label: page.Hint, Bounds: bar, onTap: page.OnSearch}
		s.Title = Widget{Label: page.Title, Bounds: s.line(page.Title, margin, bar.Min.Y-px(56), width).Intersect(s.Header)}
	case Search:
		s.Field = newField(page.Hint, image.Rect(button, s.Header.Min.Y, width-button, s.Header.Max.Y), field)
		if len(field.text) > 0 {
			bounds := box(width-button, s.Header.Min.Y, button, button)
			s.Clear = &Widget{Label: "Clear text", Bounds: bounds, onTap: func() { *field = textField{} }}
		}
	default:
		s.Title = Widget{Label: page.Title, Bounds: s.line(page.Title, button, s.Header.Max.Y-px(40), width)}
	}
}

func newField(label string, bounds image.Rectangle, field *textField) *Field {
	toEnd := func() { field.press(KeyLineEnd) }
	return &Field{Widget: Widget{Label: label, Bounds: bounds, LongPressable: true, onTap: toEnd}, Text: string(field.text)}
}

func (s *Screen) placeGrid(rows []Row) {
	px := s.Spec.Px
	s.List = s.Content
	width, height := s.Spec.Width/gridColumns, px(112)
	for i, row := range rows {
		cell := box(i%gridColumns*width, s.Content.Min.Y+px(200)+i/gridColumns*height, width, height)
		s.Items = append(s.Items, Item{
			Widget:      Widget{Label: row.Title, Bounds: cell, LongPressable: true, onTap: row.OnTap},
			IconBounds:  box(cell.Min.X+px(marginDp), cell.Min.Y+px(12), px(56), px(56)),
			LabelBounds: s.line(row.Title, cell.Min.X+px(marginDp), cell.Min.Y+px(76), cell.Max.X),
		})
	}
}

func (s *Screen) placeDialog(top *visit) {
	px, dialog := s.Spec.Px, top.dialog
	bounds := box(px(28), s.Spec.Height/2-px(110), s.Spec.Width-2*px(28), px(220))
	inner := bounds.Inset(px(marginDp))
	body := box(inner.Min.X, inner.Min.Y+px(44), inner.Dx(), px(64))
	confirmBounds := box(inner.Max.X-px(140), inner.Max.Y-px(48), px(140), px(48))
	cancelBounds := box(confirmBounds.Min.X-px(96), confirmBounds.Min.Y, px(88), px(48))
	dismiss := func() { top.dialog = nil }
	confirm := func() {
		dismiss()
		dialog.OnConfirm(string(top.field.text))
	}
	s.Dialog = &DialogBox{
		Bounds:  bounds,
		Title:   Widget{Label: dialog.Title, Bounds: box(inner.Min.X, inner.Min.Y, inner.Dx(), px(32))},
		Cancel:  Widget{Label: "Cancel", Bounds: cancelBounds, onTap: dismiss},
		Confirm: Widget{Label: dialog.Confirm, Bounds: confirmBounds, onTap: confirm},
		dismiss: dismiss,
	}
	s.Field = nil
	if dialog.Editable {
		s.Field = newField(dialog.Title, body, &top.field)
	} else {
		s.Dialog.Message = Widget{Label: dialog.Message, Bounds: body}
	}
}
