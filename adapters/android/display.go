package android

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/adb"
)

var sizeLine = regexp.MustCompile(`(?m)^(Physical|Override) size: (\d{1,5})x(\d{1,5})`)

// parseSize prefers an override, since dumps and taps are in its pixels.
func parseSize(report string) (size adapters.Rect) {
	for _, m := range sizeLine.FindAllStringSubmatch(report, -1) {
		if m[1] == "Override" || areaOf(size) == 0 {
			size.Right, _ = strconv.Atoi(m[2])
			size.Bottom, _ = strconv.Atoi(m[3])
		}
	}
	return size
}

// measure gives bounds to a screen whose windows had none, if the phone tells its size.
func (d *device) measure(ctx context.Context, screen *adapters.Screen) error {
	report, err := d.ask(ctx, adb.Cmd("wm size"))
	size := parseSize(report)
	// The report takes no account of rotation.
	if slices.ContainsFunc(screen.Elements, func(e adapters.Element) bool { return e.Bounds.Right > size.Right && e.Bounds.Right <= size.Bottom }) {
		size.Right, size.Bottom = size.Bottom, size.Right
	}
	screen.Bounds = size
	return err
}
