// Package flow reads and runs flows: flat JSON graphs of nodes, in the format of
// Habitat's workflows. A run is a state machine whose State can be stored at any
// node. It knows no node type, and reaches the phone only through a Host.
package flow

import "encoding/json"

// Limits on a flow and on a run.
const (
	MaxFileBytes     = 4 << 20
	MaxNodes         = 10_000
	MaxVisits        = 1000 // of one path: the main one, or a forked one
	MaxForks         = 256  // in one run
	MaxCallDepth     = 16
	MaxCalledFlows   = 100
	MaxVariables     = 10_000
	MaxVariableBytes = 16 << 20
	MaxStateBytes    = 64 << 20 // of all variables together
)

// A Flow is one file.
type Flow struct {
	Start   string
	Nodes   map[string]*Node // by key
	Order   []string         // the keys, as in the file
	Trigger Value            // a map, or null
}

// A Node is one step of a Flow.
type Node struct {
	Key, ID, Type      string
	Label, Description string
	Params             Value // a map, or null if the node has none
	Next               string
	Branches           map[string]string
	Line               int
}

// A Program is a flow and all that it calls, by the names that the calls use.
type Program struct {
	Main   *Flow
	Called map[string]*Flow
}

// Parse reads a flow.
func Parse(source []byte) (*Flow, error) {
	var root Value
	if err := json.Unmarshal(source, &root); err != nil {
		return nil, err
	}
	f := &Flow{Start: root.Field("start_node_id").Str, Nodes: map[string]*Node{}, Trigger: root.Field("trigger")}
	for _, field := range root.Field("nodes").Fields {
		written := field.Value
		node := &Node{Key: field.Name, ID: field.Name, Type: written.Field("type").Str, Params: written.Field("params"), Next: written.Field("next").Str, Branches: map[string]string{}}
		for _, branch := range written.Field("branches").Fields {
			node.Branches[branch.Name] = branch.Value.Str
		}
		f.Nodes[node.Key], f.Order = node, append(f.Order, node.Key)
	}
	return f, nil
}
