package uitree

import "github.com/phonefleet/phonefleet/adapters"

func isEmpty(r adapters.Rect) bool {
	return r.Right <= r.Left || r.Bottom <= r.Top
}

func height(r adapters.Rect) int { return r.Bottom - r.Top }

// clip keeps a node's centre on screen. A window of unknown size clips nothing.
func clip(r, window adapters.Rect) adapters.Rect {
	if isEmpty(window) {
		return r
	}
	return adapters.Rect{
		Left: max(r.Left, window.Left), Top: max(r.Top, window.Top),
		Right: min(r.Right, window.Right), Bottom: min(r.Bottom, window.Bottom),
	}
}

func union(a, b adapters.Rect) adapters.Rect {
	switch {
	case isEmpty(b):
		return a
	case isEmpty(a):
		return b
	}
	return adapters.Rect{
		Left: min(a.Left, b.Left), Top: min(a.Top, b.Top),
		Right: max(a.Right, b.Right), Bottom: max(a.Bottom, b.Bottom),
	}
}

func sideBySide(a, b adapters.Rect) bool {
	return a.Top < b.Bottom && b.Top < a.Bottom
}
