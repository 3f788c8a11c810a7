package flow

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// An Edge is a reference from one node to another.
type Edge struct {
	To   string // a key, which may name no node or hold a placeholder
	Kind EdgeKind
	// Label is the name of the branch or the parameter, and empty for `next`.
	Label string
}

// EdgeKind says how a node refers to another.
type EdgeKind string

// The kinds of Edge.
const (
	NextEdge   EdgeKind = "next"
	BranchEdge EdgeKind = "branch"
	ForkEdge   EdgeKind = "fork"
	LoopEdge   EdgeKind = "loop"
	RetryEdge  EdgeKind = "retry"
)

// field is the edge's key in Node.at.
func (e Edge) field() string {
	switch e.Kind {
	case NextEdge:
		return "next"
	case BranchEdge:
		return "branches." + e.Label
	default:
		return "params." + e.Label
	}
}

// Edges returns a node's references that are not blank: `next`, then branches as written, then parameters.
func Edges(node *Node, types Catalogue) []Edge {
	edges := []Edge{{To: node.Next, Kind: NextEdge}}
	for _, name := range node.branchNames() {
		edges = append(edges, Edge{To: node.Branches[name], Kind: BranchEdge, Label: name})
	}
	for param, written := range node.given(types, NodeParam) {
		kind := RetryEdge
		if param.Name == "body_node" {
			kind = LoopEdge
		}
		edges = append(edges, Edge{To: strings.TrimSpace(written.Text()), Kind: kind, Label: param.Name})
	}
	for param, written := range node.given(types, NodesParam) {
		for _, key := range Keys(written, func(text string) string { return text }) {
			edges = append(edges, Edge{To: key, Kind: ForkEdge, Label: param.Name})
		}
	}
	return slices.DeleteFunc(edges, func(e Edge) bool { return strings.TrimSpace(e.To) == "" })
}

// calls returns the flows that a node names.
func calls(node *Node, types Catalogue) (named []Edge) {
	for param, written := range node.given(types, FlowParam) {
		if name := strings.TrimSpace(written.Text()); name != "" {
			named = append(named, Edge{To: name, Label: param.Name})
		}
	}
	return named
}

func (n *Node) branchNames() []string {
	return slices.SortedFunc(maps.Keys(n.Branches), func(a, b string) int {
		first, second := n.at["branches."+a], n.at["branches."+b]
		return cmp.Or(first.line-second.line, first.column-second.column, strings.Compare(a, b))
	})
}

// given yields the values of the node's parameters of one kind.
func (n *Node) given(types Catalogue, kind ParamKind) func(yield func(Param, Value) bool) {
	return func(yield func(Param, Value) bool) {
		for _, param := range cmp.Or(types[n.Type], &Type{}).Params {
			if param.Kind != kind {
				continue
			}
			for _, value := range n.values(param) {
				if !yield(param, value) {
					return
				}
			}
		}
	}
}

// values returns what the node gives for a parameter on any platform.
func (n *Node) values(param Param) []Value {
	written := n.Written(param)
	values := []Value{written}
	if param.ByPlatform(written) {
		values = nil
		for _, field := range written.Fields {
			values = append(values, field.Value)
		}
	}
	return slices.DeleteFunc(values, Value.IsNull)
}

// Keys reads a NodesParam: a list, a JSON array in a text, or a text with commas.
func Keys(written Value, interpolate func(string) string) (keys []string) {
	switch written.Kind {
	case NullKind:
	case ListKind:
		for _, item := range written.Items {
			keys = append(keys, strings.TrimSpace(interpolate(item.Text())))
		}
	default:
		text := strings.TrimSpace(interpolate(written.Text()))
		if json.Unmarshal([]byte(text), &keys) != nil { // a list variable's text is [a, b]
			keys = nil
			for key := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"), ",") {
				keys = append(keys, strings.Trim(strings.TrimSpace(key), `"'`))
			}
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}
