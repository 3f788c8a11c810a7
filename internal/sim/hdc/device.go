package hdc

import (
	"context"
	"errors"
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// ErrLinkLost is how a System makes the server say that it lost the phone.
// Any other error cuts the command's connection without a word.
var ErrLinkLost = errors.New("link lost")

// System is the operating system behind a Device.
type System interface {
	Serial() string
	Files() *shell.Files
	Run(ctx context.Context, line string, streams shell.Streams) (shell.Status, error)
	// Strikes reports whether a fault is staged, and uses one strike up.
	Strikes(fault string) bool
	// ClearFault undoes the staging of a fault.
	ClearFault(fault string)
	// Uptime returns a context that ends when the phone shuts down. While the
	// phone is booting, it has already ended.
	Uptime() context.Context
	Reboot(ctx context.Context) error
}

// Device is a phone's end of the cable.
type Device struct {
	system System

	mu      sync.Mutex
	address string
	// cable ends when the phone is unplugged.
	cable  context.Context
	unplug context.CancelFunc
}

// NewDevice returns a device that is plugged in.
func NewDevice(system System) *Device {
	d := &Device{system: system}
	d.cable, d.unplug = context.WithCancel(context.Background())
	return d
}

// Address is the IP:PORT by which tconn finds the phone, once a server has it.
// It is only a name: nothing listens there, and nothing dials it.
func (d *Device) Address() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.address
}

// Unplug cuts every command on the device. Its rows stay, as Offline.
func (d *Device) Unplug() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unplug()
}

// Plug undoes Unplug. A link over TCP needs a new tconn.
func (d *Device) Plug() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.cable.Err() != nil {
		d.cable, d.unplug = context.WithCancel(context.Background())
	}
}

func (d *Device) setAddress(address string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.address = address
}

// session lasts until the phone is unplugged or shuts down.
type session struct{ cable, uptime context.Context }

func (d *Device) session() session {
	d.mu.Lock()
	defer d.mu.Unlock()
	return session{cable: d.cable, uptime: d.system.Uptime()}
}

func (s session) alive() bool {
	return s.cable != nil && s.cable.Err() == nil && s.uptime.Err() == nil
}

// bound returns a context that also ends with the session.
func (s session) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stopCable, stopUptime := context.AfterFunc(s.cable, cancel), context.AfterFunc(s.uptime, cancel)
	return ctx, func() {
		stopCable()
		stopUptime()
		cancel()
	}
}
