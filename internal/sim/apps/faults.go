package apps

import "github.com/phonefleet/phonefleet/internal/sim/handset"

const (
	shopRenamed      = "shop-renamed"
	shopBroken       = "shop-broken"
	shopBrokenNarrow = "shop-broken-narrow"

	narrowScreen = 1000 // pixels
)

// Faults are the builds of the shop that a test can stage, on either platform.
var Faults = []handset.Fault{
	{Name: shopRenamed, Description: `The shop's buttons read "Log in", "Add to cart" and "Place order", and work as before.`},
	{Name: shopBroken, Description: "The shop's button that adds to the basket does nothing. With a count of times, it is a flaky bug."},
	{Name: shopBrokenNarrow, Description: "Likewise, but only on a model whose screen is less than 1000 pixels wide."},
}

func renamed(s *handset.Session, usual, other string) string {
	if s.Staged(shopRenamed) {
		return other
	}
	return usual
}

func dropsAddition(s *handset.Session) bool {
	return s.Strikes(shopBroken) || s.Spec().Width < narrowScreen && s.Strikes(shopBrokenNarrow)
}
