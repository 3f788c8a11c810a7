// Package handset models a phone without naming a platform: apps, their back
// stacks, settings, a laid-out screen and a record of every input. A platform's
// face turns commands into calls on a Handset and its Screen into a dump.
//
// A Handset is safe for concurrent use, and applies inputs one at a time.
package handset

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	maxSettings     = 1000
	maxSettingBytes = 32 << 10
	maxBackStack    = 64
)

// errSettingsFull means a setting was too large or one too many.
var errSettingsFull = errors.New("too much data in settings")

// Handset is one phone.
type Handset struct {
	spec        Spec
	home        *App
	factoryApps []*App

	mu        sync.Mutex
	apps      []*App
	front     *App
	processes map[string]*process
	lastPID   int
	settings  map[string]string
	data      map[string]*Data
	granted   map[string]map[string]bool
	vitals    Vitals
	rawDump   []byte

	asleep bool
	lock   Lock
	pin    string
	// lockScreen is nil while the phone is unlocked.
	lockScreen *visit
	boots      int
	bootID     string

	bootedAt       time.Time
	messages       Messages
	surroundings   Surroundings
	buttonWatchers []chan Press

	log    []LogEntry
	logSeq int
	// logGrew is made for whoever waits, and closed by the next entry.
	logGrew chan struct{}
	crashes []Crash

	record    []Input
	traps     []*trap
	faults    map[string]int
	listeners []func()
}

// process is a running app.
type process struct {
	app   *App
	pid   int
	stack []*visit
	hung  bool
}

func (p *process) top() *visit { return p.stack[len(p.stack)-1] }

// visit is one entry of an app's back stack.
type visit struct {
	page, arg string
	scroll    int
	fields    map[string]*textField
	focus     string
	memory    map[string]string
	dialog    *Dialog
}

func (v *visit) field(id string) *textField {
	if v.fields == nil {
		v.fields = map[string]*textField{}
	}
	if v.fields[id] == nil {
		v.fields[id] = &textField{}
	}
	return v.fields[id]
}

func (v *visit) closeDialog() {
	v.dialog = nil
	delete(v.fields, dialogFieldID)
}

// New returns a phone that is awake and shows home.
func New(spec Spec, home *App, apps ...*App) *Handset {
	h := &Handset{
		spec: spec, home: home, factoryApps: apps, lastPID: 2000, lock: NoLock, faults: map[string]int{},
		vitals: Vitals{Battery: spec.Battery, Charging: true, Celsius: 28.4, StorageTotal: 128e9, StorageFree: 96e9},
	}
	h.surroundings = standardSurroundings()
	h.eraseLocked()
	h.bootLocked()
	return h
}

// Spec describes the phone.
func (h *Handset) Spec() Spec { return h.spec }

// Home is the app that the Home key shows.
func (h *Handset) Home() *App { return h.home }

// PID is the id of an app's process, new at each cold start, or 0 if it is not running.
func (h *Handset) PID(id string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p := h.processes[id]; p != nil {
		return p.pid
	}
	return 0
}

// Settings returns a copy of the settings.
func (h *Handset) Settings() map[string]string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.settings)
}

// SetSetting changes or adds a setting.
func (h *Handset) SetSetting(key, value string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, exists := h.settings[key]
	if len(key)+len(value) > maxSettingBytes || !exists && len(h.settings) >= maxSettings {
		return errSettingsFull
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

// Stop ends an app, so that its next launch starts from its first page. It is
// recorded, but never held or dropped.
func (h *Handset) Stop(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.recordLocked(Input{Kind: KindStop, Target: id})
	h.stopLocked(id)
}

// topLocked is the visit that the display shows.
func (h *Handset) topLocked() *visit {
	if h.lockScreen != nil {
		return h.lockScreen
	}
	return h.processes[h.front.ID].top()
}

func (h *Handset) pageLocked() Page {
	if h.lockScreen != nil {
		return h.lockPageLocked()
	}
	top := h.topLocked()
	return h.front.Pages[top.page](&Session{h: h, app: h.front, visit: top})
}

// processLocked is nil unless the app runs. A page of the system's that has the app's id does not count.
func (h *Handset) processLocked(app *App) *process {
	if p := h.processes[app.ID]; p != nil && p.app.Start == app.Start {
		return p
	}
	return nil
}

func (h *Handset) pushLocked(app *App, page, arg string) {
	p := h.processLocked(app)
	if p == nil {
		h.lastPID++
		p = &process{app: app, pid: h.lastPID}
		h.processes[app.ID] = p
		h.logLocked(LogEntry{PID: SystemPID, Level: "I", Tag: "AppManager", Message: fmt.Sprintf("Start proc %d:%s", p.pid, app.ID)})
	}
	if len(p.stack) == maxBackStack {
		p.stack = slices.Delete(p.stack, 1, 2)
	}
	p.stack = append(p.stack, &visit{page: page, arg: arg})
	h.bringLocked(app)
}

// launchLocked resumes a running app where it was left, as phones do.
func (h *Handset) launchLocked(app *App) (resumed bool) {
	if h.processLocked(app) == nil {
		h.pushLocked(app, app.Start, "")
		if slices.Contains(app.Faults, CrashAtLaunch) {
			h.crashLocked(app, Exception, "the start page has no layout")
		}
		return false
	}
	h.bringLocked(app)
	return true
}

// bringLocked also takes down a crash dialog, which belongs to no page.
func (h *Handset) bringLocked(app *App) {
	if home := h.processes[h.home.ID]; home != nil {
		if top := home.top(); top.dialog != nil && top.dialog.Kind == CrashDialog {
			top.closeDialog()
		}
	}
	h.front = app
}

func (h *Handset) stopLocked(id string) {
	delete(h.processes, id)
	if h.front.ID == id {
		h.launchLocked(h.home)
	}
}

func (h *Handset) backLocked() {
	switch p := h.processes[h.front.ID]; {
	case p.top().dialog != nil:
		p.top().closeDialog()
	case h.front.Start == builtinPage:
		h.closeBuiltinLocked()
	case len(p.stack) > 1:
		p.stack = p.stack[:len(p.stack)-1]
	default:
		h.stopLocked(h.front.ID)
	}
}

func (h *Handset) eraseLocked() {
	h.apps = slices.Clone(h.factoryApps)
	h.processes = map[string]*process{}
	h.settings = map[string]string{}
	h.data = map[string]*Data{}
	h.granted = map[string]map[string]bool{}
	for _, app := range h.installedLocked() {
		maps.Copy(h.settings, app.Defaults)
	}
	h.launchLocked(h.home)
}
