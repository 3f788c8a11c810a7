package page

import (
	"regexp"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check/words"
)

var (
	titleID = regexp.MustCompile(`(?i)collapsing_?(tool|app_?)bar|(tool|action|app|title|nav)_?bar_?(title|text)|(page|screen|homepage|alert)_?title`)
	upLabel = regexp.MustCompile(`^(navigate up|navigate back|go back|back|up|zurück|nach oben.*|返回|向上导航|转到上一层级)$`)
	menuID  = regexp.MustCompile(`(?i)menu|drawer|search|profile|account|avatar|菜单`)
	// counter is a clock, or a page number such as "1 / 2".
	counter = regexp.MustCompile(`^\d{1,2}:\d\d|^\d+ ?/ ?\d+$`)
)

// upButton knows the arrow by its label or, in other languages, by its corner.
func upButton(nodes []*node, screen adapters.Rect) *adapters.Element {
	for _, n := range nodes {
		if !n.Clickable || n.Checkable || !nearTop(n.Bounds, screen) {
			continue
		}
		inCorner := n.Text == "" && len(n.texts) == 0 && (n.Bounds.Right-screen.Left)*5 < screen.Right-screen.Left
		if upLabel.MatchString(words.Fold(n.Label)) || inCorner && !menuID.MatchString(n.Label+n.ID) {
			return &n.Element
		}
	}
	return nil
}

// titles never takes a text in a list for the title unless its id or the back
// arrow beside it says so: a row or a section header may scroll to the top.
func titles(nodes []*node, up *adapters.Element, screen adapters.Screen) (title, heading string) {
	var texts []*node
	for _, n := range nodes {
		if n.Role == adapters.RoleText && n.owner == nil && len(lines(n.Label)) > 0 && !counter.MatchString(n.Label) {
			texts = append(texts, n)
		}
	}
	var chosen *node
	for _, n := range texts {
		if titleID.MatchString(IDTail(n.ID)) {
			chosen = n
			break
		}
		onBar := up != nil && level(n.Bounds, up.Bounds)
		onTop := !n.inList && (screen.Dialog != "" || nearTop(n.Bounds, screen.Bounds)) && !underContent(n, nodes, up)
		if chosen == nil && (onBar || onTop || n == texts[0] && isLargeTitle(n, nodes, up, screen.Bounds)) {
			chosen = n
		}
	}
	if chosen != nil {
		title = lines(chosen.Label)[0]
	}
	for _, n := range texts {
		if n != chosen && n.Label != title {
			if !underContent(n, nodes, up) {
				heading = lines(n.Label)[0]
			}
			break
		}
	}
	return title, heading
}

// isLargeTitle knows the title that stands below the back arrow, in the bar
// that holds both and nothing else to read.
func isLargeTitle(text *node, nodes []*node, up *adapters.Element, screen adapters.Rect) bool {
	if up == nil || text.inList || (text.Bounds.Top-screen.Top)*4 > height(screen) {
		return false
	}
	bar := adapters.Element{Path: up.Path[:max(0, strings.LastIndexByte(up.Path, '.'))]}
	for _, n := range nodes {
		if n != text && inside(n.Element, bar) && (n.Text != "" || n.Scrollable) {
			return false
		}
	}
	return inside(text.Element, bar)
}

// underContent reports whether a text follows a row, or labels a switch.
func underContent(text *node, nodes []*node, up *adapters.Element) bool {
	for _, n := range nodes {
		if n.Checkable && level(n.Bounds, text.Bounds) {
			return true
		}
		isRow := (n.Clickable || n.Role == adapters.RoleField) && (n.Text != "" || len(n.texts) > 0)
		if isRow && n.Bounds.Bottom <= text.Bounds.Top && (up == nil || !level(n.Bounds, up.Bounds)) {
			return true
		}
	}
	return false
}

func selectedTab(nodes []*node, screen adapters.Rect) string {
	for i, n := range nodes {
		if !n.Selected || n.Checkable || n.Role == adapters.RoleField || (n.Bounds.Right-n.Bounds.Left)*5 > (screen.Right-screen.Left)*3 {
			continue
		}
		// Android also selects a row's text to make it scroll sideways.
		if n.owner != nil && !n.owner.Selected {
			continue
		}
		for _, part := range nodes[i:] {
			if part != n && !inside(part.Element, n.Element) {
				break
			}
			if said := lines(part.Label); len(said) > 0 {
				return strings.TrimSuffix(said[0], " tab")
			}
		}
	}
	return ""
}

func nearTop(bounds, screen adapters.Rect) bool {
	return (bounds.Top-screen.Top)*6 < height(screen)
}
