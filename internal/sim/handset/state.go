package handset

import (
	"maps"
	"slices"
)

// Note is one note of the notes app.
type Note struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// Data is what apps store. Clearing an app's data or uninstalling it empties its part.
type Data struct {
	// Account is who is signed in to the shop.
	Account string `json:"account"`
	// Basket has one product name for each unit in the shop's basket.
	Basket []string `json:"basket"`
	// Express is the shop's choice of delivery.
	Express bool `json:"express"`
	// Payments counts the taps on Pay that were charged.
	Payments int `json:"payments"`
	// Rating is the answer to the shop's rating popup, or empty before it.
	Rating string `json:"rating"`
	Notes  []Note `json:"notes"`
}

// State is what a test needs to judge a phone.
type State struct {
	// Package is the app in front, even behind the lock screen.
	Package string `json:"package"`
	// Page is the title of the page shown, whether or not a dialog covers it.
	Page string `json:"page"`
	// Dialog is the title of the open dialog, if any.
	Dialog   string            `json:"dialog"`
	Asleep   bool              `json:"asleep"`
	Locked   bool              `json:"locked"`
	Settings map[string]string `json:"settings"`
	// Fields holds the text of the page's fields by widget id, passwords in clear.
	Fields map[string]string `json:"fields"`
	// Focus is the id of the field that typing goes to, if any.
	Focus string `json:"focus"`
	Data
	// Installed and Running are sorted package ids.
	Installed []string `json:"installed"`
	Running   []string `json:"running"`
	// Granted holds each package's permissions, sorted.
	Granted map[string][]string `json:"granted"`
	Crashes []Crash             `json:"crashes"`
	// Boots is 1 until the first reboot.
	Boots  int    `json:"boots"`
	BootID string `json:"boot_id"`
	Vitals Vitals `json:"vitals"`
}

// State returns a copy of the phone's state. No list or map in it is nil.
func (h *Handset) State() State {
	h.mu.Lock()
	defer h.mu.Unlock()
	top := h.topLocked()
	state := State{
		Package: h.front.ID, Page: h.pageLocked().Title, Asleep: h.asleep, Locked: h.lockScreen != nil,
		Settings: maps.Clone(h.settings), Fields: map[string]string{}, Granted: map[string][]string{},
		Running: slices.Sorted(maps.Keys(h.processes)), Crashes: append([]Crash{}, h.crashes...),
		Data:  Data{Basket: []string{}, Notes: []Note{}},
		Boots: h.boots, BootID: h.bootID, Vitals: h.vitals,
	}
	if top.dialog != nil {
		state.Dialog = top.dialog.Title
	}
	// Laying the page out also fills its fields with their first text.
	if field := h.screenLocked().Field; field != nil {
		state.Focus = field.ID
	}
	for id, field := range top.fields {
		state.Fields[id] = string(field.text)
	}
	for _, app := range h.installedLocked() {
		state.Installed = append(state.Installed, app.ID)
		if granted := h.granted[app.ID]; len(granted) > 0 {
			state.Granted[app.ID] = slices.Sorted(maps.Keys(granted))
		}
		if data := h.data[app.ID]; data != nil {
			state.add(*data)
		}
	}
	slices.Sort(state.Installed)
	return state
}

func (d *Data) add(part Data) {
	d.Account += part.Account
	d.Express = d.Express || part.Express
	d.Rating += part.Rating
	d.Payments += part.Payments
	d.Basket = append(d.Basket, part.Basket...)
	d.Notes = append(d.Notes, part.Notes...)
}
