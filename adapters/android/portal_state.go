package android

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

const maxEnvelopes = 6

var portalRow = regexp.MustCompile(`(?m)^Row: \d+ (?:result|data)=`)

// parsePortalReply returns the JSON inside a query's row. It comes in
// envelopes, and in strings that hold more JSON.
func parsePortalReply(output string) ([]byte, error) {
	row := portalRow.FindStringIndex(output)
	var value json.RawMessage
	if row == nil || json.NewDecoder(strings.NewReader(output[row[1]:])).Decode(&value) != nil {
		// What follows a row's start is screen text, which may be a secret.
		if row != nil {
			output = "a reply that was cut short"
		}
		return nil, fmt.Errorf("the Portal app does not answer (%s): check that it is installed and running", excerpt(output))
	}
	for range maxEnvelopes {
		var text string
		if value[0] == '"' && json.Unmarshal(value, &text) == nil && json.Valid([]byte(text)) {
			value = bytes.TrimSpace([]byte(text))
			continue
		}
		var envelope struct {
			Status, Error, Message string
			Result, Data, Packages json.RawMessage
		}
		if json.Unmarshal(value, &envelope) != nil || envelope.Status == "" {
			break
		}
		if reason := cmp.Or(envelope.Error, envelope.Message, string(envelope.Result)); envelope.Status != "success" {
			if saysNoWindow(reason) {
				return nil, errNoWindow
			}
			return nil, fmt.Errorf("the Portal app reports %.200q: check that its accessibility service is on", reason)
		}
		for _, content := range []json.RawMessage{envelope.Packages, envelope.Data, envelope.Result} {
			if len(content) > 0 {
				value = content
			}
		}
	}
	return value, nil
}

type portalNode struct {
	Text, ContentDescription, ResourceID, ClassName, PackageName, Hint string

	BoundsInScreen struct{ Left, Top, Right, Bottom int32 }

	IsClickable, IsLongClickable, IsEditable, IsSelected, IsScrollable bool
	IsFocused, IsCheckable, IsChecked, IsPassword                      bool
	IsEnabled, IsVisibleToUser                                         *bool

	Children []portalNode
}

var errPortalState = errors.New("the Portal app gave a screen in an unknown form: use a current version of it")

func parsePortalState(encoded []byte) ([]*uitree.Node, error) {
	var state struct {
		Tree  json.RawMessage              `json:"a11y_tree"`
		Phone struct{ PackageName string } `json:"phone_state"`
	}
	if json.Unmarshal(encoded, &state) != nil || len(state.Tree) == 0 {
		return nil, errPortalState
	}
	if state.Tree[0] == '{' {
		state.Tree = slices.Concat([]byte("["), state.Tree, []byte("]"))
	}
	var roots []portalNode
	if bytes.Count(state.Tree, []byte("{")) > 4*maxNodes || json.Unmarshal(state.Tree, &roots) != nil {
		return nil, errPortalState
	}
	var windows []*uitree.Node
	for _, root := range roots {
		if area := root.BoundsInScreen; area.Right > area.Left && area.Bottom > area.Top {
			windows = append(windows, root.node(state.Phone.PackageName))
		}
	}
	if len(windows) == 0 {
		return nil, errNoWindow
	}
	return windows, nil
}

func (n portalNode) node(app string) *uitree.Node {
	area := n.BoundsInScreen
	node := &uitree.Node{
		Element: adapters.Element{
			Text: n.Text, Description: n.ContentDescription, Hint: n.Hint, ID: n.ResourceID, Package: cmp.Or(n.PackageName, app),
			Bounds:    adapters.Rect{Left: int(area.Left), Top: int(area.Top), Right: int(area.Right), Bottom: int(area.Bottom)},
			Clickable: n.IsClickable, LongClickable: n.IsLongClickable, Scrollable: n.IsScrollable,
			Checkable: n.IsCheckable, Checked: n.IsChecked, Selected: n.IsSelected, Focused: n.IsFocused, Password: n.IsPassword,
			Disabled: n.IsEnabled != nil && !*n.IsEnabled,
		},
		Hidden: n.IsVisibleToUser != nil && !*n.IsVisibleToUser,
	}
	classify(node, n.ClassName)
	if n.IsEditable {
		node.Role = adapters.RoleField
	}
	for _, child := range n.Children {
		node.Children = append(node.Children, child.node(node.Package))
	}
	return node
}
