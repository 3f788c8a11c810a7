package harmony

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"slices"
	"strconv"
)

// node is one ArkUI component. Its bounds are not clipped.
type node struct {
	kind, id, text, hint string
	bounds               image.Rectangle
	// clips is true if children show only within bounds.
	clips bool

	clickable, longClickable, scrollable, checkable, checked, focused, disabled bool

	children []*node
}

// group leaves out the children that are nil.
func group(kind string, bounds image.Rectangle, children ...*node) *node {
	return &node{kind: kind, bounds: bounds, children: slices.DeleteFunc(children, func(n *node) bool { return n == nil })}
}

func text(words string, bounds image.Rectangle) *node {
	if words == "" {
		return nil
	}
	return &node{kind: "Text", text: words, bounds: bounds}
}

// window is a tree of nodes, of which only what lies within shown is visible.
type window struct {
	id                    int
	bundle, ability, page string
	shown                 image.Rectangle
	root                  *node
}

// element is a node as uitest writes it, where every value is a string.
type element struct {
	Attributes map[string]string `json:"attributes"`
	Children   []element         `json:"children"`
}

func formatBounds(r image.Rectangle) string {
	return fmt.Sprintf("[%d,%d][%d,%d]", r.Min.X, r.Min.Y, r.Max.X, r.Max.Y)
}

// encodeLayout writes the windows below a wrapper, or if raw as an array in
// which nothing is clipped or left out.
func encodeLayout(display image.Rectangle, windows []window, raw bool) []byte {
	trees := []element{}
	for _, w := range windows {
		tree := (&treeWriter{window: w.id, raw: raw}).element(w.root, w.shown, "ROOT"+strconv.Itoa(w.id))
		tree.Attributes["bundleName"], tree.Attributes["abilityName"], tree.Attributes["pagePath"] = w.bundle, w.ability, w.page
		trees = append(trees, tree)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// Strings written to memory cannot fail.
	if raw {
		_ = encoder.Encode(trees)
	} else {
		_ = encoder.Encode(wrapper(display, trees))
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

func wrapper(display image.Rectangle, windows []element) element {
	attributes := map[string]string{"bounds": formatBounds(display)}
	for _, name := range []string{
		"accessibilityId", "checkable", "checked", "clickable", "description", "enabled", "focused", "hostWindowId",
		"id", "key", "longClickable", "origBounds", "scrollable", "selected", "text", "type",
	} {
		attributes[name] = ""
	}
	return element{Attributes: attributes, Children: windows}
}

type treeWriter struct {
	window, nodes int
	raw           bool
}

func (t *treeWriter) element(n *node, clip image.Rectangle, hierarchy string) element {
	shown, flag := n.bounds.Intersect(clip), strconv.FormatBool
	bounds := shown
	if t.raw {
		bounds = n.bounds
	}
	// Numbers start again in each window, so they repeat within a dump.
	e := element{Children: []element{}, Attributes: map[string]string{
		"type": n.kind, "id": n.id, "key": n.id, "text": n.text, "hint": n.hint, "description": "",
		"accessibilityId": strconv.Itoa(t.nodes), "hashcode": fmt.Sprintf("%d:%d", t.window, t.nodes),
		"hostWindowId": strconv.Itoa(t.window), "hierarchy": hierarchy,
		"bounds": formatBounds(bounds), "origBounds": formatBounds(n.bounds), "visible": flag(!shown.Empty()),
		"clickable": flag(n.clickable), "longClickable": flag(n.longClickable), "scrollable": flag(n.scrollable),
		"checkable": flag(n.checkable), "checked": flag(n.checked), "selected": "false",
		"focused": flag(n.focused), "enabled": flag(!n.disabled),
	}}
	t.nodes++
	if n.clips {
		clip = shown
	}
	for i, child := range n.children {
		if t.raw || child.bounds.Overlaps(clip) {
			e.Children = append(e.Children, t.element(child, clip, hierarchy+","+strconv.Itoa(i)))
		}
	}
	return e
}
