package sim

import (
	"github.com/phonefleet/phonefleet/internal/sim/adb"
	"github.com/phonefleet/phonefleet/internal/sim/android"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// Input is one thing that was done to a phone.
type Input = handset.Input

// State is what a phone shows and how it is set.
type State = handset.State

// Phone is one simulated phone. Its methods are safe for concurrent use.
type Phone struct {
	handset *handset.Handset
	device  *adb.Device
	daemon  *adb.Daemon
}

func newAndroidPhone(serial string) *Phone {
	spec := android.Spec(serial)
	h := handset.New(spec, apps.Launcher(), apps.Clock(), apps.Settings(spec))
	return &Phone{handset: h, device: adb.NewDevice(android.New(h))}
}

// Serial is the phone's name on the rack's adb server, and its ro.serialno.
func (p *Phone) Serial() string { return p.handset.Spec().Serial }

// Address is the HOST:PORT of the phone's adbd, for adb connect.
func (p *Phone) Address() string { return p.daemon.Address() }

// Record returns the inputs that the phone has received, oldest first.
func (p *Phone) Record() []Input { return p.handset.Record() }

// State returns a copy of the phone's state.
func (p *Phone) State() State { return p.handset.State() }

// Unplug cuts every connection to the phone and takes it off the rack's adb
// server. The phone keeps its state.
func (p *Phone) Unplug() { p.device.Unplug() }

// Plug brings the phone back at the same address, with a new transport id.
func (p *Phone) Plug() { p.device.Plug() }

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
