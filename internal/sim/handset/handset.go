// Package handset models a phone without naming a platform: apps, their back
// stacks, settings, a laid-out screen and a record of every input. A platform's
// face turns commands into calls on a Handset and its Screen into a dump.
//
// A Handset is safe for concurrent use, and applies inputs one at a time.
package handset

import (
	"errors"
	"maps"
	"slices"
	"sync"
)

const (
	maxSettings     = 1000
	maxSettingBytes = 32 << 10
	maxBackStack    = 64
)

// ErrSettingsFull means a setting was too large or one too many.
var ErrSettingsFull = errors.New("too much data in settings")

// Spec is a phone's hardware and system version.
type Spec struct {
	Serial  string
	Maker   string
	Model   string
	Release string
	Build   string
	// Width and Height are in pixels, and Density in dots per inch.
	Width, Height, Density int
	// Battery is in percent.
	Battery int
}

// Px converts density-independent units to pixels.
func (s Spec) Px(dp int) int { return dp * s.Density / 160 }

// State is what a test needs to judge a phone.
type State struct {
	// Package is the app in front.
	Package string
	// Page is the title of the page in front, whether or not a dialog covers it.
	Page string
	// Dialog is the title of the open dialog, if any.
	Dialog   string
	Asleep   bool
	Settings map[string]string
}

// Handset is one phone.
type Handset struct {
	spec Spec
	home *App
	apps []*App

	mu       sync.Mutex
	front    *App
	stacks   map[string][]*visit
	settings map[string]string
	asleep   bool
	record   []Input
	faults   []*fault
}

// New returns a phone that is awake and shows home.
func New(spec Spec, home *App, apps ...*App) *Handset {
	h := &Handset{spec: spec, home: home, apps: apps}
	h.eraseLocked()
	return h
}

// Spec describes the phone.
func (h *Handset) Spec() Spec { return h.spec }

// Home is the app that the Home key shows.
func (h *Handset) Home() *App { return h.home }

// Apps lists the apps that a person can launch.
func (h *Handset) Apps() []*App { return slices.Clone(h.apps) }

// App finds an installed app, the home app included.
func (h *Handset) App(id string) (*App, bool) {
	for _, app := range append(h.Apps(), h.home) {
		if app.ID == id {
			return app, true
		}
	}
	return nil, false
}

// State returns a copy of the phone's state.
func (h *Handset) State() State {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := State{Package: h.front.ID, Page: h.pageLocked().Title, Asleep: h.asleep, Settings: maps.Clone(h.settings)}
	if dialog := h.topLocked().dialog; dialog != nil {
		state.Dialog = dialog.Title
	}
	return state
}

// SetSetting changes or adds a setting.
func (h *Handset) SetSetting(key, value string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, exists := h.settings[key]
	if len(key)+len(value) > maxSettingBytes || !exists && len(h.settings) >= maxSettings {
		return ErrSettingsFull
	}
	h.settings[key] = value
	return nil
}

// DeleteSetting removes a setting and reports whether it was there.
func (h *Handset) DeleteSetting(key string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, exists := h.settings[key]
	delete(h.settings, key)
	return exists
}

// Stop ends an app, so that its next launch starts from its first page.
func (h *Handset) Stop(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stopLocked(id)
}

func (h *Handset) topLocked() *visit {
	stack := h.stacks[h.front.ID]
	return stack[len(stack)-1]
}

func (h *Handset) pageLocked() Page {
	top := h.topLocked()
	return h.front.Pages[top.page](&Session{h: h, app: h.front, visit: top})
}

func (h *Handset) pushLocked(app *App, page string) {
	stack := h.stacks[app.ID]
	if len(stack) == maxBackStack {
		stack = slices.Delete(stack, 1, 2)
	}
	h.stacks[app.ID] = append(stack, &visit{page: page})
	h.front = app
}

// launchLocked resumes a running app where it was left, as phones do.
func (h *Handset) launchLocked(app *App) (resumed bool) {
	if len(h.stacks[app.ID]) == 0 {
		h.pushLocked(app, app.Start)
		return false
	}
	h.front = app
	return true
}

func (h *Handset) stopLocked(id string) {
	delete(h.stacks, id)
	if h.front.ID == id {
		h.launchLocked(h.home)
	}
}

func (h *Handset) backLocked() {
	stack := h.stacks[h.front.ID]
	switch top := h.topLocked(); {
	case top.dialog != nil:
		top.dialog = nil
	case len(stack) > 1:
		h.stacks[h.front.ID] = stack[:len(stack)-1]
	default:
		h.stopLocked(h.front.ID)
	}
}

func (h *Handset) eraseLocked() {
	h.stacks = make(map[string][]*visit)
	h.settings = make(map[string]string)
	for _, app := range append(h.Apps(), h.home) {
		maps.Copy(h.settings, app.Defaults)
	}
	h.launchLocked(h.home)
}
