package web

import (
	"encoding/json"
	"html/template"
	"slices"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/graph"
	"github.com/phonefleet/phonefleet/internal/flow/nodes"
	"github.com/phonefleet/phonefleet/internal/report/view"
	"github.com/phonefleet/phonefleet/internal/task"
)

// maxDrawn is far more nodes than anyone can read, and keeps a page small.
const maxDrawn = 1000

var nodeTypes = nodes.Catalogue()

// A graphView has no SVG if the flow is too large to draw.
type graphView struct {
	SVG   template.HTML
	Nodes []nodeView
	// Traced says that the nodes show a run.
	Traced bool
}

type nodeView struct {
	*flow.Node
	Category, Summary string
	Settings          []setting
	Edges             []flow.Edge

	// Standing is visited, failed, current, or empty.
	Standing string
	Visits   int
	Taken    string // the keys that the run went to, as JSON
}

type setting struct{ Name, Value string }

func newGraph(title string, f *flow.Flow) *graphView {
	if len(f.Order) > maxDrawn {
		return &graphView{}
	}
	shown := &graphView{SVG: template.HTML(graph.New(title, f, nodeTypes).SVG())} // the graph escapes every text
	for _, key := range f.Order {
		node := nodeView{Node: f.Nodes[key], Edges: flow.Edges(f.Nodes[key], nodeTypes)}
		if kind := nodeTypes[node.Type]; kind != nil {
			node.Category, node.Summary = kind.Category, kind.Summary
			for _, param := range kind.Params {
				if written := node.Written(param); !written.IsNull() && (param.Name == "password" || param.Name == "headers") {
					node.Settings = append(node.Settings, setting{param.Name, "(hidden)"})
				} else if !written.IsNull() {
					node.Settings = append(node.Settings, setting{param.Name, view.Clip(written.Text(), 300)})
				}
			}
		}
		shown.Nodes = append(shown.Nodes, node)
	}
	return shown
}

// trace marks where a run has been, and where it stands or stopped.
func (g *graphView) trace(state *flow.State, status task.Status) {
	g.Traced = true
	for i := range g.Nodes {
		node := &g.Nodes[i]
		left := state.Trail[node.Key]
		isOpen := slices.ContainsFunc(state.Paths, func(p *flow.Path) bool { return p.Open != nil && p.Place == flow.Place{Key: node.Key} })
		switch {
		case isOpen && status != task.Failed:
			node.Standing = "current"
		case isOpen || left.Failed:
			node.Standing = "failed"
		case left.Visits > 0:
			node.Standing = "visited"
		}
		taken, _ := json.Marshal(append([]string{}, left.Next...)) // texts always encode
		node.Visits, node.Taken = left.Visits, string(taken)
	}
}
