package graph

import (
	"cmp"
	"slices"
)

const sweeps = 4

// depthFirst numbers the vertices as a walk down the arrows meets them, which keeps
// a node's branches in their order. Lanes that go back are not numbered.
func (l *layout) depthFirst(boxes []*box) map[*vertex]int {
	labels := map[*arrow]*vertex{}
	for _, r := range l.routes {
		labels[r.arrow] = r.label
	}
	for _, b := range boxes {
		for i, a := range b.out {
			l.vertices[b].below[i] = labels[a]
		}
	}
	numbers := map[*vertex]int{}
	var visit func(*vertex)
	visit = func(v *vertex) {
		if numbers[v] == 0 && !v.goesBack {
			numbers[v] = len(numbers) + 1
			for _, next := range v.below {
				visit(next)
			}
		}
	}
	for _, b := range boxes {
		visit(l.vertices[b])
	}
	return numbers
}

// order sorts each row by barycentre, and keeps the order with the fewest crossings. A sweep seldom moves
// a whole lane, so it starts with those that go back on the left, on the right, and beside either end.
func (l *layout) order(numbers map[*vertex]int) {
	starts := []func(r route, outward float64) float64{
		func(_ route, outward float64) float64 { return -outward },
		func(_ route, outward float64) float64 { return float64(len(numbers)) + outward },
		func(r route, outward float64) float64 { return float64(numbers[r.to]) - outward },
		func(r route, outward float64) float64 { return float64(numbers[r.from]) - outward },
	}
	var best []row
	fewest := -1
	for _, start := range starts {
		lanes := map[*vertex]float64{}
		for i, r := range l.routes { // the shortest come first, and so lie innermost
			for v := r.label; r.back && v != r.joins; v = v.onward {
				lanes[v] = start(r, float64(i+1)/float64(len(l.routes)+1))
			}
		}
		for _, r := range l.rows {
			r.sort(func(v *vertex) float64 { return float64(numbers[v]) + lanes[v] })
		}
		for sweep := 0; sweep <= sweeps && fewest != 0; sweep++ {
			if crossings := l.crossings(); fewest < 0 || crossings < fewest {
				fewest, best = crossings, nil
				for _, r := range l.rows {
					best = append(best, row{vertices: slices.Clone(r.vertices)})
				}
			}
			l.sweep(sweep%2 == 0)
		}
		if fewest == 0 {
			break
		}
	}
	l.rows = best
	for _, r := range l.rows {
		r.number()
	}
}

func (r row) number() {
	for at, v := range r.vertices {
		v.at = at
	}
}

// sort borrows x, which is placed later, for the key.
func (r row) sort(key func(*vertex) float64) {
	for _, v := range r.vertices {
		v.x = key(v)
	}
	slices.SortStableFunc(r.vertices, func(a, b *vertex) int { return cmp.Compare(a.x, b.x) })
	r.number()
}

func (l *layout) sweep(down bool) {
	rows, toward := slices.Backward(l.rows), func(v *vertex) []*vertex { return v.below }
	if down {
		rows, toward = slices.All(l.rows), func(v *vertex) []*vertex { return v.above }
	}
	for _, r := range rows {
		centre := -1.0 // a vertex with no neighbour stays beside the one before it
		r.sort(func(v *vertex) float64 {
			if neighbours := toward(v); len(neighbours) > 0 {
				sum := 0
				for _, neighbour := range neighbours {
					sum += neighbour.at
				}
				centre = float64(sum) / float64(len(neighbours))
			}
			return centre
		})
	}
}

// crossings counts with a Fenwick tree, since a row may be thousands wide.
func (l *layout) crossings() (count int) {
	for i, r := range l.rows[:len(l.rows)-1] {
		ends, links := make([]int, len(l.rows[i+1].vertices)+1), 0
		for _, v := range r.vertices {
			for _, next := range v.below {
				count += links
				for at := next.at + 1; at > 0; at -= at & -at {
					count -= ends[at]
				}
			}
			for _, next := range v.below {
				links++
				for at := next.at + 1; at < len(ends); at += at & -at {
					ends[at]++
				}
			}
		}
	}
	return count
}
