package handset

import "maps"

// Load stops every app, shows the home screen, and replaces what the apps store, by app id.
// The settings go on top of the factory's.
func (h *Handset) Load(settings map[string]string, data map[string]Data) error {
	h.mu.Lock()
	h.processes, h.data = map[string]*process{}, map[string]*Data{}
	for _, app := range h.installedLocked() {
		maps.Copy(h.settings, app.Defaults)
		if stored, given := data[app.ID]; given {
			h.data[app.ID] = &stored
		}
	}
	h.launchLocked(h.home)
	h.mu.Unlock()
	for key, value := range settings {
		if err := h.SetSetting(key, value); err != nil {
			return err
		}
	}
	return nil
}
