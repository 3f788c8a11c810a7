package apps

import (
	"fmt"
	"slices"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// DataByApp splits data among the apps that store it, and refuses what they could not hold.
func DataByApp(spec handset.Spec, data handset.Data) (map[string]handset.Data, error) {
	if len(data.Basket) > maxBasket || len(data.Notes) > maxNotes {
		return nil, fmt.Errorf("the basket holds %d units and Notes %d notes; give fewer", maxBasket, maxNotes)
	}
	products := catalogue(spec)
	for _, name := range data.Basket {
		if !slices.ContainsFunc(products, func(p product) bool { return p.name == name }) {
			return nil, fmt.Errorf("the shop has no %.60q; name a product such as %q", name, products[0].name)
		}
	}
	notes := handset.Data{Notes: data.Notes}
	data.Notes = nil
	return map[string]handset.Data{newShop(spec).ID: data, NotesID: notes}, nil
}
