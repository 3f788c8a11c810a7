package sim

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/phonefleet/phonefleet/internal/sim/android"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/harmony"
	"github.com/phonefleet/phonefleet/internal/sim/hdc"
)

// ErrUnknownFault means that a phone's platform has no fault of that name.
var ErrUnknownFault = errors.New("unknown fault")

// Fault is a misbehaviour that can be staged by name.
type Fault = handset.Fault

// Faults lists what can be staged on a phone of the given platform.
func Faults(platform string) []Fault {
	if platform == handset.Android {
		return slices.Concat(android.Faults(), apps.Faults)
	}
	descriptions := maps.Clone(harmony.Faults)
	maps.Copy(descriptions, hdc.Faults)
	var faults []Fault
	for _, name := range slices.Sorted(maps.Keys(descriptions)) {
		faults = append(faults, Fault{Name: name, Description: descriptions[name]})
	}
	return append(faults, apps.Faults...)
}

// Stage makes one of the platform's Faults strike that many times, or until
// Clear if times is 0.
func (p *Phone) Stage(name string, times int) error {
	switch {
	case !slices.ContainsFunc(Faults(p.Platform()), func(f Fault) bool { return f.Name == name }):
		return fmt.Errorf("%w %q on %s", ErrUnknownFault, name, p.Platform())
	case times < 0:
		return fmt.Errorf("fault %s cannot strike %d times; give a count, or 0 for until cleared", name, times)
	}
	p.handset.Stage(name, times)
	return nil
}

// Clear ends a fault, if it is staged.
func (p *Phone) Clear(name string) { p.handset.Clear(name) }
