package check

import (
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
)

func pageOf(labels string) adapters.Screen {
	screen := adapters.Screen{Fingerprint: labels}
	for label := range strings.SplitSeq(labels, ", ") {
		screen.Elements = append(screen.Elements, adapters.Element{Label: label})
	}
	return screen
}

func TestOnlyAChangeThatTheTapExplainsProvesIt(t *testing.T) {
	before := pageOf("Pay 9, Reserved for 10 minutes, Sale on mugs, Total, Basket")
	for labels, want := range map[string]bool{
		"Pay 9, Reserved for 10 minutes, Sale on mugs, Total, Basket": false,
		"Pay 8, Reserved for 9 minutes, Sale on mugs, Total, Basket":  false,
		"Pay 9, Reserved for 9 minutes, Sale on hats, Total, Basket":  false,
		"Reserved for 10 minutes, Sale on mugs, Total, Basket":        true,
		"Pay 9, Order placed, Basket":                                 true,
	} {
		if got := ShowsEffect(adapters.Tap, &before.Elements[0], before, pageOf(labels)); got != want {
			t.Errorf("%s: %t", labels, got)
		}
	}
	popup := pageOf("Rate us, Not now")
	if popup.Dialog = adapters.AlertDialog; ShowsEffect(adapters.Tap, &before.Elements[0], before, popup) {
		t.Error("a pop-up proves a tap")
	}
}
