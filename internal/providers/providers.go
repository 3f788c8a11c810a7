// Package providers builds the deciders that the environment configures.
package providers

import (
	"fmt"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/local"
)

// A Set holds the providers that a task may name.
type Set struct {
	Deciders map[string]adapters.Decider
	// Default serves a task that names no provider.
	Default string
}

// FromEnv builds the providers without contacting any of them.
func FromEnv(_ func(string) string, _ int) (Set, error) {
	return Set{Deciders: map[string]adapters.Decider{"local": local.New()}, Default: "local"}, nil
}

// Missing says why the named provider cannot be used, or is nil if it can.
func (s Set) Missing(name string) error {
	if s.Deciders[name] != nil {
		return nil
	}
	return fmt.Errorf("unknown provider %q: use local", name)
}
