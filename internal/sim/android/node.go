package android

import (
	"fmt"
	"image"
	"strings"
)

// The classes that UI Automator reports. A custom view shows as its nearest
// platform class.
const (
	frameLayout    = "android.widget.FrameLayout"
	linearLayout   = "android.widget.LinearLayout"
	relativeLayout = "android.widget.RelativeLayout"
	scrollView     = "android.widget.ScrollView"
	viewGroup      = "android.view.ViewGroup"
	recyclerView   = "androidx.recyclerview.widget.RecyclerView"
	textView       = "android.widget.TextView"
	editText       = "android.widget.EditText"
	imageView      = "android.widget.ImageView"
	imageButton    = "android.widget.ImageButton"
	button         = "android.widget.Button"
	switchView     = "android.widget.Switch"
	radioButton    = "android.widget.RadioButton"
)

// node is one view. An id without a package belongs to the app.
type node struct {
	class, id, text, description string
	bounds                       image.Rectangle

	checkable, checked, clickable, longClickable, focused, scrollable bool

	children []node
}

func group(class, id string, bounds image.Rectangle, children ...node) node {
	return node{class: class, id: id, bounds: bounds, children: children}
}

func label(id, text string, bounds image.Rectangle) node {
	return node{class: textView, id: id, text: text, bounds: bounds}
}

var attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\n", "&#10;", "\r", "&#13;", "\t", "&#9;")

// attribute escapes text, and turns what XML cannot hold into dots as Android does.
func attribute(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r == 0xfffe || r == 0xffff {
			return '.'
		}
		return r
	}, attributeEscaper.Replace(text))
}

// write clips the node to its parent. Views that are out of sight are left out,
// but still count in their siblings' indexes.
func (n node) write(out *strings.Builder, pkg string, index int, clip image.Rectangle) {
	bounds := n.bounds.Intersect(clip)
	if bounds.Empty() {
		return
	}
	id := n.id
	if id != "" && !strings.Contains(id, ":") {
		id = pkg + ":id/" + id
	}
	fmt.Fprintf(out, `<node index="%d" text="%s" resource-id="%s" class="%s" package="%s" content-desc="%s"`,
		index, attribute(n.text), id, n.class, pkg, attribute(n.description))
	fmt.Fprintf(out, ` checkable="%t" checked="%t" clickable="%t" enabled="true" focusable="%t" focused="%t" scrollable="%t"`,
		n.checkable, n.checked, n.clickable, n.clickable || n.class == recyclerView, n.focused, n.scrollable)
	fmt.Fprintf(out, ` long-clickable="%t" password="false" selected="false" bounds="[%d,%d][%d,%d]"`,
		n.longClickable, bounds.Min.X, bounds.Min.Y, bounds.Max.X, bounds.Max.Y)
	if len(n.children) == 0 {
		out.WriteString(" />")
		return
	}
	out.WriteString(">")
	for i, child := range n.children {
		child.write(out, pkg, i, bounds)
	}
	out.WriteString("</node>")
}
