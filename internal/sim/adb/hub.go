package adb

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// port is one way to a device: a USB socket, or a connection made with host:connect.
type port struct {
	link
	device *Device
	// Exactly one of usb and address is set.
	usb, address string
	transportID  uint64
	// session ends when the server lets go of the device.
	session context.Context //nolint:containedctx // It is the lifetime of the transport, not of a call.
	kick    context.CancelFunc
}

// hub tracks which devices are attached, and the forwards that lead to them.
type hub struct {
	mu       sync.Mutex
	ports    []*port
	forwards []*forward
	lastID   uint64
	// changed is closed and replaced on every change.
	changed chan struct{}
	// life ends when the server restarts.
	life context.Context //nolint:containedctx // It is the lifetime of the server, not of a call.
	die  context.CancelFunc
	// closing counts the dropped forwards whose connections have yet to end.
	closing sync.WaitGroup
}

func newHub(devices []*Device) *hub {
	h := &hub{changed: make(chan struct{})}
	h.life, h.die = context.WithCancel(context.Background())
	for i, device := range devices {
		h.ports = append(h.ports, &port{device: device, usb: "usb:1-" + strconv.Itoa(i+1), kick: func() {}})
	}
	for _, device := range devices {
		device.watch(func(l link) { h.relink(device, l) }, h.restart)
	}
	return h
}

// relink gives a replugged USB device a new transport id. A network one keeps its own.
func (h *hub) relink(device *Device, l link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.ports {
		if p.device != device {
			continue
		}
		fresh := p.usb != "" && l.state != absent && (p.state == absent || p.serial != l.serial)
		h.dropForwardsLocked(func(f *forward) bool { return f.transportID == p.transportID })
		if p.adopt(l); fresh {
			h.renewLocked(p)
		}
	}
	h.announceLocked()
}

func (p *port) adopt(l link) {
	if p.link = l; p.address != "" {
		p.serial, p.state = p.address, l.state.overNetwork()
	}
}

func (h *hub) releaseLocked(p *port) {
	p.kick()
	h.dropForwardsLocked(func(f *forward) bool { return f.transportID == p.transportID })
}

func (h *hub) renewLocked(p *port) {
	h.releaseLocked(p)
	h.lastID++
	p.transportID = h.lastID
	p.session, p.kick = context.WithCancel(context.Background())
}

func (h *hub) announceLocked() {
	close(h.changed)
	h.changed = make(chan struct{})
}

// restart numbers the devices from 1 again and in another order, so that a
// client that kept an id reaches the wrong phone, as it would on a real rack.
func (h *hub) restart() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.die()
	h.life, h.die = context.WithCancel(context.Background())
	h.removeLocked("")
	h.dropForwardsLocked(func(*forward) bool { return true })
	h.lastID = 0
	for _, p := range slices.Backward(h.ports) {
		h.renewLocked(p)
	}
}

func (h *hub) currentLife() context.Context {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.life
}

// attached returns copies of the listed ports that match.
func (h *hub) attached(want selector) (ports []port, changed <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.ports {
		if p.state != absent && want.matches(p) {
			ports = append(ports, *p)
		}
	}
	return ports, h.changed
}

// connect attaches one of the hub's own devices by the address of its Daemon. It dials nothing.
func (h *hub) connect(address string) string {
	ports, _ := h.attached(selector{})
	i := slices.IndexFunc(ports, func(p port) bool { return p.usb != "" && p.device.daemonAddress() == address })
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case slices.ContainsFunc(h.ports, func(p *port) bool { return p.address == address && address != "" }):
		return "already connected to " + address
	case i < 0 || address == "":
		return fmt.Sprintf("failed to connect to '%s': Connection refused", address)
	}
	p := &port{device: ports[i].device, address: address, kick: func() {}}
	usb := slices.IndexFunc(h.ports, func(other *port) bool { return other.device == p.device })
	p.adopt(h.ports[usb].link)
	h.renewLocked(p)
	h.ports = append(h.ports, p)
	h.announceLocked()
	switch p.state {
	case online:
		return "connected to " + address
	case unauthorized:
		return "failed to authenticate to " + address
	default:
		return "failed to connect to " + address
	}
}

// disconnect drops one network device, or all if address is empty.
func (h *hub) disconnect(address string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	before := len(h.ports)
	h.removeLocked(address)
	h.announceLocked()
	return len(h.ports) < before
}

func (h *hub) removeLocked(address string) {
	h.ports = slices.DeleteFunc(h.ports, func(p *port) bool {
		gone := p.address != "" && (address == "" || p.address == address)
		if gone {
			h.releaseLocked(p)
		}
		return gone
	})
}

// reconnect cuts one transport and brings it back under a new id.
func (h *hub) reconnect(target port) {
	h.mu.Lock()
	for _, p := range h.ports {
		if p.transportID == target.transportID {
			h.renewLocked(p)
		}
	}
	h.announceLocked()
	h.mu.Unlock()
	target.device.system.Clear(FaultOfflineUntilReconnect)
}

// selector names a device. The zero value matches every one.
type selector struct{ serial, transportID string }

func (s selector) matches(p *port) bool {
	if s.transportID != "" {
		return s.transportID == strconv.FormatUint(p.transportID, 10)
	}
	return s.serial == "" || s.serial == p.serial || s.serial == p.usb
}

// locate finds a device in any state.
func (h *hub) locate(want selector) (port, error) {
	ports, _ := h.attached(want)
	switch {
	case len(ports) == 1:
		return ports[0], nil
	case len(ports) > 1 && want.serial != "" && ports[0].device.system.Staged(FaultSharedSerialNewer):
		return port{}, errors.New("more than one device with serial " + want.serial)
	case len(ports) > 1 && want.serial != "":
		return port{}, errors.New("more than one device")
	case len(ports) > 1:
		return port{}, errors.New("more than one device/emulator")
	case want.serial != "":
		return port{}, fmt.Errorf("device '%s' not found", want.serial)
	case want.transportID != "":
		return port{}, fmt.Errorf("no device with transport id '%s'", want.transportID)
	}
	return port{}, errors.New("no devices/emulators found")
}

// find finds a device that takes requests.
func (h *hub) find(want selector) (port, error) {
	p, err := h.locate(want)
	if err != nil {
		return port{}, err
	}
	return p, p.state.refusal()
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

func deviceList(ports []port, long bool) string {
	var list strings.Builder
	for _, p := range ports {
		if !long {
			fmt.Fprintf(&list, "%s\t%s\n", p.serial, p.state)
			continue
		}
		fmt.Fprintf(&list, "%-22s %s", p.serial, p.state)
		if p.usb != "" && !p.wireless {
			list.WriteString(" " + p.usb)
		}
		// The product comes from the banner, which only an accepted host is sent.
		if property := p.device.system.Property; p.state == online {
			fmt.Fprintf(&list, " product:%s model:%s device:%s", property("ro.product.name"),
				notAlphanumeric.ReplaceAllString(property("ro.product.model"), "_"), property("ro.product.device"))
		}
		fmt.Fprintf(&list, " transport_id:%d\n", p.transportID)
	}
	return list.String()
}
