package harmony

import (
	"fmt"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/hdc"
)

// A roster gives a phone the same key and device until it has left and come back.
// hdc keeps the row of a phone that is unplugged, so the state tells, not the row.
type roster struct {
	attached map[string]attachment
}

type attachment struct {
	key    string
	device *device
	online bool
}

func (r *roster) update(entries []hdc.Entry, attach func(key string) attachment) []adapters.Link {
	links := make([]adapters.Link, 0, len(entries))
	listed := make(map[string]attachment, len(entries))
	for _, entry := range entries {
		state, reason := linkState(entry)
		online := state == adapters.Online
		phone, known := r.attached[entry.Key]
		if !known || (online && !phone.online) {
			phone = attach(entry.Key)
		}
		if phone.online = online; !online {
			phone.device.target.Retire()
		}
		listed[entry.Key] = phone
		links = append(links, adapters.Link{
			Key: phone.key, Platform: adapters.HarmonyOS, Serial: entry.Key, USB: usbPort(entry),
			State: state, Reason: reason, Device: phone.device,
		})
	}
	for key, phone := range r.attached {
		if _, stays := listed[key]; !stays {
			phone.device.target.Retire()
		}
	}
	r.attached = listed
	return links
}

// usbPort only says that a phone is on a cable, as hdc does not tell the port.
func usbPort(entry hdc.Entry) string {
	if entry.Transport == "USB" {
		return "usb"
	}
	return ""
}

const usbAdvice = "check that lsusb lists it and that the udev rule lets the hdc server open it"

func linkState(entry hdc.Entry) (state adapters.LinkState, reason string) {
	switch {
	case entry.State == hdc.Connected && (len(entry.Key) > hdc.MaxKey || entry.Key == "any"):
		return adapters.Offline, "hdc cannot select a phone by this serial: connect it over the network"
	case entry.State == hdc.Connected:
		return adapters.Online, ""
	case entry.State == hdc.Unauthorized:
		return adapters.Unauthorized, "the phone has not accepted this computer: unlock it and allow debugging; if it shows no prompt, " + usbAdvice
	case entry.State != hdc.Offline:
		return adapters.Offline, fmt.Sprintf("hdc lists the phone as %.40q, not yet connected: if this lasts, %s, and replug it", entry.State, usbAdvice)
	case entry.Transport != "TCP":
		return adapters.Offline, "the phone does not answer hdc: plug it in and turn on USB debugging; then " + usbAdvice
	case !isDialable(entry.Key):
		return adapters.Offline, "hdc dials only an IP address and port: write it like 192.168.1.20:5555"
	}
	return adapters.Offline, "the phone does not answer at this address: check its network, and that wireless debugging is on at this port"
}
