package harmony

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/mailru/easyjson/jlexer"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

const (
	maxDepth = 1000
	maxNodes = 100_000
)

// A view is one node of a layout.
type view struct {
	uitree.Node
	tellsFocus bool   // it has the attribute, whether true or false
	kind       string // such as "Button"
	views      []*view
}

// A layout is one dump.
type layout struct {
	display adapters.Rect // empty in a dump of raw windows
	windows []*view
}

var layoutStart = regexp.MustCompile(`(?:\[\s*)?\{\s*"(?:attributes|children)"`)

// cutLayout splits output where a layout begins. text is empty if none does.
func cutLayout(output string) (before, text string) {
	if at := layoutStart.FindStringIndex(output); at != nil {
		return output[:at[0]], output[at[0]:]
	}
	return output, ""
}

// parseLayout reads the layout that text begins with, and ignores what follows.
// It uses a lexer because encoding/json alone outlasts the time allowed for a large screen.
func parseLayout(text string) (layout, error) {
	p := layoutParser{Lexer: jlexer.Lexer{Data: []byte(text)}}
	var found layout
	if p.IsDelim('[') {
		found.windows = p.views(0)
	} else if top := p.view(0); top.isWrapper() {
		found = layout{display: top.Bounds, windows: top.views}
	} else {
		found.windows = []*view{top}
	}
	if !p.Ok() {
		// The lexer's error quotes the screen, which may hold a secret.
		return layout{}, errCutShort
	}
	for _, window := range found.windows {
		window.handDown("")
	}
	return found, nil
}

// isWrapper reports whether the children of a dump's top node are windows.
func (v *view) isWrapper() bool {
	for _, child := range v.views {
		if child.Package != "" || child.kind == "root" || child.kind == "WindowScene" {
			return v.Package == "" || v.kind == ""
		}
	}
	return len(v.views) == 0
}

// handDown gives each view the bundle that only its window names.
func (v *view) handDown(bundle string) {
	if v.Package == "" {
		v.Package = bundle
	}
	for _, child := range v.views {
		child.handDown(v.Package)
	}
}

type layoutParser struct {
	jlexer.Lexer
	nodes int
}

func (p *layoutParser) views(depth int) []*view {
	var views []*view
	p.Delim('[')
	for !p.IsDelim(']') {
		views = append(views, p.view(depth))
		p.WantComma()
	}
	p.Delim(']')
	return views
}

func (p *layoutParser) view(depth int) *view {
	v := &view{}
	if p.nodes++; depth > maxDepth || p.nodes > maxNodes {
		p.AddError(errors.ErrUnsupported)
	}
	p.fields(func(name string) {
		switch name {
		case "attributes":
			p.fields(func(name string) { p.attribute(v, name) })
		case "children":
			v.views = p.views(depth + 1)
		default:
			p.SkipRecursive()
		}
	})
	return v
}

// fields calls read to consume the value of each field of an object that is not null.
func (p *layoutParser) fields(read func(name string)) {
	p.Delim('{')
	for !p.IsDelim('}') {
		name := p.UnsafeFieldName(true)
		p.WantColon()
		if p.IsNull() {
			p.Skip()
		} else {
			read(name)
		}
		p.WantComma()
	}
	p.Delim('}')
}

func (p *layoutParser) attribute(v *view, name string) {
	switch name {
	case "type":
		v.kind = p.value()
	case "bounds":
		v.Bounds = parseBounds(p.value())
	case "text":
		v.Text = p.text()
	case "hint":
		v.Hint = p.text()
	case "description":
		v.Description = p.text()
	case "bundleName":
		v.Package = p.text()
	case "id", "key":
		if id := p.text(); v.ID == "" {
			v.ID = id
		}
	case "clickable":
		v.Clickable = p.value() == "true"
	case "longClickable":
		v.LongClickable = p.value() == "true"
	case "scrollable":
		v.Scrollable = p.value() == "true"
	case "checkable":
		v.Checkable = p.value() == "true"
	case "checked":
		v.Checked = p.value() == "true"
	case "selected":
		v.Selected = p.value() == "true"
	case "focused":
		v.Focused, v.tellsFocus = p.value() == "true", true
	case "enabled":
		v.Disabled = p.value() == "false"
	case "visible":
		v.Hidden = p.value() == "false"
	default:
		p.SkipRecursive()
	}
}

// value returns a string, or a bare flag or number as written. It shares the dump's memory.
func (p *layoutParser) value() string {
	if p.CurrentToken() == jlexer.TokenString {
		return p.UnsafeString()
	}
	return string(p.Raw())
}

// text returns a value that may outlive the dump.
func (p *layoutParser) text() string {
	return strings.Clone(strings.ToValidUTF8(p.value(), "\ufffd"))
}

// parseBounds reads "[left,top][right,bottom]". Anything else is an empty area.
func parseBounds(text string) adapters.Rect {
	var edges [4]int
	count := 0
	for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '[' || r == ']' || r == ',' || r == ' ' }) {
		edge, err := strconv.ParseInt(field, 10, 24)
		if err != nil || count == len(edges) {
			return adapters.Rect{}
		}
		edges[count] = int(edge)
		count++
	}
	if count < len(edges) {
		return adapters.Rect{}
	}
	return adapters.Rect{Left: edges[0], Top: edges[1], Right: edges[2], Bottom: edges[3]}
}
