package harmony

import (
	"image"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const systemBundle = "com.ohos.sceneboard"

// windows lists the window in front, the status bar and perhaps the keyboard.
func (s *System) windows(screen handset.Screen) []window {
	front := window{id: 8, bundle: systemBundle, shown: screen.Bounds(), root: group("WindowScene", screen.Bounds(), page(screen))}
	front.root.focused, front.shown.Min.Y = true, screen.Content.Min.Y
	if screen.Locked {
		front.root.children[0].id = "ScreenLockRootComponent"
	} else if screen.Style != handset.Grid {
		front.id, front.bundle, front.page = s.handset.PID(screen.App), screen.App, "pages/"+screen.Page
		front.root.kind, front.ability = "root", s.entryOf(screen.App).ability
	}
	if screen.Dialog != nil {
		front.root.children = append(front.root.children, s.dialog(screen))
	}
	keyboard := s.keyboard(screen)
	if keyboard.Empty() {
		return []window{front, statusBar(screen)}
	}
	front.shown.Max.Y = keyboard.Min.Y
	return []window{front, statusBar(screen), keyboardWindow(keyboard)}
}

// statusBar shows seconds too, so that equal screens differ within a short test.
func statusBar(screen handset.Screen) window {
	px, bar := screen.Spec.Px, image.Rect(0, 0, screen.Spec.Width, screen.Content.Min.Y)
	left, right := image.Rect(px(24), 0, px(96), bar.Max.Y), image.Rect(bar.Max.X-px(56), 0, bar.Max.X-px(24), bar.Max.Y)
	clock := group("TextClock", left, text(time.Now().UTC().Format(time.TimeOnly), left))
	clock.id = "TimeView_Text_timeText"
	root := group("WindowScene", bar, group("Stack", bar, clock, text(strconv.Itoa(screen.Spec.Battery), right)))
	root.id = "session28"
	return window{id: 28, bundle: systemBundle, shown: bar, root: root}
}

func page(screen handset.Screen) *node {
	list := group("List", screen.List)
	list.clips, list.scrollable = true, screen.Scrollable()
	if screen.Style == handset.Grid {
		list.kind = "Grid"
	}
	for _, item := range screen.Items {
		list.children = append(list.children, group(list.kind+"Item", item.Bounds, row(item)))
	}
	if screen.Style == handset.Grid {
		return group("Stack", screen.Content, list)
	}
	return group("NavDestination", screen.Content, titleBar(screen), group("NavDestinationContent", screen.List, list))
}

func titleBar(screen handset.Screen) *node {
	var search *node
	if bar := screen.SearchBar; bar != nil {
		search = widget("Row", *bar, text(bar.Label, bar.Bounds))
	}
	if screen.Style == handset.Search && screen.Field != nil && screen.Dialog == nil {
		search = group("Search", screen.Field.Bounds, field("SearchField", screen.Field))
	}
	return group("TitleBar", screen.Header,
		iconButton("BackButton", screen.Up), text(screen.Title.Label, screen.Title.Bounds), search, iconButton("Button", screen.Clear))
}

// widget is a bare container: its words, if it has any, are in its children.
func widget(kind string, w handset.Widget, children ...*node) *node {
	n := group(kind, w.Bounds, children...)
	n.id, n.clickable, n.longClickable = w.ID, w.Tappable(), w.LongPressable
	return n
}

// iconButton has no words at all, like most on a real phone.
func iconButton(kind string, w *handset.Widget) *node {
	if w == nil {
		return nil
	}
	return widget(kind, *w, group("SymbolGlyph", w.Bounds.Inset(w.Bounds.Dx()/4)))
}

// field has no flag for a password: only the mask tells.
func field(kind string, f *handset.Field) *node {
	n := widget(kind, f.Widget)
	n.text, n.hint, n.focused = f.Text, f.Label, f.Focused
	if f.Password {
		n.text = strings.ReplaceAll(f.Shown(), "•", "*")
	}
	if f.Multiline {
		n.kind = "TextArea"
	}
	return n
}

func row(item handset.Item) *node {
	var n *node
	switch item.Kind {
	case handset.TextField:
		n = field("TextInput", item.Field)
	case handset.Button:
		n = widget("Button", item.Widget)
		n.text, n.clickable = item.Label, true
	case handset.Dropdown:
		n = widget("Select", item.Widget, text(item.Label, item.LabelBounds))
	default:
		var icon *node
		if !item.IconBounds.Empty() {
			icon = group("Image", item.IconBounds)
		}
		words := group("Column", item.LabelBounds.Union(item.SummaryBounds), text(item.Label, item.LabelBounds), text(item.Summary, item.SummaryBounds))
		n = widget("Row", item.Widget, icon, words, control(item))
	}
	n.disabled = item.Disabled
	return n
}

// control has no label of its own: that is in a sibling.
func control(item handset.Item) *node {
	n := &node{bounds: item.ControlBounds, disabled: item.Disabled}
	switch {
	case item.Kind == handset.Slider:
		n.kind, n.text, n.scrollable = "Slider", strconv.Itoa(item.Value)+".000000", true
	case item.Kind == handset.Spinner:
		n.kind = "LoadingProgress"
	case item.Control == handset.NoControl:
		return nil
	default:
		n.kind, n.clickable, n.checkable, n.checked = "Toggle", true, true, item.Checked
		if item.Control == handset.Radio {
			n.kind = "Radio"
		}
	}
	return n
}

// dialog lies in the app's own window, above nodes that still claim to be visible.
func (s *System) dialog(screen handset.Screen) *node {
	d := screen.Dialog
	body := text(d.Message.Label, d.Message.Bounds)
	if screen.Field != nil {
		body = field("TextInput", screen.Field)
	}
	button := func(w handset.Widget) *node { return widget("Button", w, text(w.Label, w.Bounds)) }
	buttons := group("Row", d.Cancel.Bounds.Union(d.Confirm.Bounds), button(d.Cancel), button(d.Confirm))
	dialog := group("Dialog", screen.Bounds(), group("Column", d.Bounds, text(d.Title.Label, d.Title.Bounds), body, buttons))
	dialog.clickable = true
	if d.Kind == handset.AppDialog {
		return dialog
	}
	if d.Kind == handset.PermissionDialog && s.Strikes(faultEmptyPrompt) {
		dialog = nil
	}
	return group("ModalPage", screen.Bounds(), group("UIExtensionComponent", screen.Bounds(), dialog))
}
