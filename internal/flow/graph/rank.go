package graph

import (
	"cmp"
	"slices"
)

// maxLaneVertices bounds the work of a layout. Past it, the longest arrows end in a note that names their target.
const maxLaneVertices = 100_000

// A vertex takes room in a row: a box, an arrow's label, or a point that arrows pass through.
// Boxes are in the even rows, and labels in the odd ones.
type vertex struct {
	row, at       int // at is its place in the row
	width, height float64
	x             float64 // of its centre
	isBox         bool
	goesBack      bool
	// level keeps apart the arrows that turn round in one row.
	level        int
	above, below []*vertex
	// reach is the length of the longest way down from here.
	reach int
	block *block
	// onward is the next vertex of a lane, or nil at its end.
	onward *vertex
}

type row struct {
	vertices    []*vertex
	top, bottom float64
}

// A route is the way of one arrow.
type route struct {
	arrow    *arrow
	from, to *vertex
	label    *vertex // the first of the lane
	// joins is where it meets the lane of an earlier arrow, or nil.
	joins *vertex
	back  bool
}

// A layout is a picture's boxes and arrows in layers.
type layout struct {
	boxes         []*box
	vertices      map[*box]*vertex
	routes        []route
	rows          []row
	lanes         map[laneKey]*vertex
	width, height float64
}

// laneKey lets arrows of one kind to one box share a lane, so that a common error handler costs one line.
type laneKey struct {
	to   *vertex
	kind kind
	row  int
	back bool
}

func layOut(p *Picture) *layout {
	l := &layout{boxes: slices.Clone(p.boxes), vertices: map[*box]*vertex{}, lanes: map[laneKey]*vertex{}}
	ranks, visited := rank(p.boxes)
	for _, b := range visited {
		l.addBox(b, 2*ranks[b])
	}
	var arrows []*arrow
	for _, b := range visited {
		arrows = append(arrows, b.out...)
	}
	span := func(a *arrow) int { return max(ranks[a.to]-ranks[a.from], ranks[a.from]-ranks[a.to]+2) }
	slices.SortStableFunc(arrows, func(a, b *arrow) int { return cmp.Compare(span(a), span(b)) })
	for _, a := range arrows {
		l.addRoute(a)
	}
	for _, r := range slices.Backward(l.rows) {
		for _, v := range r.vertices {
			for _, next := range v.below {
				if !next.goesBack {
					v.reach = max(v.reach, next.reach+btoi(next.isBox))
				}
			}
		}
	}
	l.order(l.depthFirst(visited))
	l.place()
	return l
}

// rank puts each box below all that lead to it, save by an arrow that closes a cycle
// or comes from an unreachable box. It also lists the boxes depth first.
func rank(boxes []*box) (ranks map[*box]int, visited []*box) {
	ranks = map[*box]int{}
	open := map[*box]bool{}
	forward := map[*box][]*box{}
	var finished []*box
	var visit func(*box)
	visit = func(b *box) {
		ranks[b], open[b], visited = btoi(b != boxes[0]), true, append(visited, b)
		for _, a := range b.out {
			if _, seen := ranks[a.to]; !seen {
				visit(a.to)
			}
			if !open[a.to] && b.unreachable == a.to.unreachable {
				forward[b] = append(forward[b], a.to)
			}
		}
		open[b], finished = false, append(finished, b)
	}
	for _, b := range boxes {
		if _, seen := ranks[b]; !seen {
			visit(b)
		}
	}
	for _, b := range slices.Backward(finished) {
		for _, next := range forward[b] {
			ranks[next] = max(ranks[next], ranks[b]+1)
		}
	}
	return ranks, visited
}

func (l *layout) add(v *vertex) *vertex {
	for len(l.rows) <= v.row+1 {
		l.rows = append(l.rows, row{})
	}
	l.rows[v.row].vertices = append(l.rows[v.row].vertices, v)
	return v
}

func (l *layout) addBox(b *box, row int) *vertex {
	width, height := b.size()
	l.vertices[b] = l.add(&vertex{row: row, width: width, height: height, isBox: true})
	return l.vertices[b]
}

func link(a, b *vertex) {
	if a.row > b.row {
		a, b = b, a
	}
	a.below, b.above = append(a.below, b), append(b.above, a)
}

// addRoute leads an arrow out of the bottom of one box and into the top of another.
// One that goes back turns below its box and climbs a lane of its own.
func (l *layout) addRoute(a *arrow) {
	r := route{arrow: a, from: l.vertices[a.from], to: l.vertices[a.to]}
	r.back = r.to.row <= r.from.row
	step, first := 1, r.from.row+2
	if r.back {
		step, first = -1, r.from.row
	}
	key := func(row int) laneKey { return laneKey{to: r.to, kind: a.kind, row: row, back: r.back} }
	last := r.to.row - 1
	if (r.back || first < last) && len(l.lanes) > maxLaneVertices && l.lanes[key(first)] == nil {
		note := &box{title: "go to " + a.to.key(), shape: noteShape}
		l.boxes = append(l.boxes, note)
		r.to, r.back, step, first, last = l.addBox(note, r.from.row+2), false, 1, r.from.row+2, r.from.row+1
	}
	r.label = l.add(&vertex{row: r.from.row + 1, goesBack: r.back})
	r.label.width, r.label.height = a.size()
	link(r.from, r.label)
	previous, joined := r.label, false
	for row := first; row != last+step && !joined; row += step {
		if joined = l.lanes[key(row)] != nil; !joined {
			l.lanes[key(row)] = l.add(&vertex{row: row, goesBack: r.back})
		}
		previous.onward = l.lanes[key(row)]
		link(previous, previous.onward)
		previous = previous.onward
	}
	if joined {
		r.joins = previous
	} else {
		link(previous, r.to)
	}
	l.routes = append(l.routes, r)
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}
