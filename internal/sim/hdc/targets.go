package hdc

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
)

const (
	stateConnected    = "Connected"
	stateOffline      = "Offline"
	stateUnauthorized = "Unauthorized"

	maxDialled = 1024
)

// target is one row of the list: a phone on USB, or an address given to tconn.
type target struct {
	key, transport string
	// device is nil for an address that is no phone of the rack.
	device  *Device
	session session
}

func (t target) state() string {
	if !t.session.alive() {
		return stateOffline
	}
	for _, r := range refusals {
		if r.state != stateConnected && t.device.system.Strikes(r.fault) {
			return r.state
		}
	}
	return stateConnected
}

// refusal says why the target takes no command, or is empty.
func (t target) refusal() string {
	if !t.session.alive() {
		if t.device != nil && t.device.system.Strikes(faultOldWording) {
			return failOfflineOld
		}
		return failOffline
	}
	for _, r := range refusals {
		if t.device.system.Strikes(r.fault) {
			return r.message
		}
	}
	return ""
}

// targets is what a server knows of its phones.
type targets struct {
	devices []*Device

	mu      sync.Mutex
	dialled []target
}

// strikes is for faults of the whole server, which any phone can stage.
func (ts *targets) strikes(fault string) bool {
	return slices.ContainsFunc(ts.devices, func(d *Device) bool { return d.system.Strikes(fault) })
}

// rows returns the targets with that key, or all of them for an empty key.
func (ts *targets) rows(key string) []target {
	var rows []target
	for _, d := range ts.devices {
		if serial := d.system.Serial(); (key == "" || key == serial) && !d.system.Strikes(faultNotListed) {
			rows = append(rows, target{key: serial, transport: "USB", device: d, session: d.session()})
		}
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for _, t := range ts.dialled {
		if key == "" || key == t.key {
			rows = append(rows, t)
		}
	}
	return rows
}

// find returns the target that a key names, or why there is none to talk to.
func (ts *targets) find(key string) (t target, refusal string) {
	if key != "" && key != "any" {
		rows := ts.rows(key)
		if len(rows) == 0 {
			return target{}, failUnknownKey
		}
		return rows[0], rows[0].refusal()
	}
	rows := slices.DeleteFunc(ts.rows(""), func(t target) bool { return !t.session.alive() })
	if len(rows) != 1 {
		return target{}, failNeedKey
	}
	return rows[0], rows[0].refusal()
}

func (ts *targets) list(verbose bool) string {
	var list strings.Builder
	for _, t := range ts.rows("") {
		switch state := t.state(); {
		case verbose && state == stateConnected:
			fmt.Fprintf(&list, "%s\t\t%s\t%s\tlocalhost\n", t.key, t.transport, state)
		case verbose:
			fmt.Fprintf(&list, "%s\t\t%s\t%s\tunknown...\n", t.key, t.transport, state)
		case state == stateConnected:
			fmt.Fprintf(&list, "%s\n", t.key)
		case state == stateUnauthorized:
			fmt.Fprintf(&list, "%s\t%s\n", t.key, state)
		}
	}
	if list.Len() == 0 {
		list.WriteString("[Empty]\r\n")
	}
	if ts.strikes(faultNoise) {
		return noiseBefore + list.String() + noiseAfter
	}
	return list.String()
}

// connect dials nothing: it looks the address up among the rack's phones.
func (ts *targets) connect(address string) string {
	if _, err := netip.ParseAddrPort(address); err != nil || len(address) > MaxKeySize {
		return failConnect
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	at := slices.IndexFunc(ts.dialled, func(t target) bool { return t.key == address })
	switch {
	case at >= 0 && ts.dialled[at].session.alive():
		return "[Info]Target is connected, repeat operation"
	case at < 0 && len(ts.dialled) == maxDialled:
		return failConnect
	case at < 0:
		at = len(ts.dialled)
		ts.dialled = append(ts.dialled, target{key: address, transport: "TCP"})
	}
	row := &ts.dialled[at]
	for _, d := range ts.devices {
		if d.Address() == address && !d.system.Strikes(faultConnectFails) {
			row.device, row.session = d, d.session()
		}
	}
	if !row.session.alive() {
		return failConnect
	}
	return "Connect OK"
}

func (ts *targets) disconnect(address string) (found bool) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	before := len(ts.dialled)
	ts.dialled = slices.DeleteFunc(ts.dialled, func(t target) bool { return t.key == address })
	return len(ts.dialled) < before
}

// restart loses the links over TCP, as a new server process would.
func (ts *targets) restart() {
	for _, d := range ts.devices {
		d.system.ClearFault(faultServerDown)
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.dialled = nil
}
