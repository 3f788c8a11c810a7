package sim

import (
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// Input is one thing that was done to a phone.
type Input = handset.Input

// State is what a phone shows and how it is set.
type State = handset.State

// Phone is one simulated phone. Its methods are safe for concurrent use.
type Phone struct {
	handset *handset.Handset
	files   *shell.Files
	address string

	mu    sync.Mutex
	cable interface {
		Plug()
		Unplug()
	}
	unplugged bool
}

// Files is the phone's storage.
func (p *Phone) Files() *shell.Files { return p.files }

// Serial is the phone's name on the rack's adb or hdc server.
func (p *Phone) Serial() string { return p.handset.Spec().Serial }

// Platform is "android" or "harmonyos".
func (p *Phone) Platform() string { return p.handset.Spec().Platform }

// Address is the HOST:PORT for adb connect, or for tconn on the rack's hdc server.
func (p *Phone) Address() string { return p.address }

// Handset is the phone itself, for setting a scene that no command could: a
// lock screen, a flat battery, a crash.
func (p *Phone) Handset() *handset.Handset { return p.handset }

// SetScreen makes the phone serve a dump of up to 16 MiB, unchecked, in place
// of its own. An empty one brings its own back.
func (p *Phone) SetScreen(dump []byte) error { return p.handset.SetRawDump(dump) }

// Record returns the inputs that the phone has received, oldest first.
func (p *Phone) Record() []Input { return p.handset.Record() }

// State returns a copy of the phone's state.
func (p *Phone) State() State { return p.handset.State() }

// Unplug cuts every connection to the phone, which keeps its state. The adb
// server stops listing it; the hdc server lists it as Offline.
func (p *Phone) Unplug() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unplugged = true
	p.cable.Unplug()
}

// Plug brings the phone back at the same address; on adb, with a new transport id.
func (p *Phone) Plug() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unplugged = false
	p.cable.Plug()
}

// Plugged is false between Unplug and Plug.
func (p *Phone) Plugged() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.unplugged
}

// HoldReply lets the next matching input take effect and be recorded, closes
// reached, and holds the reply until release is called or the client hangs up.
// An empty kind or target matches any.
func (p *Phone) HoldReply(kind, target string) (reached <-chan struct{}, release func()) {
	return p.handset.HoldReply(kind, target)
}

// DropInput loses the next matching input: it has no effect, is not recorded,
// and its command's connection is cut with no reply. The phone stays attached.
// An empty kind or target matches any.
func (p *Phone) DropInput(kind, target string) { p.handset.DropInput(kind, target) }
