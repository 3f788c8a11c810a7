// Package local is the offline decider.
package local

import (
	"context"

	"github.com/phonefleet/phonefleet/adapters"
)

type decider struct{}

// New returns a decider that needs no model and no network.
func New() adapters.Decider { return decider{} }

func (decider) Decide(context.Context, adapters.Question) (adapters.Choice, error) {
	return adapters.Choice{}, nil
}
