// Package page reads a screen the way a person does: a title, rows with their
// values, switches, fields and a list that scrolls.
package page

import (
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check/words"
)

// A View is what a screen shows.
type View struct {
	// Title names the page, and is empty if nothing certainly does.
	Title string
	// Heading is the first text of the content. It names the page only if the list is not scrolled.
	Heading string
	// Tab is the selected tab.
	Tab      string
	Rows     []Row
	Switches []Switch
	Fields   []Field
	Sliders  []adapters.Element
	// Up is the toolbar's back arrow, if there is one.
	Up *adapters.Element
	// List is the main scrolling area, if there is one.
	List *adapters.Element
	// EndsInView says that the list has room left below its last row.
	EndsInView bool
	// Inert says that nothing in the list admits to taking a tap, though some lists hide that.
	Inert bool
}

// A Row is a button, a list entry or a text that stands alone.
type Row struct {
	Name string
	// Details are the row's other lines, or the value that stands beside a text.
	Details []string
	Element adapters.Element
	// BesideSwitch means that tapping the row may flip a switch.
	BesideSwitch bool
	// Split means that the switch takes taps of its own, so the rest of the row may open a page.
	Split bool
	// Clipped means that the list's edge hides much of the row, perhaps its name or its switch.
	Clipped bool
}

// A Switch is a switch, check box or radio button.
type Switch struct {
	Name    string
	Element adapters.Element
}

// A Field takes typed text.
type Field struct {
	// Names are its hint, description and id, and the text in front of it.
	Names   []string
	Value   string
	Search  bool
	Element adapters.Element
}

// A node is an element with its place among the others.
type node struct {
	adapters.Element
	owner    *node // the nearest control around it
	inList   bool
	inSwitch bool
	texts    []string // of the plain texts that it owns
}

// Read interprets a screen.
func Read(screen adapters.Screen) View {
	nodes := arrange(screen)
	view := View{List: mainList(nodes), Up: upButton(nodes, screen.Bounds)}
	view.Title, view.Heading = titles(nodes, view.Up, screen)
	view.Tab = selectedTab(nodes, screen.Bounds)
	for i, n := range nodes {
		switch {
		case n.Role == adapters.RoleField:
			view.Fields = append(view.Fields, readField(nodes, i, view.Title))
		case n.Checkable:
			if !n.inSwitch {
				view.Switches = append(view.Switches, Switch{Name: switchName(n, nodes), Element: n.Element})
			}
		case n.Role == adapters.RoleSlider:
			view.Sliders = append(view.Sliders, n.Element)
		case n.Scrollable, n.inSwitch, view.Up != nil && n.Path == view.Up.Path:
		case n.Clickable && !isBackdrop(n, screen.Bounds):
			view.addRow(n, lines(n.Label))
		case n.owner == nil && !n.Clickable:
			view.addRow(n, labelAndValue(nodes, i))
		}
	}
	view.markSwitchRows(nodes)
	view.measureList(nodes)
	return view
}

// SearchField returns the page's search field, if it has one.
func (v View) SearchField() (Field, bool) {
	if at := slices.IndexFunc(v.Fields, func(f Field) bool { return f.Search }); at >= 0 {
		return v.Fields[at], true
	}
	return Field{}, false
}

func (v *View) addRow(n *node, said []string) {
	if len(said) == 0 {
		return
	}
	// A described row keeps its visible words, which are what a goal calls it.
	if n.Text == "" && len(n.texts) > 0 && !slices.Contains(said, n.texts[0]) {
		said = n.texts
	}
	v.Rows = append(v.Rows, Row{Name: said[0], Details: said[1:], Element: n.Element})
}

func arrange(screen adapters.Screen) []*node {
	var nodes, ancestors []*node
	for _, element := range screen.Elements {
		if isSystemBar(element, screen) {
			continue
		}
		for len(ancestors) > 0 && !inside(element, ancestors[len(ancestors)-1].Element) {
			ancestors = ancestors[:len(ancestors)-1]
		}
		n := &node{Element: element}
		for _, ancestor := range ancestors {
			n.inList = n.inList || ancestor.Scrollable
			n.inSwitch = n.inSwitch || ancestor.Checkable
			if (ancestor.Clickable || ancestor.Checkable) && !ancestor.Scrollable && !isBackdrop(ancestor, screen.Bounds) {
				n.owner = ancestor
			}
		}
		if n.owner != nil && n.Role == adapters.RoleText && n.Text != "" {
			n.owner.texts = append(n.owner.texts, lines(n.Text)...)
		}
		nodes, ancestors = append(nodes, n), append(ancestors, n)
	}
	return nodes
}

