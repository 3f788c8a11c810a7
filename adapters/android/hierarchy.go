package android

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

const (
	hierarchyStart = "<hierarchy"
	maxDepth       = 1000
	maxNodes       = 100_000
)

func holdsHierarchy(output string) bool { return strings.Contains(output, hierarchyStart) }

// parseHierarchy returns the windows of a dump, ignoring what surrounds it.
// It does not use encoding/xml, which rejects characters that phones do print
// and is too slow for large screens.
func parseHierarchy(output string) ([]*uitree.Node, error) {
	start := strings.LastIndex(output, hierarchyStart)
	if start < 0 {
		return nil, errCutShort
	}
	rest := output[start:]
	var document uitree.Node
	open := []*uitree.Node{&document}
	for nodes := 0; nodes <= maxNodes && len(open) <= maxDepth; {
		var found bool
		if _, rest, found = strings.Cut(rest, "<"); !found {
			break
		}
		if strings.HasPrefix(rest, "/") {
			open = open[:len(open)-1]
			if closesAll := strings.HasPrefix(rest, "/hierarchy>"); closesAll != (len(open) == 1) {
				break
			}
		} else {
			node, parent := &uitree.Node{}, open[len(open)-1]
			var childless bool
			if rest, childless, found = readTag(rest, node); !found {
				break
			}
			nodes++
			parent.Children = append(parent.Children, node)
			if !childless {
				open = append(open, node)
			}
		}
		if len(open) == 1 {
			if windows := document.Children[0].Children; slices.ContainsFunc(windows, hasArea) {
				return windows, nil
			}
			return nil, errNoWindow
		}
	}
	return nil, errCutShort
}

// readTag fills node from the start tag whose name begins text.
func readTag(text string, node *uitree.Node) (rest string, childless, ok bool) {
	var class string
	for {
		end := 0
		for end < len(text) && text[end] != '=' && text[end] != '>' {
			end++
		}
		if end == len(text) {
			return "", false, false
		}
		if text[end] == '>' {
			classify(node, class)
			return text[end+1:], strings.HasSuffix(text[:end], "/"), true
		}
		nameStart := end
		for nameStart > 0 && text[nameStart-1] > ' ' {
			nameStart--
		}
		name, quoted := text[nameStart:end], text[end+1:]
		if quoted == "" || (quoted[0] != '"' && quoted[0] != '\'') {
			return "", false, false
		}
		var value string
		if value, text, ok = strings.Cut(quoted[1:], quoted[:1]); !ok {
			return "", false, false
		}
		if name == "class" {
			class = value
		}
		setAttribute(node, name, value)
	}
}

func setAttribute(node *uitree.Node, name, value string) {
	switch name {
	case "text":
		node.Text = unescape(value)
	case "content-desc":
		node.Description = unescape(value)
	case "hint":
		node.Hint = unescape(value)
	case "resource-id":
		node.ID = unescape(value)
	case "package":
		node.Package = unescape(value)
	case "bounds":
		node.Bounds = parseBounds(value)
	case "clickable":
		node.Clickable = value == "true"
	case "long-clickable":
		node.LongClickable = value == "true"
	case "scrollable":
		node.Scrollable = value == "true"
	case "checkable":
		node.Checkable = value == "true"
	case "checked":
		node.Checked = value == "true"
	case "selected":
		node.Selected = value == "true"
	case "focused":
		node.Focused = value == "true"
	case "password":
		node.Password = value == "true"
	case "enabled":
		node.Disabled = value == "false"
	case "visible-to-user", "displayed":
		node.Hidden = value == "false"
	}
}

// parseBounds reads "[left,top][right,bottom]". Anything else is an empty area.
func parseBounds(text string) adapters.Rect {
	var edges [4]int
	text = strings.TrimPrefix(text, "[")
	for i, separator := range [...]string{",", "][", ",", "]"} {
		var number string
		number, text, _ = strings.Cut(text, separator)
		edge, err := strconv.ParseInt(number, 10, 32)
		if err != nil {
			return adapters.Rect{}
		}
		edges[i] = int(edge)
	}
	return adapters.Rect{Left: edges[0], Top: edges[1], Right: edges[2], Bottom: edges[3]}
}

var (
	// Numeric references are matched in runs, as some phones write an emoji as two surrogates.
	reference       = regexp.MustCompile(`(?:&#(?:\d{1,7}|x[[:xdigit:]]{1,6});)+|&(?:amp|lt|gt|quot|apos);`)
	namedReferences = map[string]string{"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": `"`, "&apos;": "'"}
)

func unescape(value string) string {
	if strings.Contains(value, "&") {
		value = reference.ReplaceAllStringFunc(value, resolveReferences)
	}
	return strings.ToValidUTF8(value, "\uFFFD")
}

func resolveReferences(references string) string {
	if character, ok := namedReferences[references]; ok {
		return character
	}
	var units []uint16
	for number := range strings.SplitSeq(strings.Trim(references, "&#;"), ";&#") {
		base := 10
		if digits, isHex := strings.CutPrefix(number, "x"); isHex {
			number, base = digits, 16
		}
		code, _ := strconv.ParseInt(number, base, 32)
		if code <= 0xFFFF {
			units = append(units, uint16(code))
		} else {
			units = utf16.AppendRune(units, rune(code))
		}
	}
	return string(utf16.Decode(units))
}
