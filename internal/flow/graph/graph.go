// Package graph draws a flow, as a layered SVG picture or as Mermaid text.
package graph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
)

const maxDetails = 3 // parameters shown in a box

// A Picture is what is drawn of one flow.
type Picture struct {
	title string
	boxes []*box // the start mark comes first
}

// A box is a node, or else a note: the start mark, or a reference that names no node.
type box struct {
	node        *flow.Node // nil for a note
	title       string
	details     []string
	shape       shape
	category    category
	unreachable bool
	out         []*arrow
}

func (b *box) key() string {
	if b.node == nil {
		return b.title
	}
	return clipped(b.node.Key, titleSize)
}

type shape int

const (
	stepShape shape = iota
	choiceShape
	noteShape
)

type arrow struct {
	from, to *box
	kind     kind
	label    string
}

// A category gives boxes their colour.
type category struct{ name, colour string }

var (
	categories = []category{
		{"Control", "#d97706"}, {"Screen interaction", "#2563eb"}, {"Data and time", "#0d9488"}, {"Files and storage", "#a16207"},
		{"Apps and system control", "#7c3aed"}, {"Device readings", "#65a30d"}, {"Calls and SMS", "#db2777"},
		{"Network and AI", "#0ea5e9"}, {"Feedback and media", "#c026d3"}, otherCategory, broken,
	}
	otherCategory = category{"Other", "#64748b"}
	broken        = category{"Unknown type or node", "#dc2626"}
)

// A kind gives arrows their look. Dashes and labels tell them apart where colours do not.
type kind struct{ id, name, colour, dashes string }

var (
	nextKind  = kind{"next", "next", "#7d8898", ""}
	yesKind   = kind{"yes", "true, success", "#1a9e52", ""}
	noKind    = kind{"no", "false, error", "#e5484d", ""}
	loopKind  = kind{"loop", "loop body", "#3b82f6", "7 3"}
	retryKind = kind{"retry", "retry", "#d97706", "7 3 2 3"}
	forkKind  = kind{"fork", "fork", "#a260f0", "2 3"}
	kinds     = []kind{nextKind, yesKind, noKind, loopKind, retryKind, forkKind}
)

// New takes any flow that loads, so that a picture can show what lint refuses.
func New(title string, f *flow.Flow, types flow.Catalogue) *Picture {
	start := &box{title: "start", shape: noteShape}
	if trigger := f.Trigger.Field("type").Str; trigger != "" {
		start.title = clipped("start: "+trigger, titleSize)
	}
	p := &Picture{title: plain(title), boxes: []*box{start}}
	reached, known := flow.Reachable(f, types)
	byKey := map[string]*box{}
	for _, key := range f.Order {
		byKey[key] = nodeBox(f.Nodes[key], types[f.Nodes[key].Type])
		byKey[key].unreachable = known && !reached[key]
		p.boxes = append(p.boxes, byKey[key])
	}
	start.out = []*arrow{{from: start, to: byKey[f.Start], kind: nextKind}}
	for _, key := range f.Order {
		from := byKey[key]
		for _, edge := range flow.Edges(from.node, types) {
			to := byKey[edge.To]
			if to == nil {
				to = &box{title: clipped(edge.To, titleSize), shape: noteShape, unreachable: from.unreachable}
				if len(flow.Placeholders(edge.To)) == 0 {
					to.title, to.category = to.title+" ?", broken
				}
				p.boxes = append(p.boxes, to)
			}
			kind, label := styleOf(edge, types[from.node.Type])
			from.out = append(from.out, &arrow{from: from, to: to, kind: kind, label: clipped(label, detailSize)})
		}
		// A body comes before what follows it.
		follows := func(a *arrow) int { return btoi(a.kind != loopKind && a.kind != retryKind) }
		slices.SortStableFunc(from.out, func(a, b *arrow) int { return follows(a) - follows(b) })
	}
	return p
}

func nodeBox(node *flow.Node, t *flow.Type) *box {
	b := &box{node: node, title: clipped(cmp.Or(plain(node.Label), node.Key), titleSize), category: broken}
	heading := strings.TrimPrefix(node.Type, "ACTION_")
	if plain(node.Label) != "" {
		heading += " · " + node.Key
	}
	b.details = []string{clipped(heading, detailSize)}
	if t == nil {
		return b
	}
	b.category = otherCategory
	if at := slices.IndexFunc(categories, func(c category) bool { return c.name == t.Category }); at >= 0 {
		b.category = categories[at]
	}
	if len(t.Branches) > 0 {
		b.shape = choiceShape
	}
	for _, param := range t.Params {
		// A picture is passed around more freely than its file.
		hidden := param.Name == "password" || param.Name == "headers" || param.Kind == flow.NodeParam || param.Kind == flow.NodesParam
		if written := node.Written(param); !written.IsNull() && !hidden && len(b.details) <= maxDetails {
			b.details = append(b.details, clipped(param.Name+": "+written.Text(), detailSize))
		}
	}
	return b
}

func styleOf(edge flow.Edge, t *flow.Type) (_ kind, label string) {
	switch edge.Kind {
	case flow.NextEdge:
		return nextKind, ""
	case flow.ForkEdge:
		return forkKind, "fork"
	case flow.LoopEdge:
		return loopKind, "each"
	case flow.RetryEdge:
		return retryKind, "try"
	}
	switch cmp.Or(cmp.Or(t, &flow.Type{}).BranchAliases[edge.Label], edge.Label) {
	case "true", "success":
		return yesKind, edge.Label
	case "false", "error":
		return noKind, edge.Label
	case "body_node":
		return loopKind, edge.Label
	}
	return nextKind, edge.Label
}

// used returns what a legend has to explain.
func (p *Picture) used() (usedCategories []category, usedKinds []kind, unreachable bool) {
	hasCategory, hasKind := map[category]bool{}, map[kind]bool{}
	for _, b := range p.boxes {
		hasCategory[b.category], unreachable = true, unreachable || b.unreachable
		for _, a := range b.out {
			hasKind[a.kind] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(categories), func(c category) bool { return !hasCategory[c] }),
		slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return !hasKind[k] }), unreachable
}
