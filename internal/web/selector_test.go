package web

import (
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

func TestSelectorLeadsToItsElement(t *testing.T) {
	screen, wants := adapters.Screen{Package: "app"}, []string{}
	add := func(e adapters.Element, top int, want string) {
		e.Package, e.Bounds = "app", adapters.Rect{Top: top, Right: 200, Bottom: top + 100}
		screen.Elements, wants = append(screen.Elements, e), append(wants, want)
	}
	add(adapters.Element{Path: "0", ID: "app:id/pay", Text: "Pay", Label: "Pay", Clickable: true}, 0, `{"target": "id:pay"}`)
	add(adapters.Element{Path: "1", ID: "app:id/row", Label: `Blue "mug" | 12.00`, Clickable: true}, 100, `{"target": "Blue \"mug\"", "exact": true}`)
	add(adapters.Element{Path: "1.0", Text: `Blue "mug"`, Label: `Blue "mug"`}, 100, `{"target": "Blue \"mug\"", "exact": true}`)
	add(adapters.Element{Path: "2", ID: "app:id/row", Clickable: true}, 200, `{"target": "id:row", "occurrence": 1}`)
	add(adapters.Element{Path: "3", Text: "${price}", Label: "${price}"}, 300, `{"target": "100,350"}`)
	for n, element := range screen.Elements {
		if got := selectorFor(screen, element); got != wants[n] {
			t.Errorf("element %s: got %s, want %s", element.Path, got, wants[n])
		}
	}
}
