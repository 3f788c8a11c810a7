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
	seekBar        = "android.widget.SeekBar"
	progressBar    = "android.widget.ProgressBar"
	spinner        = "android.widget.Spinner"
)

// usualNodeBytes is enough for most nodes of a dump, so that its buffer seldom grows.
const usualNodeBytes = 480

// node is one view. Until it is placed, an id without a package belongs to the app.
type node struct {
	class, id, text, description, hint string
	bounds                             image.Rectangle

	checkable, checked, clickable, longClickable, focused, scrollable, disabled, password bool

	// value and limit are a slider's.
	value, limit int
	// field is the handset's id for a text field.
	field string

	// pkg and index are set by placed.
	pkg   string
	index int

	children []node
}

func group(class, id string, bounds image.Rectangle, children ...node) node {
	return node{class: class, id: id, bounds: bounds, children: children}
}

func label(id, text string, bounds image.Rectangle) node {
	return node{class: textView, id: id, text: text, bounds: bounds}
}

func (n node) focusable() bool { return n.clickable || n.class == recyclerView || n.class == seekBar }

// placed clips the node to its parent. Views that are out of sight are left out,
// but still count in their siblings' indexes. It reuses the storage of the tree that it is given.
func (n node) placed(pkg string, clip image.Rectangle) node {
	n.pkg, n.bounds = pkg, n.bounds.Intersect(clip)
	if n.id != "" && !strings.Contains(n.id, ":") {
		n.id = pkg + ":id/" + n.id
	}
	visible := n.children[:0]
	for i, child := range n.children {
		if child.index = i; child.bounds.Overlaps(n.bounds) {
			visible = append(visible, child.placed(pkg, n.bounds))
		}
	}
	n.children = visible
	return n
}

// flattened lists the node and its descendants in document order.
func (n node) flattened() []node {
	all := []node{n}
	for _, child := range n.children {
		all = append(all, child.flattened()...)
	}
	return all
}

func (n node) count() int {
	count := 1
	for _, child := range n.children {
		count += child.count()
	}
	return count
}

func (n node) boundsText() string {
	return fmt.Sprintf("[%d,%d][%d,%d]", n.bounds.Min.X, n.bounds.Min.Y, n.bounds.Max.X, n.bounds.Max.Y)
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

// stockXML is what uiautomator dump writes.
func stockXML(root node, api int) string {
	var out strings.Builder
	out.Grow(root.count() * usualNodeBytes)
	out.WriteString(`<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="0">`)
	root.writeStock(&out, api)
	out.WriteString("</hierarchy>")
	return out.String()
}

func (n node) writeStock(out *strings.Builder, api int) {
	fmt.Fprintf(out, `<node index="%d" text="%s" resource-id="%s" class="%s" package="%s" content-desc="%s"`,
		n.index, attribute(n.text), n.id, n.class, n.pkg, attribute(n.description))
	fmt.Fprintf(out, ` checkable="%t" checked="%t" clickable="%t" enabled="%t" focusable="%t" focused="%t" scrollable="%t"`,
		n.checkable, n.checked, n.clickable, !n.disabled, n.focusable(), n.focused, n.scrollable)
	fmt.Fprintf(out, ` long-clickable="%t" password="%t" selected="false" bounds="%s"`, n.longClickable, n.password, n.boundsText())
	if api >= 35 {
		fmt.Fprintf(out, ` drawing-order="%d" hint="%s"`, n.index+1, attribute(n.hint))
	}
	if len(n.children) == 0 {
		out.WriteString(" />")
		return
	}
	out.WriteString(">")
	for _, child := range n.children {
		child.writeStock(out, api)
	}
	out.WriteString("</node>")
}

// serverXML is the UiAutomator2 server's source: elements are named after their
// class, empty attributes are left out, and a slider's text is its value.
func serverXML(root node, display image.Point) string {
	var out strings.Builder
	out.Grow(root.count() * usualNodeBytes)
	out.WriteString("<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>\r\n")
	fmt.Fprintf(&out, `<hierarchy index="0" class="hierarchy" rotation="0" width="%d" height="%d">`+"\r\n", display.X, display.Y)
	if root.class != "" {
		root.writeServer(&out, "  ")
	}
	out.WriteString("</hierarchy>")
	return out.String()
}

func (n node) writeServer(out *strings.Builder, indent string) {
	if n.class == seekBar {
		n.text = fmt.Sprintf("%d.0", n.value)
	}
	fmt.Fprintf(out, `%s<%s index="%d" package="%s" class="%[2]s" text="%[5]s"`, indent, n.class, n.index, n.pkg, attribute(n.text))
	for _, optional := range [][2]string{{"content-desc", n.description}, {"resource-id", n.id}, {"hint", n.hint}} {
		if optional[1] != "" {
			fmt.Fprintf(out, ` %s="%s"`, optional[0], attribute(optional[1]))
		}
	}
	fmt.Fprintf(out, ` checkable="%t" checked="%t" clickable="%t" enabled="%t" focusable="%t" focused="%t" long-clickable="%t"`,
		n.checkable, n.checked, n.clickable, !n.disabled, n.focusable(), n.focused, n.longClickable)
	fmt.Fprintf(out, ` password="%t" scrollable="%t" selected="false" bounds="%s" displayed="true"`, n.password, n.scrollable, n.boundsText())
	if len(n.children) == 0 {
		out.WriteString(" />\r\n")
		return
	}
	out.WriteString(">\r\n")
	for _, child := range n.children {
		child.writeServer(out, indent+"  ")
	}
	fmt.Fprintf(out, "%s</%s>\r\n", indent, n.class)
}
