package flow

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// Parse reads a flow. Its error is a Finding.
func Parse(source []byte) (*Flow, error) {
	text, err := decode(source)
	if err != nil {
		return nil, err
	}
	root, err := parseSyntax(text)
	if err != nil {
		return nil, err
	}
	r := reader{cursor: newCursor(text), flow: &Flow{}}
	begins := r.seek(root.StartOffset)
	top, ok := root.Value.(*hujson.Object)
	if !ok {
		return nil, begins.refuse("a flow is one JSON object, with start_node_id and nodes")
	}
	for _, member := range top.Members {
		switch name, at := r.name(member); name {
		case "start_node_id":
			r.flow.Start, r.flow.startAt = r.word(member, nil), at
		case "trigger":
			r.flow.Trigger = r.value(member.Value)
		case "nodes":
			r.nodes(member)
		}
	}
	switch f := r.flow; {
	case r.err != nil:
		return nil, r.err
	case f.Start == "":
		return nil, begins.refuse("start_node_id is missing; give it the key of the first node")
	case len(f.Nodes) == 0:
		return nil, begins.refuse("there are no nodes; give `nodes`, an object from each key to its node")
	case f.Nodes[f.Start] == nil:
		return nil, f.startAt.refuse("start_node_id names no node: %.80q%s", f.Start, new(speller).hint(f.Start, f.Order))
	}
	return r.flow, nil
}

// A reader walks a file in order, and keeps the first error.
type reader struct {
	*cursor
	flow *Flow
	err  error
}

func (r *reader) fail(node *Node, format string, args ...any) {
	if finding := r.refuse(format, args...); r.err == nil {
		if node != nil {
			finding.Node = node.Key
		}
		r.err = finding
	}
}

func (r *reader) warn(node *Node, format string, args ...any) {
	r.flow.oddities = append(r.flow.oddities, Finding{Line: r.line, Column: r.column, Node: node.Key, Severity: SeverityWarning, Message: fmt.Sprintf(format, args...)})
}

func nameOf(member hujson.ObjectMember) string {
	name, _ := member.Name.Value.(hujson.Literal)
	return name.String()
}

func (r *reader) name(member hujson.ObjectMember) (string, position) {
	return nameOf(member), r.seek(member.Name.StartOffset)
}

func (r *reader) value(written hujson.Value) (value Value) {
	written.Minimize()
	if err := value.UnmarshalJSON(written.Pack()); err != nil {
		r.fail(nil, "%v", err)
	}
	return value
}

// word reads a field that holds a text. A number is taken as one, as Habitat does.
func (r *reader) word(member hujson.ObjectMember, node *Node) string {
	written, ok := member.Value.Value.(hujson.Literal)
	if !ok {
		r.fail(node, "%.80s must be a text", nameOf(member))
	}
	if !ok || written.Kind() == 'n' {
		return ""
	}
	return written.String()
}

// members returns those of a field that holds an object, or null.
func (r *reader) members(member hujson.ObjectMember, node *Node) []hujson.ObjectMember {
	if object, ok := member.Value.Value.(*hujson.Object); ok {
		return object.Members
	}
	if member.Value.Value.Kind() != 'n' {
		r.fail(node, `%s must be an object: {"name": …}`, nameOf(member))
	}
	return nil
}

func (r *reader) nodes(nodes hujson.ObjectMember) {
	f := r.flow
	f.Nodes, f.Order = map[string]*Node{}, nil
	for _, member := range r.members(nodes, nil) {
		written, isNode := member.Value.Value.(*hujson.Object)
		if !isNode {
			continue
		}
		key, at := r.name(member)
		node := &Node{Key: key, Line: at.line, Branches: map[string]string{}, at: map[string]position{"": at}}
		switch earlier := f.Nodes[key]; {
		case key == "":
			r.fail(nil, "a node's key is empty; name it")
		case earlier != nil:
			r.warn(node, "the node at line %d has the same key, and never runs; rename one", earlier.Line)
		case len(f.Order) == MaxNodes:
			r.fail(nil, "a flow may have %d nodes; split it, and join the parts with ACTION_CALL_FLOW", MaxNodes)
		default:
			f.Order = append(f.Order, key)
		}
		if r.node(node, written); r.err != nil {
			return
		}
		f.Nodes[key] = node
	}
}

func (r *reader) node(node *Node, written *hujson.Object) {
	for _, member := range written.Members {
		name, at := r.name(member)
		switch node.at[name] = at; name {
		case "id":
			node.ID = r.word(member, node)
		case "type":
			node.Type = r.word(member, node)
		case "label":
			node.Label = r.word(member, node)
		case "description":
			node.Description = r.word(member, node)
		case "next":
			node.Next = r.word(member, node)
		case "params":
			for _, param := range r.members(member, node) {
				name, at := r.name(param)
				node.at["params."+name] = at
			}
			node.Params = r.value(member.Value)
		case "branches":
			for _, branch := range r.members(member, node) {
				name, at := r.name(branch)
				node.Branches[name], node.at["branches."+name] = r.word(branch, node), at
			}
		default:
			r.stray(node, name)
		}
	}
	if node.ID = cmp.Or(node.ID, node.Key); node.Type == "" {
		r.position = node.at[""]
		r.fail(node, "it has no type; give one, such as ACTION_CLICK")
	}
}

// stray warns of an unknown field, which is ignored, if it looks meant to do something.
func (r *reader) stray(node *Node, name string) {
	if slices.ContainsFunc(CommonParams, func(p Param) bool { return p.Name == name }) {
		r.warn(node, "%s has no effect here; move it into params", name)
	} else if hint := new(speller).hint(name, []string{"next", "params", "branches"}); hint != "" {
		r.warn(node, "the field %.80q is ignored%s", name, hint)
	}
}
