// Package adb speaks both halves of the Android Debug Bridge for simulated
// phones. A Daemon is one phone's adbd, which a real adb server can attach, and
// a Server is an adb server with those phones plugged in. Neither dials out.
package adb

import (
	"context"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const (
	// features lists only what is implemented, since clients pick protocols by it.
	features = "shell_v2,cmd"
	// firstFramedAPI brought the shell protocol, cmd and large packets.
	firstFramedAPI = 24
)

// System is the operating system behind a Device.
type System interface {
	Property(name string) string
	Files() *shell.Files
	Run(ctx context.Context, line string, streams shell.Streams) (shell.Status, error)
	// Port finds what listens on one of the phone's TCP ports.
	Port(port int) (Service, bool)
	Reboot(ctx context.Context) error
	// Powered is false during the part of a reboot in which adbd is not running.
	Powered() bool
	// OnChange calls changed whenever Powered or the staged faults may have changed.
	OnChange(changed func())

	Staged(fault string) bool
	Strikes(fault string) bool
	Clear(fault string)
}

// Service serves one stream and closes it. Closing must also end a blocked Read.
type Service func(ctx context.Context, stream io.ReadWriteCloser)

// Device is a phone's end of the cable.
type Device struct {
	system System

	mu        sync.Mutex
	unplugged bool
	link      link
	cut       context.CancelFunc
	// address is where the device's Daemon listens, if it has one.
	address string
	// changed runs with mu held, so that it hears of changes in order.
	changed       func(link)
	restartServer func()
}

// NewDevice returns a device that is plugged in.
func NewDevice(system System) *Device {
	d := &Device{system: system, cut: func() {}, changed: func(link) {}, restartServer: func() {}}
	system.OnChange(d.refresh)
	d.refresh()
	return d
}

// Unplug cuts every connection to the device and refuses new ones.
func (d *Device) Unplug() { d.setUnplugged(true) }

// Plug undoes Unplug.
func (d *Device) Plug() { d.setUnplugged(false) }

func (d *Device) setUnplugged(unplugged bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.unplugged = unplugged
	d.relinkLocked()
}

func (d *Device) refresh() {
	d.mu.Lock()
	d.relinkLocked()
	restart := d.restartServer
	d.mu.Unlock()
	if d.system.Staged(FaultServerRestart) {
		d.system.Clear(FaultServerRestart)
		restart()
	}
}

// relinkLocked cuts every connection if the host would now see something else.
func (d *Device) relinkLocked() {
	now := appearanceOf(d.system, d.unplugged)
	if d.link.cable != nil && now == d.link.appearance {
		return
	}
	d.cut()
	d.link.appearance = now
	d.link.cable, d.cut = context.WithCancel(context.Background())
	d.changed(d.link)
}

// watch reports the present link and then every change, in order.
func (d *Device) watch(changed func(link), restartServer func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.changed, d.restartServer = changed, restartServer
	changed(d.link)
}

func (d *Device) currentLink() link {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.link
}

func (d *Device) daemonAddress() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.address
}

// open finds a device service by its name on the wire.
func (d *Device) open(name string) (Service, bool) {
	head, argument, _ := strings.Cut(name, ":")
	kind, options, _ := strings.Cut(head, ",")
	old := d.currentLink().oldShell
	switch {
	case name == "sync:":
		return func(_ context.Context, stream io.ReadWriteCloser) { serveSync(d.system.Files(), stream) }, true
	case name == "reboot:":
		return func(ctx context.Context, stream io.ReadWriteCloser) {
			_ = d.system.Reboot(ctx) // The service has no way to report a failure.
			_ = stream.Close()
		}, true
	case head == "tcp":
		port, _ := strconv.Atoi(argument) // Nothing listens on port 0.
		return d.system.Port(port)
	case argument == "": // There is no interactive shell.
		return nil, false
	case old && options != "":
		return nil, false
	case kind == "shell", kind == "exec":
		c := newCommand(d.system, argument, strings.Split(options, ","))
		c.cooked = old && kind == "shell"
		return c.serve, true
	}
	return nil, false
}
