package handset

import (
	"cmp"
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
	s := Screen{Spec: h.specLocked(), App: h.front.ID, Asleep: h.asleep, Locked: h.lockScreen != nil, Page: top.page}
	s.Nested = !s.Locked && top.page != h.front.Start
	if h.asleep {
		return s
	}
	page := h.pageLocked()
	s.Style = page.Style
	s.Content = image.Rect(0, px(systemBarDp), h.spec.Width, h.spec.Height-px(systemBarDp))
	if page.Style == Grid {
		s.placeGrid(page.Rows)
	} else {
		s.placeList(page, top)
		s.placeHeader(page, top, h.backLocked)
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
	switch {
	case r.Multiline:
		return s.Spec.Px(200)
	case r.Summary != "", r.Kind == Slider:
		return s.Spec.Px(84)
	}
	return s.Spec.Px(60)
}

// placeList spends the scroll distance on collapsing the title first, and moves
// the rows under the toolbar with the rest.
func (s *Screen) placeList(page Page, top *visit) {
	toolbar, title := s.Spec.Px(toolbarDp), s.Spec.Px(bigTitleDp)
	if page.Style == Search || page.Style == Form {
		title = 0
	}
	length := toolbar + title
	for _, row := range page.Rows {
		length += s.rowHeight(row)
	}
	s.maxScroll = max(0, length-s.Content.Dy())
	s.scroll = min(top.scroll, s.maxScroll)
	s.Header = box(0, s.Content.Min.Y, s.Spec.Width, toolbar+max(0, title-s.scroll))
	s.List = image.Rect(0, s.Header.Max.Y, s.Spec.Width, s.Content.Max.Y)

	y := s.Content.Min.Y + toolbar + title - s.scroll
	for _, row := range page.Rows {
		bounds := box(0, y, s.Spec.Width, s.rowHeight(row))
		// A field is placed even when out of sight, since it may have the focus.
		if visible := bounds.Overlaps(s.List); visible || row.Kind == TextField {
			if item := s.placeRow(row, bounds, top); visible {
				s.Items = append(s.Items, item)
			}
		}
		y = bounds.Max.Y
	}
}

func (s *Screen) placeRow(row Row, bounds image.Rectangle, top *visit) Item {
	px := s.Spec.Px
	item := Item{
		Widget: Widget{ID: row.ID, Label: row.Title, Bounds: bounds, onTap: row.OnTap},
		Kind:   row.Kind, Disabled: row.Disabled, Summary: row.Summary, Control: row.Control, Checked: row.Checked,
	}
	if row.Disabled {
		item.onTap = nil
	}
	left, right, middle := px(marginDp), bounds.Max.X-px(marginDp), bounds.Min.Y+bounds.Dy()/2
	if s.Style == Index || s.Style == Search {
		item.IconBounds = box(left, middle-px(12), px(24), px(24))
		left += px(48)
	}
	switch {
	case row.Kind == Button, row.Kind == Dropdown, row.Kind == TextField:
		item.Bounds = image.Rect(left, bounds.Min.Y+px(6), right, bounds.Max.Y-px(6))
		left += px(12)
	case row.Kind == Slider:
		item.placeBar(row, image.Rect(left, middle-px(2), right, bounds.Max.Y))
	case row.Control != NoControl, row.Kind == Spinner:
		item.ControlBounds = box(right-px(52), middle-px(24), px(52), px(48))
		right -= px(68)
	}
	if row.Kind == TextField {
		item.Field = s.placeField(row, item.Bounds, top)
		item.Widget = item.Field.Widget
	}
	item.LabelBounds = s.line(row.Title, left, bounds.Min.Y+px(18), right)
	item.SummaryBounds = s.line(row.Summary, left, item.LabelBounds.Max.Y, right)
	return item
}

func (item *Item) placeBar(row Row, bar image.Rectangle) {
	item.ControlBounds, item.Value, item.Max = bar, row.Value, row.Max
	item.onSlide = func(x int) {
		along := max(0, min(x-bar.Min.X, bar.Dx()))
		row.OnSlide((along*row.Max + bar.Dx()/2) / bar.Dx())
	}
}

func (s *Screen) placeField(row Row, bounds image.Rectangle, top *visit) *Field {
	if top.fields[row.ID] == nil {
		top.field(row.ID).insert(row.Text)
	}
	field := newField(row.ID, row.Title, bounds, top)
	field.Focused, field.Password, field.Multiline, field.onSubmit = top.focus == row.ID, row.Password, row.Multiline, row.OnSubmit
	if field.Focused {
		s.Field = field
	}
	return field
}

func (s *Screen) placeHeader(page Page, top *visit, back func()) {
	px := s.Spec.Px
	button, margin, width := px(toolbarDp), px(marginDp), s.Spec.Width
	if page.Style != Index && !s.Locked {
		s.Up = &Widget{Label: s.Spec.Say("Navigate up", "向上导航"), Bounds: box(0, s.Header.Min.Y, button, button), onTap: back}
	}
	switch page.Style {
	case Index:
		bar := image.Rect(margin, s.Header.Max.Y-button, width-margin, s.Header.Max.Y-px(4))
		s.SearchBar = &Widget{Label: page.Hint, Bounds: bar, onTap: page.OnSearch}
		s.Title = Widget{Label: page.Title, Bounds: s.line(page.Title, margin, bar.Min.Y-px(56), width).Intersect(s.Header)}
	case Search:
		s.Field = newField(searchFieldID, page.Hint, image.Rect(button, s.Header.Min.Y, width-button, s.Header.Max.Y), top)
		if s.Field.Text != "" {
			bounds := box(width-button, s.Header.Min.Y, button, button)
			s.Clear = &Widget{Label: s.Spec.Say("Clear text", "清除文字"), Bounds: bounds, onTap: func() { top.field(searchFieldID).replace("") }}
		}
	default:
		s.Title = Widget{Label: page.Title, Bounds: s.line(page.Title, button, s.Header.Max.Y-px(40), width)}
	}
}

func newField(id, label string, bounds image.Rectangle, top *visit) *Field {
	editor := top.field(id)
	focusAnd := func(key Key) func() {
		return func() {
			top.focus = id
			editor.press(key)
		}
	}
	return &Field{
		Widget: Widget{ID: id, Label: label, Bounds: bounds, LongPressable: true, onTap: focusAnd(KeyLineEnd), onLongPress: focusAnd(KeySelectAll)},
		Text:   string(editor.text), Focused: true,
	}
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
	confirm := func() {
		text := string(top.field(dialogFieldID).text)
		top.closeDialog()
		if dialog.OnConfirm != nil {
			dialog.OnConfirm(text)
		}
	}
	cancel := func() {
		top.closeDialog()
		if dialog.OnCancel != nil {
			dialog.OnCancel()
		}
	}
	s.Dialog = &DialogBox{
		Kind:    dialog.Kind,
		Bounds:  bounds,
		Title:   Widget{Label: dialog.Title, Bounds: box(inner.Min.X, inner.Min.Y, inner.Dx(), px(32))},
		Cancel:  Widget{Label: cmp.Or(dialog.Cancel, s.Spec.Say("Cancel", "取消")), Bounds: cancelBounds, onTap: cancel},
		Confirm: Widget{Label: dialog.Confirm, Bounds: confirmBounds, onTap: confirm},
	}
	if dialog.Kind == AppDialog {
		s.Dialog.dismiss = top.closeDialog
	}
	s.Field = nil
	if dialog.Editable {
		s.Field = newField(dialogFieldID, dialog.Title, body, top)
	} else {
		s.Dialog.Message = Widget{Label: dialog.Message, Bounds: body}
	}
}
