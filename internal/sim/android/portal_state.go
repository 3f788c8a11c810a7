package android

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// portalElement is a node of Portal's short tree, which says nothing of state.
type portalElement struct {
	Index      int             `json:"index"`
	ResourceID string          `json:"resourceId"`
	ClassName  string          `json:"className"`
	Text       string          `json:"text"`
	Bounds     string          `json:"bounds"`
	Children   []portalElement `json:"children"`
}

// portalNode is a node of Portal's full tree.
type portalNode struct {
	ResourceID         string         `json:"resourceId"`
	ClassName          string         `json:"className"`
	PackageName        string         `json:"packageName"`
	Text               string         `json:"text"`
	ContentDescription string         `json:"contentDescription"`
	Hint               string         `json:"hint"`
	BoundsInScreen     map[string]int `json:"boundsInScreen"`
	IsClickable        bool           `json:"isClickable"`
	IsLongClickable    bool           `json:"isLongClickable"`
	IsFocusable        bool           `json:"isFocusable"`
	IsFocused          bool           `json:"isFocused"`
	IsSelected         bool           `json:"isSelected"`
	IsCheckable        bool           `json:"isCheckable"`
	IsChecked          bool           `json:"isChecked"`
	IsEnabled          bool           `json:"isEnabled"`
	IsVisibleToUser    bool           `json:"isVisibleToUser"`
	IsEditable         bool           `json:"isEditable"`
	IsPassword         bool           `json:"isPassword"`
	IsShowingHintText  bool           `json:"isShowingHintText"`
	IsScrollable       bool           `json:"isScrollable"`
	RangeInfo          map[string]int `json:"rangeInfo,omitempty"`
	ChildCount         int            `json:"childCount"`
	Children           []portalNode   `json:"children"`
}

type portalPhoneState struct {
	CurrentApp      string            `json:"currentApp"`
	PackageName     string            `json:"packageName"`
	ActivityName    string            `json:"activityName"`
	KeyboardVisible bool              `json:"keyboardVisible"`
	IsEditable      bool              `json:"isEditable"`
	FocusedElement  map[string]string `json:"focusedElement"`
}

func (n node) portalElement(count *int) portalElement {
	*count++
	class := n.class[strings.LastIndex(n.class, ".")+1:]
	element := portalElement{
		Index: *count, ResourceID: n.id, ClassName: class, Text: cmp.Or(n.text, n.description, n.id, class),
		Bounds:   fmt.Sprintf("%d, %d, %d, %d", n.bounds.Min.X, n.bounds.Min.Y, n.bounds.Max.X, n.bounds.Max.Y),
		Children: []portalElement{},
	}
	for _, child := range n.children {
		element.Children = append(element.Children, child.portalElement(count))
	}
	return element
}

func (n node) portalNode() portalNode {
	full := portalNode{
		ResourceID: n.id, ClassName: n.class, PackageName: n.pkg, Text: n.text, ContentDescription: n.description, Hint: n.hint,
		BoundsInScreen: map[string]int{"left": n.bounds.Min.X, "top": n.bounds.Min.Y, "right": n.bounds.Max.X, "bottom": n.bounds.Max.Y},
		IsClickable:    n.clickable, IsLongClickable: n.longClickable, IsFocusable: n.focusable(), IsFocused: n.focused,
		IsCheckable: n.checkable, IsChecked: n.checked, IsEnabled: !n.disabled, IsVisibleToUser: true,
		IsEditable: n.class == editText, IsPassword: n.password, IsShowingHintText: n.hint != "" && n.text == n.hint,
		IsScrollable: n.scrollable, ChildCount: len(n.children), Children: []portalNode{},
	}
	if n.class == seekBar {
		full.RangeInfo = map[string]int{"type": 0, "min": 0, "max": n.limit, "current": n.value}
	}
	for _, child := range n.children {
		full.Children = append(full.Children, child.portalNode())
	}
	return full
}

func (s *System) portalPhoneState(screen handset.Screen, root node) portalPhoneState {
	_, class, _ := strings.Cut(qualified(s.frontComponent(screen)), "/")
	state := portalPhoneState{CurrentApp: root.pkg, PackageName: root.pkg, ActivityName: class, FocusedElement: map[string]string{"resourceId": ""}}
	if app, ok := s.handset.App(root.pkg); ok {
		state.CurrentApp = app.Label
	}
	for _, n := range root.flattened() {
		if n.focused {
			state.KeyboardVisible, state.IsEditable = true, true
			state.FocusedElement = map[string]string{"text": n.text, "className": n.class, "resourceId": n.id}
		}
	}
	return state
}

// portalState gives state_full as an object, and the rest as JSON within a string, as Portal does.
func (s *System) portalState(method string) (json.RawMessage, error) {
	screen := s.handset.Screen()
	root := activeWindow(screen, s.api)
	phone, elements := toJSON(s.portalPhoneState(screen, root)), []portalElement{}
	if !screen.Asleep {
		elements = append(elements, root.portalElement(new(int)))
	}
	switch method {
	case "phone_state":
		return toJSON(string(phone)), nil
	case "a11y_tree":
		return toJSON(string(toJSON(elements))), nil
	case "state":
		return toJSON(fmt.Sprintf(`{"a11y_tree":%s,"phone_state":%s}`, toJSON(elements), phone)), nil
	case "a11y_tree_full", "state_full":
	default:
		return nil, portalError("Unknown endpoint: /" + method)
	}
	tree := toJSON(root.portalNode())
	switch {
	case screen.Asleep:
		return nil, portalError("No active window or root filtered out")
	case method == "a11y_tree_full":
		return toJSON(string(tree)), nil
	}
	return fmt.Appendf(nil, `{"a11y_tree":%s,"phone_state":%s,"device_context":{"screen_bounds":{"width":%d,"height":%d}}}`,
		tree, phone, screen.Spec.Width, screen.Spec.Height), nil
}

func (s *System) portalPackages() json.RawMessage {
	type entry struct {
		PackageName string `json:"packageName"`
		Label       string `json:"label"`
		VersionCode int    `json:"versionCode"`
		IsSystemApp bool   `json:"isSystemApp"`
	}
	entries := []entry{}
	for _, app := range s.handset.Apps() {
		entries = append(entries, entry{app.ID, app.Label, app.Version, !app.Removable})
	}
	return toJSON(entries)
}
