package handset

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// Surroundings are what the phone's radios, sensors and sockets tell it.
type Surroundings struct {
	// Location is the last fix, if there has been one.
	Location *Fix `json:"location"`
	// Sensors holds the last reading of "light", "proximity" and "accelerometer", for those that have had one.
	Sensors map[string]float64 `json:"sensors"`
	Music   bool               `json:"music"`
	Headset bool               `json:"headset"`
	// Carriers names the SIM in each slot. An empty name is an empty slot.
	Carriers []string `json:"carriers"`
	// Received and Sent are bytes since boot.
	Received int64 `json:"received"`
	Sent     int64 `json:"sent"`
}

// A Fix is a place.
type Fix struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
	Accuracy  float64 `json:"accuracy"` // metres
}

func standardSurroundings() Surroundings {
	return Surroundings{
		Location: &Fix{Latitude: 37.421998, Longitude: -122.084, Accuracy: 5},
		Sensors:  map[string]float64{"light": 120, "proximity": 5, "accelerometer": 0.12},
		Carriers: []string{"Sim Mobile"}, Received: 48_213_504, Sent: 3_145_728,
	}
}

func (s Surroundings) clone() Surroundings {
	s.Sensors, s.Carriers = maps.Clone(s.Sensors), slices.Clone(s.Carriers)
	if s.Location != nil {
		s.Location = new(*s.Location)
	}
	return s
}

// hasSIM reports whether any slot is filled.
func (s Surroundings) hasSIM() bool { return strings.Join(s.Carriers, "") != "" }

// Surroundings returns a copy.
func (h *Handset) Surroundings() Surroundings {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.surroundings.clone()
}

// SetSurroundings replaces them.
func (h *Handset) SetSurroundings(s Surroundings) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.surroundings = s.clone()
}

// Uptime is the time since the last boot.
func (h *Handset) Uptime() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Since(h.bootedAt)
}

// Dial receives a tel: link. It fills the dialler, or with call places the call, which takes a SIM.
func (h *Handset) Dial(ctx context.Context, number string, call bool) error {
	return h.attempt(ctx, KindLink, "tel:"+number, func() error {
		if !call {
			h.messages.Dialler = number
		} else if h.surroundings.hasSIM() {
			h.setLineLocked(OffHook, number)
		}
		return nil
	})
}

// Buttons are the keys on the phone's case.
var Buttons = []Key{KeyPower, "VOLUME_UP", "VOLUME_DOWN", "HEADSETHOOK", "CAMERA"}

// A Press is one push of a button.
type Press struct {
	Key    Key
	Uptime time.Duration
}

// PressButton is a finger on one of the Buttons. Unlike an injected key, WatchButtons sees it, and it is not recorded.
func (h *Handset) PressButton(key Key) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pressLocked(key)
	press := Press{key, time.Since(h.bootedAt)}
	for _, watcher := range h.buttonWatchers {
		select {
		case watcher <- press:
		default: // a kernel's queue overflows too
		}
	}
}

// WatchButtons gives the presses from now until stop is called.
func (h *Handset) WatchButtons() (presses <-chan Press, stop func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	watcher := make(chan Press, 64)
	h.buttonWatchers = append(h.buttonWatchers, watcher)
	return watcher, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.buttonWatchers = slices.DeleteFunc(h.buttonWatchers, func(other chan Press) bool { return other == watcher })
	}
}

// ButtonWatchers counts those who would see a press now.
func (h *Handset) ButtonWatchers() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.buttonWatchers)
}