func isSystemBar(element adapters.Element, screen adapters.Screen) bool {
	return element.Package != screen.Package &&
		(strings.Contains(element.Package, "systemui") || strings.Contains(element.Package, "inputmethod"))
}

// isBackdrop tells a panel that swallows taps from a control.
func isBackdrop(n *node, screen adapters.Rect) bool {
	return n.Text == "" && height(n.Bounds)*2 > height(screen)
}

func switchName(n *node, nodes []*node) string {
	said := lines(n.Label)
	for owner := n.owner; owner != nil; owner = owner.owner {
		said = append(said, lines(owner.Label)...)
	}
	if at := slices.IndexFunc(said, func(text string) bool { return !isState(text) }); at >= 0 {
		return said[at]
	}
	for _, other := range nodes {
		if other.Role == adapters.RoleText && level(other.Bounds, n.Bounds) && !isState(other.Label) {
			return other.Label
		}
	}
	return ""
}

func isState(text string) bool {
	return slices.Contains([]string{"on", "off", "an", "aus", "ein", "开", "关", "开启", "关闭", "已开启", "已关闭"}, words.Fold(text))
}

func (v *View) markSwitchRows(nodes []*node) {
	for _, n := range nodes {
		if !n.Checkable {
			continue
		}
		framed := n.owner != nil && n.owner.owner != nil && len(n.owner.texts) == 0
		for i := range v.Rows {
			if row := &v.Rows[i]; level(row.Element.Bounds, n.Bounds) || inside(n.Element, row.Element) {
				row.BesideSwitch = true
				row.Split = row.Element.Clickable && (n.Clickable || framed) && row.Element.Bounds.Center().X < n.Bounds.Left
			}
		}
	}
}

func mainList(nodes []*node) *adapters.Element {
	var main *adapters.Element
	for _, n := range nodes {
		// A list inside another of about its size is the one that holds the rows.
		if n.Scrollable && n.Role != adapters.RoleSlider && (main == nil || area(n.Bounds) > area(main.Bounds) || inside(n.Element, *main) && area(n.Bounds)*2 > area(main.Bounds)) {
			main = &n.Element
		}
	}
	return main
}

func (v *View) measureList(nodes []*node) {
	if v.List == nil {
		return
	}
	list := v.List.Bounds
	lowest := list.Top
	var heights []int
	for _, n := range nodes {
		if inside(n.Element, *v.List) {
			lowest = max(lowest, n.Bounds.Bottom)
			if n.Clickable {
				heights = append(heights, height(n.Bounds))
			}
		}
	}
	v.EndsInView = lowest > list.Top && (list.Bottom-lowest)*4 > height(list)
	if len(heights) == 0 {
		v.Inert = true
		return
	}
	slices.Sort(heights)
	usual := heights[len(heights)/2]
	for i, row := range v.Rows {
		bounds := row.Element.Bounds
		atEdge := bounds.Top <= list.Top || bounds.Bottom >= list.Bottom
		v.Rows[i].Clipped = atEdge && inside(row.Element, *v.List) && height(bounds)*10 < usual*6
	}
}

func lines(label string) []string {
	var found []string
	for line := range strings.SplitSeq(strings.ReplaceAll(label, " | ", "\n"), "\n") {
		if line = strings.TrimSpace(line); line != "" {
			found = append(found, line)
		}
	}
	return found
}

// IDTail returns the "title" of "com.example:id/title".
func IDTail(id string) string { return id[strings.LastIndexByte(id, '/')+1:] }

func inside(element, ancestor adapters.Element) bool {
	rest, ok := strings.CutPrefix(element.Path, ancestor.Path)
	return ok && strings.HasPrefix(rest, ".")
}

// level reports whether two areas share a line.
func level(a, b adapters.Rect) bool {
	return max(a.Top, b.Top) < min(a.Bottom, b.Bottom)
}

func height(r adapters.Rect) int { return r.Bottom - r.Top }

func area(r adapters.Rect) int { return height(r) * (r.Right - r.Left) }
