package web

import (
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/screen"
)

// maxInspected bounds the work of naming elements, which grows with the square of their number.
const maxInspected = 500

// selectorFor returns the parameters with which ACTION_CLICK taps an element. Each is tried with that node's own matcher.
// It prefers an id, then a text, then counting, and last a pixel.
func selectorFor(on adapters.Screen, element adapters.Element) string {
	var candidates []string
	if element.ID != "" {
		candidates = append(candidates, "id:"+element.ID[strings.LastIndexByte(element.ID, '/')+1:])
	}
	firstLine, _, _ := strings.Cut(element.Label, " | ")
	candidates = slices.DeleteFunc(append(candidates, element.Text, element.Description, firstLine), func(target string) bool {
		return strings.TrimSpace(target) == "" || len(flow.Placeholders(target)) > 0
	})
	// A row's own text will do, unless that is a control of its own.
	reaches := func(match adapters.Element) bool {
		b, at := element.Bounds, match.Bounds.Center()
		inside := strings.HasPrefix(match.Path, element.Path+".") && image.Pt(at.X, at.Y).In(image.Rect(b.Left, b.Top, b.Right, b.Bottom))
		return match.Path == element.Path || inside && element.Clickable && !match.Clickable
	}
	for _, counting := range []bool{false, true} {
		for _, target := range candidates {
			exact := !strings.HasPrefix(target, "id:")
			matches := screen.Find(on, target, exact)
			at := slices.IndexFunc(matches, reaches)
			if at < 0 || len(matches) > 1 && !counting {
				continue
			}
			quoted, _ := flow.String(target).MarshalJSON() // a text always encodes
			params := `{"target": ` + string(quoted)
			if exact {
				params += `, "exact": true`
			}
			if at > 0 {
				params += fmt.Sprintf(`, "occurrence": %d`, at)
			}
			return params + "}"
		}
	}
	return fmt.Sprintf(`{"target": "%d,%d"}`, element.Bounds.Center().X, element.Bounds.Center().Y)
}
