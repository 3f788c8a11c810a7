package harmony

import (
	"image"

	"github.com/phonefleet/phonefleet/adapters"
)

// area gives a Rect the standard library's geometry.
func area(r adapters.Rect) image.Rectangle {
	return image.Rectangle{Min: image.Pt(r.Left, r.Top), Max: image.Pt(r.Right, r.Bottom)}
}

func rectOf(a image.Rectangle) adapters.Rect {
	return adapters.Rect{Left: a.Min.X, Top: a.Min.Y, Right: a.Max.X, Bottom: a.Max.Y}
}

func holds(r adapters.Rect, point adapters.Point) bool {
	return image.Point(point).In(area(r))
}

// inset moves point at least margin pixels inside display, whose size may be unknown.
// uitest refuses a coordinate of 0.
func inset(point adapters.Point, display adapters.Rect, margin int) adapters.Point {
	if !area(display).Empty() {
		point = adapters.Point{X: min(point.X, display.Right-margin), Y: min(point.Y, display.Bottom-margin)}
	}
	return adapters.Point{X: max(point.X, margin), Y: max(point.Y, margin)}
}
