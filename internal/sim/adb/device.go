package adb

import (
	"context"
	"io"
	"strings"
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// features lists only what is implemented, since clients pick protocols by it.
const features = "shell_v2,cmd"

// System is the operating system behind a Device.
type System interface {
	Property(name string) string
	Files() *shell.Files
	Run(ctx context.Context, line string, streams shell.Streams) (shell.Status, error)
}

// Device is a phone's end of the cable.
type Device struct {
	system System

	mu sync.Mutex
	// cable ends when the phone is unplugged.
	cable    context.Context //nolint:containedctx // It is the lifetime of one plug-in, not of a call.
	unplug   context.CancelFunc
	onChange func(plugged bool)
}

// NewDevice returns a device that is plugged in.
func NewDevice(system System) *Device {
	d := &Device{system: system, onChange: func(bool) {}}
	d.cable, d.unplug = context.WithCancel(context.Background())
	return d
}

// Unplug cuts every connection to the device and refuses new ones.
func (d *Device) Unplug() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.cable.Err() == nil {
		d.unplug()
		d.onChange(false)
	}
}

// Plug undoes Unplug.
func (d *Device) Plug() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.cable.Err() != nil {
		d.cable, d.unplug = context.WithCancel(context.Background())
		d.onChange(true)
	}
}

// watch reports the present state and then every change, in order.
func (d *Device) watch(onChange func(plugged bool)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.onChange = onChange
	onChange(d.cable.Err() == nil)
}

func (d *Device) currentCable() context.Context {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.cable
}

func (d *Device) serial() string { return d.system.Property("ro.serialno") }

// service serves one stream and closes it. Closing must also end a blocked Read.
type service func(ctx context.Context, stream io.ReadWriteCloser)

// open finds a device service by its name on the wire.
func (d *Device) open(name string) (service, bool) {
	head, line, _ := strings.Cut(name, ":")
	kind, options, _ := strings.Cut(head, ",")
	switch {
	case name == "sync:":
		return func(_ context.Context, stream io.ReadWriteCloser) { serveSync(d.system.Files(), stream) }, true
	case line == "": // There is no interactive shell.
		return nil, false
	case kind == "shell", kind == "exec":
		return newCommand(d.system, line, strings.Split(options, ",")).serve, true
	}
	return nil, false
}
