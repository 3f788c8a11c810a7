package graph

import (
	"cmp"
	"math"
	"slices"
)

const (
	margin      = 24.0
	boxGap      = 28.0
	laneGap     = 18.0
	rowGap      = 18.0
	widestGap   = 80.0
	relaxations = 8

	rise      = 22.0 // of an arrow that comes back, above its box
	highLevel = 8.0
	lowLevel  = 16.0 // has room for a label
	maxLevels = 5
)

// A block is a run of vertices that share one x, so that the arrows between them are straight.
type block struct {
	vertices []*vertex
	placed   bool
}

func (l *layout) place() {
	blocks := l.align()
	for _, b := range blocks {
		l.pack(b)
	}
	slices.SortStableFunc(blocks, func(a, b *block) int { return cmp.Compare(a.vertices[0].x, b.vertices[0].x) })
	for range relaxations {
		slices.Reverse(blocks)
		for _, b := range blocks {
			l.relax(b)
		}
	}
	l.measure()
}

type pair struct{ upper, lower *vertex }

// weight puts lanes first, and then the longest way through the flow. Lanes that go back never line up with a box.
func (p pair) weight() int {
	switch {
	case p.upper.goesBack != p.lower.goesBack:
		return -1
	case p.upper.goesBack || p.upper.onward == p.lower && len(p.upper.above) > 0 && !p.upper.above[0].isBox:
		return math.MaxInt - btoi(!p.upper.goesBack)
	}
	return 2*p.lower.reach + btoi(p.upper.isBox || p.upper.above[0].isBox)
}

// align joins each vertex with at most one of the row above, by links that do not cross.
func (l *layout) align() (blocks []*block) {
	for _, r := range l.rows {
		var pairs, chosen []pair
		for _, v := range r.vertices {
			for _, upper := range v.above {
				pairs = append(pairs, pair{upper, v})
			}
		}
		offCentre := func(p pair) int {
			below, above := p.upper.below, p.lower.above
			return abs(2*p.lower.at-below[0].at-below[len(below)-1].at) + abs(2*p.upper.at-above[0].at-above[len(above)-1].at)
		}
		slices.SortStableFunc(pairs, func(a, b pair) int {
			return cmp.Or(cmp.Compare(b.weight(), a.weight()), cmp.Compare(offCentre(a), offCentre(b)))
		})
		for _, p := range pairs {
			at, taken := slices.BinarySearchFunc(chosen, p, func(a, b pair) int { return cmp.Compare(a.lower.at, b.lower.at) })
			crosses := at > 0 && chosen[at-1].upper.at >= p.upper.at || at < len(chosen) && chosen[at].upper.at <= p.upper.at
			if !taken && !crosses && p.weight() >= 0 {
				chosen, p.lower.block = slices.Insert(chosen, at, p), p.upper.block
			}
		}
		for _, v := range r.vertices {
			if v.block == nil {
				v.block = &block{}
				blocks = append(blocks, v.block)
			}
			v.block.vertices = append(v.block.vertices, v)
		}
	}
	return blocks
}

func abs(n int) int { return max(n, -n) }

func distance(left, right *vertex) float64 {
	if left.isBox && right.isBox {
		return (left.width+right.width)/2 + boxGap
	}
	return (left.width+right.width)/2 + laneGap
}

func (b *block) moveTo(x float64) {
	for _, v := range b.vertices {
		v.x = x
	}
}

// pack puts a block as far left as it can go.
func (l *layout) pack(b *block) {
	if b.placed {
		return
	}
	x := 0.0
	for _, v := range b.vertices {
		if v.at > 0 {
			left := l.rows[v.row].vertices[v.at-1]
			l.pack(left.block)
			x = max(x, left.x+distance(left, v))
		}
	}
	b.placed = true
	b.moveTo(x)
}

// relax moves a block toward those that it is linked to, as far as its neighbours allow.
func (l *layout) relax(b *block) {
	least, most := math.Inf(-1), math.Inf(1)
	var linked []float64
	for _, v := range b.vertices {
		beside := l.rows[v.row].vertices
		if v.at > 0 {
			least = max(least, beside[v.at-1].x+distance(beside[v.at-1], v))
		}
		if v.at+1 < len(beside) {
			most = min(most, beside[v.at+1].x-distance(v, beside[v.at+1]))
		}
		for _, other := range slices.Concat(v.above, v.below) {
			if other.block != b {
				linked = append(linked, other.x)
			}
		}
	}
	if len(linked) > 0 {
		slices.Sort(linked)
		b.moveTo(max(least, min(math.Round((linked[len(linked)/2]+linked[(len(linked)-1)/2])/2), most)))
	}
}

// levels numbers the turns in a row, narrowest first: those below the boxes before it, and those above the boxes after it.
func (r row) levels() (low, high int) {
	var lows, highs []*vertex
	for _, v := range r.vertices {
		switch {
		case v.goesBack && len(v.below) == 0:
			lows = append(lows, v)
		case v.goesBack && v.onward == nil:
			highs = append(highs, v)
		}
	}
	for _, turns := range [][]*vertex{lows, highs} {
		width := func(v *vertex) float64 {
			ends := slices.Concat(v.above, v.below)
			return math.Abs(ends[0].x - ends[len(ends)-1].x)
		}
		slices.SortStableFunc(turns, func(a, b *vertex) int { return cmp.Compare(width(a), width(b)) })
		for i, v := range turns {
			v.level = i % maxLevels
		}
	}
	return min(len(lows), maxLevels), min(len(highs), maxLevels)
}

// measure stacks the rows, further apart where arrows travel far sideways, and moves all inside the margins.
func (l *layout) measure() {
	left, right, y := math.Inf(1), math.Inf(-1), margin
	for i, r := range l.rows {
		height, sideways := 0.0, 0.0
		lowTurns, highTurns := r.levels()
		for _, v := range r.vertices {
			left, right, height = min(left, v.x-v.width/2), max(right, v.x+v.width/2), max(height, v.height)
			for _, next := range v.below {
				if v.goesBack == next.goesBack {
					sideways = max(sideways, math.Abs(v.x-next.x))
				}
			}
		}
		height = max(height, float64(lowTurns-btoi(height == 0))*lowLevel)
		l.rows[i].top, l.rows[i].bottom = y, y+height
		y += height + max(math.Round(min(rowGap+sideways/8, widestGap)), float64(btoi(highTurns > 0))*rise+float64(highTurns)*highLevel)
	}
	for _, r := range l.rows {
		for _, v := range r.vertices {
			v.x += margin - left
		}
	}
	l.width, l.height = right-left+2*margin, y
}
