package handset

import (
	"maps"
	"slices"
)

// Fault describes a misbehaviour that a face can stage by name.
type Fault struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Stage makes the named fault strike that many times, or until Clear if times
// is 0. The handset gives names no meaning and checks none: the faces do.
func (h *Handset) Stage(name string, times int) {
	defer h.notify()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults[name] = max(0, times)
}

// Clear ends a fault, if it is staged.
func (h *Handset) Clear(name string) {
	defer h.notify()
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.faults, name)
}

// Strikes reports whether a fault is staged, and uses up one of its times.
func (h *Handset) Strikes(name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.strikesLocked(name)
}

// Strikes is the handset's, for an app.
func (s *Session) Strikes(name string) bool {
	return slices.Contains(s.app.Faults, name) || s.h.strikesLocked(name)
}

// Staged is the handset's, for an app.
func (s *Session) Staged(name string) bool {
	_, staged := s.h.faults[name]
	return staged || slices.Contains(s.app.Faults, name)
}

func (h *Handset) strikesLocked(name string) bool {
	left, staged := h.faults[name]
	switch {
	case left == 1:
		delete(h.faults, name)
	case left > 1:
		h.faults[name]--
	}
	return staged
}

// Staged reports whether a fault is staged, and uses nothing up.
func (h *Handset) Staged(name string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, staged := h.faults[name]
	return staged
}

// Faults returns the staged faults, each with the times it has left.
func (h *Handset) Faults() map[string]int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.faults)
}

// OnChange has Stage, Clear and Reboot call listener before they return. The
// listener may use the handset.
func (h *Handset) OnChange(listener func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listeners = append(h.listeners, listener)
}

func (h *Handset) notify() {
	h.mu.Lock()
	listeners := slices.Clone(h.listeners)
	h.mu.Unlock()
	for _, listener := range listeners {
		listener()
	}
}
