package handset

// Vitals are the readings that decide whether a phone is fit for work.
type Vitals struct {
	// Battery is in percent.
	Battery  int  `json:"battery"`
	Charging bool `json:"charging"`
	// Celsius is the temperature of the battery.
	Celsius float64 `json:"celsius"`
	// StorageTotal and StorageFree are in bytes.
	StorageTotal int64 `json:"storage_total"`
	StorageFree  int64 `json:"storage_free"`
}

// Vitals returns the current readings.
func (h *Handset) Vitals() Vitals {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.vitals
}

// SetVitals replaces the readings. They never drift by themselves.
func (h *Handset) SetVitals(v Vitals) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.vitals = v
}

// specLocked is the spec with the battery's present charge.
func (h *Handset) specLocked() Spec {
	spec := h.spec
	spec.Battery = h.vitals.Battery
	return spec
}
