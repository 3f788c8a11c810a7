package screen

import (
	"fmt"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

var regionParam = flow.Param{Name: "region", Doc: "Where the element's centre must lie: top, bottom, left, right, center, or four fractions such as 0,0.5,1,1."}

// A region holds the left, top, right and bottom edges as fractions of the window. The zero value is everywhere.
type region [4]float64

var namedRegions = map[string]region{
	"": {}, "top": {0, 0, 1, .5}, "bottom": {0, .5, 1, 1}, "left": {0, 0, .5, 1}, "right": {.5, 0, 1, 1}, "center": {.25, .25, .75, .75},
}

func parseRegion(text string) (region, error) {
	r, ok := namedRegions[text]
	if parts := strings.Split(text, ","); len(parts) == len(r) {
		ok = true
		for i, part := range parts {
			n, isNumber := flow.ParseNumber(part)
			r[i], ok = n, ok && isNumber && n >= 0 && n <= 1
		}
		ok = ok && r[0] < r[2] && r[1] < r[3]
	}
	if !ok {
		return region{}, fmt.Errorf("the region %.80q is not top, bottom, left, right, center, or four fractions from 0 to 1: left, top, right, bottom", text)
	}
	return r, nil
}

func (r region) keep(s adapters.Screen, elements []adapters.Element) []adapters.Element {
	if r == (region{}) {
		return elements
	}
	window := s.Bounds
	if size(window) == 0 {
		window = adapters.Rect{Right: 1080, Bottom: 2400}
	}
	from, to := pointIn(window, r[0], r[1]), pointIn(window, r[2], r[3])
	return keep(elements, func(e adapters.Element) bool {
		return holds(adapters.Rect{Left: from.X, Top: from.Y, Right: to.X, Bottom: to.Y}, e.Bounds.Center())
	})
}

func pointIn(area adapters.Rect, across, down float64) adapters.Point {
	return adapters.Point{X: area.Left + int(across*float64(area.Right-area.Left)), Y: area.Top + int(down*float64(area.Bottom-area.Top))}
}

func holds(area adapters.Rect, p adapters.Point) bool {
	return p.X >= area.Left && p.X < area.Right && p.Y >= area.Top && p.Y < area.Bottom
}

func size(r adapters.Rect) int { return max(0, r.Right-r.Left) * max(0, r.Bottom-r.Top) }
