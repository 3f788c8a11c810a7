package uitree

import (
	"regexp"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	// rowReach is how many elements away a row's text can be. It keeps labelling linear.
	rowReach = 6
	// maxRowHeight is in multiples of the control's own height.
	maxRowHeight = 4
)

// namesNothing matches a label that is missing, or only gives a setting's value.
var namesNothing = regexp.MustCompile(`(?i)^(|on|off|[\d.,]+\s?%?)$`)

func isSetting(role adapters.Role) bool {
	return role == adapters.RoleSwitch || role == adapters.RoleSlider
}

// labelFromRow names items[i], a switch or slider. items are the elements of
// container, its nearest ancestor with any text. That is either its row, or,
// in toolkits that flatten their tree, the whole page.
func labelFromRow(items []item, i int, container *Node) {
	control := &items[i]
	isRow := holdsOneSetting(items) && height(container.Bounds) <= maxRowHeight*height(control.Bounds)
	var labels []string
	for _, near := range items[max(0, i-rowReach):min(len(items), i+rowReach+1)] {
		if near.Role == adapters.RoleText && (isRow || sideBySide(near.Bounds, control.Bounds)) {
			labels = append(labels, near.Label)
		}
	}
	if len(labels) == 0 {
		labels = lineAbove(items[max(0, i-rowReach):i], control.Bounds)
	}
	if len(labels) > 0 {
		control.Label = joinLabels(labels)
	}
}

func holdsOneSetting(items []item) bool {
	if len(items) > rowReach {
		return false
	}
	settings := 0
	for _, item := range items {
		if isSetting(item.Role) {
			settings++
		}
	}
	return settings == 1
}

// lineAbove returns the line of text that ends before, if it sits just above control.
func lineAbove(before []item, control adapters.Rect) []string {
	if len(before) == 0 {
		return nil
	}
	last := before[len(before)-1]
	if last.Role != adapters.RoleText || control.Top-last.Bounds.Bottom > height(control) {
		return nil
	}
	var labels []string
	for _, item := range before {
		if item.Role == adapters.RoleText && sideBySide(item.Bounds, last.Bounds) {
			labels = append(labels, item.Label)
		}
	}
	return labels
}
