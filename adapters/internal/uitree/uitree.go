// Package uitree turns a platform's tree of nodes into an adapters.Screen. An
// adapter says what each node is; what follows from that is decided here, the
// same way for every platform.
package uitree

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
)

// A Node is one view in a capture.
type Node struct {
	// Element holds the node's own facts. Path and Label are ignored. Role is
	// set where the node's class settles it, and otherwise follows from its flags.
	adapters.Element
	Children []*Node

	Hidden  bool
	Spinner bool
	// Ambient marks a subtree that is no part of the page, such as the status bar.
	Ambient bool
	// Dialog marks the root of a dialog, which covers everything outside it.
	Dialog adapters.Dialog
}

// Normalise builds the screen that the windows show, with app in front.
// It takes time linear in the number of nodes.
func Normalise(app string, windows []*Node) adapters.Screen {
	screen := adapters.Screen{Revision: rand.Text(), Package: app}
	var w walker
	for _, window := range windows {
		screen.Bounds = union(screen.Bounds, window.Bounds)
		w.survey(window)
	}
	w.items = make([]item, 0, w.nodes)
	if w.dialog != nil {
		screen.Dialog = w.dialog.Dialog
	}
	for i, window := range windows {
		w.path = strconv.AppendInt(w.path[:0], int64(i), 10)
		w.visit(window, place{window: window.Bounds, covered: w.dialog != nil, owner: noOwner})
	}
	screen.Loading, screen.Bare = w.loading, w.bare
	screen.Elements = make([]adapters.Element, len(w.items))
	for i, item := range w.items {
		screen.Elements[i] = item.Element
	}
	screen.Fingerprint = fingerprint(screen, w.items)
	return screen
}

// An item is an element on its way into a Screen.
type item struct {
	adapters.Element
	node    *Node
	ambient bool
	// inside holds the texts below the element that no nearer control has claimed.
	inside []string
}

const noOwner = -1

// A place is what a node inherits from its ancestors.
type place struct {
	window           adapters.Rect
	covered, ambient bool
	owner            int    // the item of the nearest control
	password         string // the text of the nearest password field
}

type walker struct {
	dialog  *Node
	nodes   int
	path    []byte
	items   []item
	bare    []adapters.Element
	texts   int   // how many items are static text
	rowless []int // the switches and sliders whose row is yet to be found
	loading bool
}

// survey counts the nodes, and keeps the last dialog, which is drawn on top.
func (w *walker) survey(node *Node) {
	w.nodes++
	if node.Dialog != "" && !node.Hidden && !isEmpty(node.Bounds) {
		w.dialog = node
	}
	for _, child := range node.Children {
		w.survey(child)
	}
}

func (w *walker) visit(node *Node, at place) {
	at.covered = at.covered && node != w.dialog
	at.ambient = at.ambient || node.Ambient
	if node.Password {
		at.password = node.Text
	}
	firstItem, textsBefore, firstRowless := len(w.items), w.texts, len(w.rowless)

	isControl := w.add(node, at)
	if isControl {
		at.owner = firstItem
	}
	parentPath := len(w.path)
	for i, child := range node.Children {
		w.path = strconv.AppendInt(append(w.path[:parentPath], '.'), int64(i), 10)
		w.visit(child, at)
	}
	w.path = w.path[:parentPath]

	if isControl {
		w.labelControl(firstItem)
	}
	if w.texts > textsBefore {
		for _, i := range w.rowless[firstRowless:] {
			labelFromRow(w.items[firstItem:], i-firstItem, node)
		}
		w.rowless = w.rowless[:firstRowless]
	}
}

// add makes an item of the node, if a person would see one.
func (w *walker) add(node *Node, at place) (isControl bool) {
	bounds := clip(node.Bounds, at.window)
	if node.Hidden || isEmpty(bounds) || (at.covered && !at.ambient) {
		return false
	}
	w.loading = w.loading || (node.Spinner && !at.ambient)
	element := node.Element
	element.Bounds, element.Role = bounds, roleOf(node)
	// A password is sometimes repeated as a description, or by a view inside its field.
	if element.Text == at.password {
		element.Text = ""
	}
	if element.Description == at.password {
		element.Description = ""
	}
	// An empty field shows its hint as its text.
	if element.Role == adapters.RoleField && element.Text == element.Hint {
		element.Text = ""
	}
	element.Label = cmp.Or(strings.TrimSpace(element.Text), strings.TrimSpace(element.Description), strings.TrimSpace(element.Hint))
	if element.Role == adapters.RoleText {
		if element.Label == "" {
			w.addBare(node, bounds)
			return false
		}
		w.texts++
		if at.owner != noOwner {
			w.items[at.owner].inside = append(w.items[at.owner].inside, element.Label)
		}
	}
	element.Path = string(w.path)
	w.items = append(w.items, item{Element: element, node: node, ambient: at.ambient})
	return element.Role != adapters.RoleText
}

func (w *walker) addBare(node *Node, bounds adapters.Rect) {
	if node.ID != "" || len(node.Children) == 0 || strings.HasSuffix(node.Class, "View") {
		w.bare = append(w.bare, adapters.Element{Path: string(w.path), ID: node.ID, Class: node.Class, Package: node.Package, Bounds: bounds})
	}
}

func (w *walker) labelControl(i int) {
	control := &w.items[i]
	// A list is not named after whichever rows happen to show.
	if control.Label == "" && control.Role != adapters.RoleList {
		control.Label = joinLabels(control.inside)
	}
	if isSetting(control.Role) && namesNothing.MatchString(control.Label) {
		w.rowless = append(w.rowless, i)
	}
}

func roleOf(node *Node) adapters.Role {
	switch {
	case node.Role != "":
		return node.Role
	case node.Checkable:
		return adapters.RoleSwitch
	case node.Password:
		return adapters.RoleField
	case node.Scrollable:
		return adapters.RoleList
	case node.Clickable || node.LongClickable:
		return adapters.RoleButton
	}
	return adapters.RoleText
}

func joinLabels(labels []string) string {
	return strings.Join(slices.Compact(labels), " | ")
}
