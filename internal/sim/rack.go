// Package sim runs racks of simulated phones. They are reached only as real
// ones are, through sockets; this API is for judging them and staging faults.
package sim

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/adb"
	"github.com/phonefleet/phonefleet/internal/sim/android"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/control"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/harmony"
	"github.com/phonefleet/phonefleet/internal/sim/hdc"
)

// Rack is a set of phones, with an adb and an hdc server that have them plugged in.
type Rack struct {
	phones         []*Phone
	adb, hdc       *server
	controlAddress string

	opened    []io.Closer
	closeOnce sync.Once
}

// Start returns a rack whose phones are awake, at home and ready for commands.
func Start(options Options) (*Rack, error) {
	options = options.withDefaults()
	if err := options.validate(); err != nil {
		return nil, err
	}
	rack := &Rack{}
	if err := rack.open(options); err != nil {
		return nil, errors.Join(err, rack.Close())
	}
	return rack, nil
}

func (r *Rack) open(o Options) error {
	var adbDevices []*adb.Device
	for i := range o.Android {
		phone := r.add(o.specOf(android.Spec(fmt.Sprintf("%s-%02d", o.SerialPrefix, i+1)), i), o.Screen)
		system := android.New(phone.handset)
		device := adb.NewDevice(system)
		phone.cable, phone.files, adbDevices = device, system.Files(), append(adbDevices, device)
	}
	var hdcDevices []*hdc.Device
	for i := range o.Harmony {
		phone := r.add(o.specOf(harmony.Spec(fmt.Sprintf("%s-h%02d", o.SerialPrefix, i+1)), i), o.Screen)
		system := harmony.New(phone.handset)
		device := hdc.NewDevice(system)
		phone.cable, phone.files, hdcDevices = device, system.Files(), append(hdcDevices, device)
	}
	// The servers bind first, so that no phone is handed a port that they ask for.
	var err error
	if r.adb, err = startServer("adb", o.ADBListen, func(at string) (listener, error) { return adb.ListenServer(at, adbDevices) }); err != nil {
		return err
	}
	r.opened = append(r.opened, r.adb)
	if r.hdc, err = startServer("hdc", o.HDCListen, func(at string) (listener, error) { return hdc.Listen(at, hdcDevices) }); err != nil {
		return err
	}
	r.opened = append(r.opened, r.hdc)
	var port *control.Server
	if o.ControlListen != "" {
		if port, err = control.Listen(o.ControlListen); err != nil {
			return &ListenError{Port: "control", Err: err}
		}
		r.opened, r.controlAddress = append(r.opened, port), port.Address()
	}
	for i, device := range adbDevices {
		daemon, err := adb.ListenDaemon(anyLoopbackPort, device)
		if err != nil {
			return fmt.Errorf("adbd of %s: %w", r.phones[i].Serial(), err)
		}
		r.opened, r.phones[i].address = append(r.opened, daemon), daemon.Address()
	}
	for i, device := range hdcDevices {
		r.phones[o.Android+i].address = device.Address()
	}
	if port != nil {
		port.Serve(r.controls())
	}
	return nil
}

func (r *Rack) add(spec handset.Spec, screen []byte) *Phone {
	phone := &Phone{handset: apps.NewHandset(spec)}
	_ = phone.SetScreen(screen) // Its size has been checked.
	r.phones = append(r.phones, phone)
	return phone
}

func (r *Rack) controls() control.Rack {
	controls := control.Rack{
		Faults:  map[string][]Fault{handset.Android: Faults(handset.Android), handset.Harmony: Faults(handset.Harmony)},
		Restart: map[string]func() error{"adb": r.RestartADBServer, "hdc": r.RestartHDCServer},
	}
	for _, phone := range r.phones {
		controls.Phones = append(controls.Phones, phone)
	}
	return controls
}

// ADBServer is the HOST:PORT of the rack's own adb server.
func (r *Rack) ADBServer() string { return r.adb.address }

// HDCServer is the HOST:PORT of the rack's own hdc server.
func (r *Rack) HDCServer() string { return r.hdc.address }

// Control is the HOST:PORT of the control port, or empty if there is none.
func (r *Rack) Control() string { return r.controlAddress }

// RestartADBServer drops every client of the adb server, and starts a new
// server at the same address. The phones keep their state.
func (r *Rack) RestartADBServer() error { return r.adb.restart() }

// RestartHDCServer does for the hdc server what RestartADBServer does for adb's.
func (r *Rack) RestartHDCServer() error { return r.hdc.restart() }

// Phones lists the Android phones and then the HarmonyOS ones, unplugged ones too.
func (r *Rack) Phones() []*Phone { return slices.Clone(r.phones) }

// Close ends every connection, held replies included, and waits for the rack's
// goroutines. The phones' records and states stay readable. It may be repeated.
func (r *Rack) Close() error {
	var errs []error
	r.closeOnce.Do(func() {
		for _, opened := range slices.Backward(r.opened) {
			errs = append(errs, opened.Close())
		}
	})
	return errors.Join(errs...)
}

// Package returns a file that installs as an .apk or a .hap. An app with no
// label has no icon.
func Package(id, label string) []byte {
	return handset.Package{ID: id, Label: label, Version: 1}.File()
}
