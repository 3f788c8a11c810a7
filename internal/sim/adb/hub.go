package adb

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// port is a place on the hub. Its transport id is 0 while it is empty.
type port struct {
	device      *Device
	usb         string
	transportID uint64
}

// hub tracks which devices are plugged in.
type hub struct {
	mu     sync.Mutex
	ports  []port
	lastID uint64
	// changed is closed and replaced on every change.
	changed chan struct{}
}

func newHub(devices []*Device) *hub {
	h := &hub{changed: make(chan struct{}), ports: make([]port, len(devices))}
	for i, device := range devices {
		h.ports[i] = port{device: device, usb: "usb:1-" + strconv.Itoa(i+1)}
		device.watch(func(plugged bool) { h.set(i, plugged) })
	}
	return h
}

// set gives a replugged device a new transport id, as USB does.
func (h *hub) set(i int, plugged bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ports[i].transportID = 0
	if plugged {
		h.lastID++
		h.ports[i].transportID = h.lastID
	}
	close(h.changed)
	h.changed = make(chan struct{})
}

func (h *hub) attached() (ports []port, changed <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.ports {
		if p.transportID != 0 {
			ports = append(ports, p)
		}
	}
	return ports, h.changed
}

// selector names a device. The zero value means the only one.
type selector struct{ serial, transportID string }

func (h *hub) find(want selector) (port, error) {
	ports, _ := h.attached()
	for _, p := range ports {
		if want.serial == p.device.serial() || want.serial == p.usb || want.transportID == strconv.FormatUint(p.transportID, 10) {
			return p, nil
		}
	}
	switch {
	case want.serial != "":
		return port{}, fmt.Errorf("device '%s' not found", want.serial)
	case want.transportID != "":
		return port{}, fmt.Errorf("no device with transport id '%s'", want.transportID)
	case len(ports) == 0:
		return port{}, errors.New("no devices/emulators found")
	case len(ports) > 1:
		return port{}, errors.New("more than one device/emulator")
	}
	return ports[0], nil
}

var notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

func deviceList(ports []port, long bool) string {
	var list strings.Builder
	for _, p := range ports {
		if !long {
			fmt.Fprintf(&list, "%s\tdevice\n", p.device.serial())
			continue
		}
		property := p.device.system.Property
		fmt.Fprintf(&list, "%-22s device %s product:%s model:%s device:%s transport_id:%d\n",
			p.device.serial(), p.usb, property("ro.product.name"),
			notAlphanumeric.ReplaceAllString(property("ro.product.model"), "_"), property("ro.product.device"), p.transportID)
	}
	return list.String()
}
